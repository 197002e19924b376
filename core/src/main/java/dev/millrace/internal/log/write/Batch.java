package dev.millrace.internal.log.write;

import dev.millrace.MillraceException;
import dev.millrace.internal.files.Failures;
import dev.millrace.internal.node.Command;

/** What has become of a writer's batch. After any failure it publishes nothing, whatever its caller goes on to do. */
final class Batch {
    private enum State {
        SOUND,
        /** It still holds entries back, but one is missing. */
        BROKEN,
        /** Discarded, since an entry was refused. */
        REFUSED,
        /** Discarded. */
        OVERSIZED
    }

    private final LogTail tail;
    private State state = State.SOUND;
    private long refusal;
    private long clusterBytes;
    // From its begin until it is committed, or given up while it is sound. So whichever call throws, the batch knows.
    private boolean entryUnfinished;

    Batch(LogTail tail) {
        this.tail = tail;
    }

    void begin() {
        if (tail.isInBatch() && isSound()) {
            throw stillOpen();
        }
        abort();
        clusterBytes = 0;
        state = State.SOUND;
        entryUnfinished = false;
        tail.beginBatch();
    }

    static IllegalStateException stillOpen() {
        return new IllegalStateException("A batch is open. Commit or abort it first.");
    }

    void entryBegun() {
        if (entryUnfinished) {
            entryFailed();
        }
        entryUnfinished = true;
    }

    void entryFinished() {
        entryUnfinished = false;
    }

    void entryFailed() {
        state = state == State.SOUND ? State.BROKEN : state;
    }

    void entryRefused(long result) {
        abort();
        state = State.REFUSED;
        refusal = result;
    }

    /** What every further commit returns, or 0 while entries are taken. */
    long refusal() {
        return state == State.REFUSED ? refusal : 0;
    }

    void requireRoom(int entryBytes) {
        if (state == State.OVERSIZED || tail.batchBytes() + entryBytes > LogTail.MOST_BATCH_BYTES) {
            abort();
            state = State.OVERSIZED;
            throw new MillraceException(
                    MillraceException.Reason.TOO_LARGE,
                    "The batch is over 1 GiB and was discarded. Begin a smaller one.");
        }
    }

    void countForCluster(int entryBytes) {
        clusterBytes += entryBytes + Command.ENTRY_OVERHEAD;
        if (clusterBytes > Command.MOST_BATCH_BYTES + Command.ENTRY_OVERHEAD) {
            throw Failures.tooLargeForCluster(Command.MOST_BATCH_BYTES);
        }
    }

    void commit() {
        if (!isSound()) {
            abort();
            throw new IllegalStateException(
                    "Nothing of the batch was published, because one of its entries failed. Start again with beginBatch.");
        }
        if (tail.isInBatch()) {
            tail.commitBatch();
        }
    }

    void abort() {
        if (tail.isInBatch()) {
            tail.abortBatch();
        }
    }

    private boolean isSound() {
        return state == State.SOUND && !entryUnfinished;
    }
}
