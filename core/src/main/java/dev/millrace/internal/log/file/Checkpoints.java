package dev.millrace.internal.log.file;

import dev.millrace.internal.files.Failures;
import dev.millrace.internal.offheap.MappedRegion;
import dev.millrace.internal.offheap.TwinRecord;

/**
 * The words of a {@link LogControl} that say how much is on the device. The holder of the sync lock writes them.
 *
 * <pre>
 * 0   flushed version   the checkpoint's version, once it has been flushed
 * 8   syncing           1 from the start of a sync until it has succeeded
 * and the checkpoint itself, a twin record
 * </pre>
 */
public final class Checkpoints {
    private static final int SYNCING = 8;

    private final MappedRegion region;
    private final int offset;
    private final TwinRecord record;

    Checkpoints(MappedRegion region, int offset, TwinRecord record) {
        this.region = region;
        this.offset = offset;
        this.record = record;
    }

    /** The older copy stands in for one that a power loss tore: it only claims less. */
    public Checkpoint latest() {
        long[] saved = record.read();
        saved = saved != null ? saved : record.readPrevious();
        return Checkpoint.decode(saved != null ? saved : Failures.intact(record, region));
    }

    public long version() {
        return record.version();
    }

    /** The checkpoint for callers who are promised durability: the one before, while the latest is being flushed. */
    public Checkpoint flushed() {
        while (true) {
            long version = record.version();
            long[] previous = region.buffer().getLongVolatile(offset) == version ? null : record.readPrevious();
            Checkpoint flushed = previous == null ? latest() : Checkpoint.decode(previous);
            if (record.version() == version) {
                return flushed;
            }
        }
    }

    public void write(Checkpoint saved) {
        record.write(saved.encode());
    }

    public boolean isFlushed() {
        return region.buffer().getLongVolatile(offset) == record.version();
    }

    public void markFlushed() {
        region.buffer().putLongVolatile(offset, record.version());
    }

    /** Whether a sync is under way, or the last one failed or died. */
    public boolean isSyncing() {
        return region.buffer().getLongVolatile(offset + SYNCING) != 0;
    }

    public void setSyncing(boolean syncing) {
        region.buffer().putLongVolatile(offset + SYNCING, syncing ? 1 : 0);
    }
}
