package dev.millrace;

import org.agrona.concurrent.IdleStrategy;

/**
 * An {@link IdleStrategy} that sleeps until there may be something to read, for one thread. Poll between any two calls of
 * {@code idle}, as Agrona's agents do: one call asks to be woken, and only the next sleeps.
 *
 * <p>It is woken if every stream has {@link StreamSettings#wakeSleepers} on, for up to 64 threads of a store at a time.
 * Otherwise, and in a read-only store, it backs off to a poll every millisecond. It never sleeps for more than 100 ms, and
 * an interrupt ends the sleep.
 *
 * <p>It also waits for the lanes of each stream that its thread drains, through a writer, a sequencer or a stage. If such a
 * stream has producers and does not wake sleepers, it wakes every millisecond.
 */
public interface Doorbell extends IdleStrategy, AutoCloseable {
    /** Frees its place for another thread. */
    @Override
    void close();
}
