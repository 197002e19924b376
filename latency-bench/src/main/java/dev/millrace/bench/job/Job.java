package dev.millrace.bench.job;

import java.nio.file.Path;

/**
 * One round's work for one worker.
 *
 * @param index this worker's place among the senders, or among the receivers
 * @param directory where the round's files go
 * @param memoryDirectory the same on tmpfs, for what is never kept on disk
 * @param cpu where to pin the measured thread, or {@link #ANY_CPU}
 */
public record Job(Kind kind, Peer peer, Load load, int index, String directory, String memoryDirectory, int cpu) {
    public static final int ANY_CPU = -1;

    public enum Kind {
        /** Sends as the stream's writer. The first sender also starts the peer's driver or server. */
        SEND,
        /** Sends as one of many producers. */
        PRODUCE,
        RECEIVE,
        /** Runs a sequencer until the job is closed. */
        SEQUENCE,
        /** Fills a stream with small entries whose IDs a seeker can compute. */
        FILL,
        SEEK,
        OPEN,
        FIRST_DELIVERY,
        QUIET,
        QUIET_WRITERS,
        /** Drains an ordered group. */
        ALL_KEYS,
        /** The same, after as many entries have lined up behind one key. */
        STUCK_KEY,
        /** Reads each entry's key. */
        READ_KEYS,
        /** Passes over the same entries with a filter. */
        FILTER,
        SCHEDULE,
        /** Reads a backlog, and appends each entry to another stream. */
        PLAIN_HOP,
        /** The same as a stage. */
        STAGE_HOP,
        /** Sends one entry at a time through a thread that reads and appends, and waits for it to come out. */
        PLAIN_TRIP,
        STAGE_TRIP,
        /** Runs a stage, or its standby, until the job is closed. */
        STANDBY,
        /** Runs a stage over new inputs. */
        RUN_STAGE,
        /** Opens that stage again, up to its first output. */
        RESUME
    }

    public Path path() {
        return Path.of(directory);
    }

    public Path memoryPath() {
        return Path.of(memoryDirectory);
    }

    public boolean isOnDisk() {
        return !directory.equals(memoryDirectory);
    }

    public boolean startsServices() {
        return (kind == Kind.SEND || kind == Kind.PRODUCE) && index == 0;
    }
}
