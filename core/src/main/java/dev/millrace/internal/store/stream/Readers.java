package dev.millrace.internal.store.stream;

import dev.millrace.Name;
import dev.millrace.ReaderInfo;
import dev.millrace.StreamId;
import dev.millrace.StreamReader;
import dev.millrace.internal.catalogue.Catalogue;
import dev.millrace.internal.catalogue.Scope;
import dev.millrace.internal.log.LiveEntries;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.file.Segment;
import dev.millrace.internal.log.read.LogReader;
import dev.millrace.internal.offheap.RoleLock;
import dev.millrace.internal.position.Position;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;

/** Opens, lists, moves and removes the named positions of one stream, for the length of one call. */
public record Readers(StoreParts store, OpenStream stream) {
    public StreamReader open(Name name) {
        return whileHeld(
                name,
                0,
                stream.log().firstLive(),
                "Close it there, or open a reader of another name.",
                (position, role) -> {
                    requireReader(position);
                    LogReader reader = store.context().handles().add(new LogReader(stream.log(), stream));
                    try {
                        reader.follow(position, role);
                        return reader;
                    } catch (RuntimeException | Error e) {
                        reader.close();
                        throw e;
                    }
                });
    }

    public boolean move(Name name, StreamId after) {
        long next = stream.log().ordinalAfter(after);
        return whileHeld(name, 0, next, "Close it there first, or have it seek.", (position, role) -> {
            try (role) {
                requireReader(position);
                position.move(0, 0, next);
                return true;
            }
        });
    }

    private static void requireReader(Position position) {
        if (position.isStage()) {
            throw new IllegalArgumentException(
                    "The %s keeps its position in its output. Move it there, or give the reader another name."
                            .formatted(position.description()));
        }
    }

    /** Calls {@code action} with the position and its role, which it gives up only if that throws. */
    <T> T whileHeld(
            Name name, long output, long nextIfNew, String remedy, BiFunction<Position, RoleLock.Held, T> action) {
        while (true) {
            try (Position position = pin(name, output, nextIfNew)) {
                RoleLock.Held role = position.role().take(() -> {}, remedy);
                try {
                    if (stream.positions().isNamed(position)) {
                        return action.apply(position, role);
                    }
                } catch (RuntimeException | Error e) {
                    role.close();
                    throw e;
                }
                role.close();
            }
        }
    }

    /** The position, made if need be, with a reference that the caller must close. */
    Position pin(Name name, long output, long nextIfNew) {
        Position position = stream.positions().pin(name);
        while (position == null) {
            Catalogue.checkName(name);

            store.directories()
                    .createChild(
                            stream.log(),
                            scope(),
                            serial -> name,
                            serial -> Position.create(stream.log(), serial, name, output, nextIfNew));
            position = stream.positions().pin(name);
        }
        return position;
    }

    /** An archive's goes with all that is kept for it of the name's earlier streams. */
    public boolean remove(Name name) {
        boolean removed = removePosition(name);
        Name own = store.catalogue().nameOf(Scope.STREAMS, stream.log().serial());
        return (own != null && store.directories().abandon(own, name)) || removed;
    }

    private boolean removePosition(Name name) {
        return store.directories().change(() -> {
            try (Position position = stream.positions().pin(name)) {
                if (position != null) {
                    RoleLock.Held role = position.role().take(() -> {}, "Close it there before you remove it.");
                    try (role) {
                        store.directories().removeChild(scope(), position.serial());
                    }
                }
                return position != null;
            }
        });
    }

    public List<ReaderInfo> list() {
        StreamLog log = stream.log();
        List<ReaderInfo> readers = new ArrayList<>();
        stream.positions().forEach(position -> {
            long next = position.next();
            // An archive reads what has been removed too, for as long as that is stored.
            long first = position.isArchive() ? firstStored(log) : log.trimmedBelow();
            long unarchived = Math.max(0, Math.min(position.end(), log.lastOrdinal() + 1) - Math.max(next, first));
            readers.add(new ReaderInfo(
                    position.name(),
                    position.isStage(),
                    log.idBefore(next),
                    position.isArchive() ? unarchived : LiveEntries.count(log, next, log.lastOrdinal()),
                    Math.max(0, first - next),
                    LiveEntries.count(log, position.firstNeeded(), log.lastOrdinal()),
                    position.role().holder(),
                    position.lastError()));
        });
        return readers;
    }

    private static long firstStored(StreamLog log) {
        try (Segment first = log.segments().pinFrom(log.firstSegment())) {
            return first.firstOrdinal();
        }
    }

    private Scope scope() {
        return Scope.positionsOf(stream.log().serial());
    }
}
