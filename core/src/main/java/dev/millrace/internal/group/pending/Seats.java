package dev.millrace.internal.group.pending;

import dev.millrace.ConsumerGroup;
import dev.millrace.internal.context.StoreContext;
import dev.millrace.internal.files.DamageLog;
import dev.millrace.internal.files.Failures;
import dev.millrace.internal.files.FileHeader;
import dev.millrace.internal.offheap.Disk;
import dev.millrace.internal.offheap.MappedRegion;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * A group's table of consumers. It starts on the second page of the group's file. In format 2 that file ends after 32
 * seats, and the rest are in the file {@code seats}, each at 128 times its number. Thread-safe.
 *
 * <p>Neither file has holes: with large folios, a store to any page can need disk space for those around it.
 */
public final class Seats implements AutoCloseable {
    public static final String FILE_NAME = "seats";
    private static final int ALL_BYTES = (ConsumerGroup.MAX_CONSUMERS + 1) * Seat.BYTES;

    private final StoreContext store;
    private final MappedRegion group;
    private final long serial;
    private @Nullable MappedRegion overflow;

    public Seats(StoreContext store, MappedRegion group, long serial) {
        this.store = store;
        this.group = group;
        this.serial = serial;
    }

    public static int groupFileBytes(int format) {
        return MappedRegion.PAGE_BYTES + (format == 1 ? ALL_BYTES : MappedRegion.PAGE_BYTES);
    }

    /** Whether a group file of this length has the seat. */
    public static boolean fits(long groupFileBytes, long seat) {
        return MappedRegion.PAGE_BYTES + seat * Seat.BYTES < groupFileBytes;
    }

    /** Fills the hole that 0.1.0 leaves after the highest seat in use. Needs the catalogue's lock. */
    public static void fillHole(Disk disk, Path groupFile, long highestSeat) {
        long bytes = disk.size(groupFile);
        if (bytes == groupFileBytes(1)) {
            disk.writeZeros(groupFile, MappedRegion.PAGE_BYTES + (highestSeat + 1) * Seat.BYTES, bytes);
        }
    }

    public Seat get(int seat) {
        return fits(group.buffer().capacity(), seat)
                ? new Seat(group, MappedRegion.PAGE_BYTES + seat * Seat.BYTES)
                : new Seat(overflow(), seat * Seat.BYTES);
    }

    /** Clears a seat for a new consumer. Needs the catalogue's lock. */
    public void reset(int seat) {
        if (!fits(group.buffer().capacity(), seat) && fits(group.buffer().capacity(), seat - 1L)) {
            // With this seat free, a file that is there may be one that a power loss tore.
            if (DamageLog.IGNORED.read(file(), this::overflow) == null) {
                store.disk().delete(file());
                store.disk()
                        .create(
                                file(),
                                FileHeader.SEATS
                                        .newHead(FileHeader.FORMAT, FileHeader.BYTES, ALL_BYTES, serial)
                                        .byteArray(),
                                ALL_BYTES);
            }
            store.flusher().flush(file().resolveSibling("."));
        }
        get(seat).reset(store, store.now());
    }

    private synchronized MappedRegion overflow() {
        MappedRegion mapped = overflow != null ? overflow : FileHeader.SEATS.map(store.disk(), file(), serial);
        if (mapped == null) {
            throw Failures.missing(file());
        }
        overflow = mapped;
        return mapped;
    }

    private Path file() {
        return group.path().resolveSibling(FILE_NAME);
    }

    @Override
    public synchronized void close() {
        if (overflow != null) {
            overflow.close();
        }
    }
}
