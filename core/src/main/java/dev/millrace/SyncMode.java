package dev.millrace;

/** When a store makes its changes survive a power loss. The death of a process loses nothing in any mode. */
public enum SyncMode {
    /** At every {@link StoreOptions#syncInterval}, on demand and at close. */
    PERIODIC,
    /** When {@code sync()} is called, and at close. */
    ON_DEMAND,
    /**
     * Never for its own sake, so a power loss may take anything that no other process has synced. For tmpfs and tests.
     * {@code sync()} throws. Once any process has opened the store for writing in another mode, this one flushes too
     * when it creates, frees or closes files, so that what the other synced stays safe.
     */
    NEVER
}
