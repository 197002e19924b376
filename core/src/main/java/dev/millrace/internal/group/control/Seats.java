package dev.millrace.internal.group.control;

import dev.millrace.ConsumerGroup;
import dev.millrace.internal.context.StoreContext;
import dev.millrace.internal.files.DamageLog;
import dev.millrace.internal.files.FileHeader;
import dev.millrace.internal.offheap.MappedRegion;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A group's table of consumers. It starts on the second page of the group's file. That file ends after 32
 * seats, and the rest are in the file {@code seats}, each at 128 times its number. Thread-safe.
 *
 * <p>Neither file has holes: with large folios, a store to any page can need disk space for those around it.
 */
public final class Seats implements AutoCloseable {
    public static final String FILE_NAME = "seats";
    public static final int GROUP_FILE_BYTES = 2 * MappedRegion.PAGE_BYTES;

    /** The lowest seat that the group's own file has no room for. */
    public static final int FIRST_OVERFLOW = MappedRegion.PAGE_BYTES / Seat.BYTES;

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

    public Seat get(int seat) {
        return seat < FIRST_OVERFLOW
                ? new Seat(group, MappedRegion.PAGE_BYTES + seat * Seat.BYTES)
                : new Seat(overflow(), seat * Seat.BYTES);
    }

    /** Clears a seat for a new consumer. Needs the catalogue's lock. */
    public void reset(int seat) {
        if (seat == FIRST_OVERFLOW) {
            // With this seat free, a file that is there may be one that a power loss tore.
            if (DamageLog.IGNORED.read(file(), this::overflow) == null) {
                store.disk().delete(file());
                store.disk()
                        .create(
                                file(),
                                FileHeader.SEATS
                                        .newHead(FileHeader.BYTES, ALL_BYTES, serial)
                                        .byteArray(),
                                ALL_BYTES);
            }
            List.of(file(), file().resolveSibling(".")).forEach(store.flusher()::flush);
        }
        get(seat).reset(store, store.now());
    }

    private synchronized MappedRegion overflow() {
        MappedRegion mapped = overflow != null ? overflow : FileHeader.SEATS.mapExisting(store.disk(), file(), serial);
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
