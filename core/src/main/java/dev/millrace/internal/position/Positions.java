package dev.millrace.internal.position;

import dev.millrace.DamagedStoreException;
import dev.millrace.Name;
import dev.millrace.internal.catalogue.Catalogue;
import dev.millrace.internal.catalogue.Scope;
import dev.millrace.internal.files.Failures;
import dev.millrace.internal.files.FileHeader;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.offheap.MappedRegion;
import dev.millrace.internal.threads.Independent;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The named positions of one stream. Thread-safe. */
public final class Positions implements AutoCloseable {
    private final StreamLog log;
    private final Catalogue catalogue;
    private final Scope scope;
    private final Map<Long, Position> open = new HashMap<>();
    private volatile long listedVersion = -1;
    private volatile List<Position> listed = List.of();

    public Positions(StreamLog log, Catalogue catalogue) {
        this.log = log;
        this.catalogue = catalogue;
        this.scope = Scope.positionsOf(log.serial());
    }

    /** The position with a reference that the caller must close; null if there is none of this name. */
    public synchronized @Nullable Position pin(Name name) {
        Long serial = catalogue.serialOf(scope, name);
        return serial == null ? null : pin(serial, name);
    }

    public synchronized @Nullable Position pin(long serial, Name name) {
        Position position = map(serial, name);
        return position != null && position.tryRetain() ? position : null;
    }

    public StreamLog log() {
        return log;
    }

    public boolean isNamed(Position position) {
        return catalogue.nameOf(scope, position.serial()) != null;
    }

    /** In order of name, unpinned: use one only after {@code tryRetain}. Allocates only when the store's names have changed. */
    public List<Position> all() {
        if (catalogue.version() != listedVersion) {
            list();
        }
        return listed;
    }

    private synchronized void list() {
        long version = catalogue.version();
        List<Position> positions = new ArrayList<>();
        catalogue
                .list(scope)
                .forEach(
                        (name, serial) -> Optional.ofNullable(map(serial, name)).ifPresent(positions::add));
        List.copyOf(open.values()).stream()
                .filter(position -> !isNamed(position))
                .forEach(removed -> {
                    open.remove(removed.serial());
                    removed.close();
                });
        listed = List.copyOf(positions);
        listedVersion = version;
    }

    private @Nullable Position map(long serial, Name name) {
        if (!open.containsKey(serial)) {
            Path file = Position.fileOf(log.directory(), serial);
            MappedRegion region = FileHeader.POSITION.map(log.store().disk(), file, serial);
            if (region != null) {
                open.put(serial, new Position(log, serial, name, region));
            } else if (catalogue.nameOf(scope, serial) != null) {
                throw Failures.missing(file);
            }
        }
        Position position = open.get(serial);
        if (position != null) {
            position.rename(name);
        }
        return position;
    }

    /** One that fails does not keep {@code action} from the others. */
    public void forEach(Consumer<Position> action) {
        Independent.forEach(all(), position -> {
            if (position.tryRetain()) {
                try (position) {
                    action.accept(position);
                }
            }
        });
    }

    /** The first ordinal whose bytes an archive needs, live or not; {@link Long#MAX_VALUE} if there is no archive. */
    public long firstUnarchived() {
        long[] lowest = {Long.MAX_VALUE};
        try {
            forEach(position -> lowest[0] = position.isArchive() ? Math.min(lowest[0], position.next()) : lowest[0]);
        } catch (DamagedStoreException mayBeAnArchives) {
            // The log must still be synced. Syncing the positions reports it.
            return catalogue.list(scope).keySet().stream().anyMatch(Position::isArchive) ? 0 : Long.MAX_VALUE;
        }
        return lowest[0];
    }

    /** Lowers an ordinal to the first that any position needs, also after a power loss. */
    public long holdBack(long bound) {
        return holdBack(bound, position -> true);
    }

    public long holdBack(long bound, Predicate<Position> counts) {
        long[] lowest = {bound};
        forEach(position -> {
            lowest[0] = Math.min(lowest[0], counts.test(position) ? position.firstNeeded() : bound);
            if (position.hasChanged()) {
                position.flush();
            }
        });
        return lowest[0];
    }

    @Override
    public synchronized void close() {
        open.values().forEach(Position::close);
        open.clear();
    }
}
