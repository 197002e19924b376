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

    /** In a cluster's round, the file in its directory that lists the members. */
    public static final String MEMBERS_FILE = "members";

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
        /** Stores entries of text, and reports their space. */
        XADD,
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
        /** Indexes a stream, and times look-ups against a scan. */
        FIND,
        SCHEDULE,
        /** Reads a backlog, and appends each entry to another stream. */
        PLAIN_HOP,
        /** The same as a stage. */
        STAGE_HOP,
        /** Sends one entry at a time through a thread that reads and appends, and waits for it to come out. */
        PLAIN_TRIP,
        STAGE_TRIP,
        /** As {@link #STAGE_HOP}, for a stage with a journal. */
        JOURNAL_HOP,
        JOURNAL_TRIP,
        /** The same with three inputs, which take turns. */
        MERGE_HOP,
        MERGE_TRIP,
        /** As {@link #PLAIN_TRIP}, with pauses in which the thread sleeps on a doorbell. */
        SLEEPING_READER,
        /** The same through a stage with two inputs. */
        SLEEPING_JOIN,
        /** The same through a stage whose lane is drained by another sleeping stage. */
        SLEEPING_LANE,
        /** Times the polls in which a stage saves 1 MB of state. */
        SNAPSHOT,
        /** As {@link #RUN_STAGE}, with that state. */
        RUN_STATEFUL,
        RESUME_STATEFUL,
        /** Runs a stage, or its standby, until the job is closed. */
        STANDBY,
        /** Runs a stage over new inputs. */
        RUN_STAGE,
        /** Opens that stage again, up to its first output. */
        RESUME,
        /** Commits one entry at a time, and then as many as it can. In a cluster, only the leader does. */
        COMMIT,
        /** The same from one of the followers. */
        COMMIT_FROM_FOLLOWER,
        /** Sends XADDs to the leader's gateway, and waits for each reply. */
        XADD_SINGLY,
        /** The same, 64 at a time. */
        XADD_PIPELINED,
        /** Watches each member's CPU while nothing is committed, and then while little is. */
        TRICKLE,
        /** Delivers and acknowledges a backlog. */
        DRAIN,
        /** Handles entries slowly, on as many members as the load has receivers. */
        SLOW_WORK,
        /** Acknowledges a few entries while the load's stay pending. */
        PROGRESS,
        /** Appends the load to a stream with retention. */
        RETAIN,
        /** Appends the load, and then restarts the member. */
        RESTART,
        /** Fills a stream and its archive with orders. */
        FILL_ARCHIVE,
        REPLAY_LIVE,
        REPLAY_ARCHIVE,
        SEEK_ARCHIVE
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
