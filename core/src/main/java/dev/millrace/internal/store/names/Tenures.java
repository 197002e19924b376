package dev.millrace.internal.store.names;

import dev.millrace.DamagedStoreException;
import dev.millrace.Name;
import dev.millrace.internal.catalogue.Binding;
import dev.millrace.internal.catalogue.Catalogue;
import dev.millrace.internal.catalogue.Scope;
import dev.millrace.internal.context.StoreContext;
import dev.millrace.internal.files.RankedFiles;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.Upkeep;
import dev.millrace.internal.log.file.LogControl;
import dev.millrace.internal.log.file.Segment;
import dev.millrace.internal.position.Position;
import dev.millrace.internal.position.Positions;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Keeps an archive's hold on a name while streams come and go under it.
 *
 * <p>While a stream has the name, the hold is its position there. When the stream is deleted or renamed, the same change
 * to the catalogue records the {@link Tenure}, and a deleted stream keeps its segments until the position is removed. A stream that comes to
 * the name gets a position in the change that names it, so no entry is ever without a hold.
 *
 * <p>What returns bindings needs the catalogue's lock.
 */
public record Tenures(StoreContext store, Catalogue catalogue) {
    public Path directoryOf(long stream) {
        return store.directory().resolve("s" + stream);
    }

    /** The tenures of a name that still have a position, oldest first. The last may be the present one. */
    public List<Tenure> owed(Name name) {
        while (true) {
            long version = catalogue.version();
            Long stream = catalogue.serialOf(Scope.STREAMS, name);
            List<Tenure> owed = Stream.concat(
                            recorded(name).filter(this::isOwed),
                            stream == null ? Stream.empty() : present(stream, name).stream())
                    .sorted(Comparator.comparingLong(Tenure::position))
                    .toList();
            if (version == catalogue.version()) {
                return owed;
            }
        }
    }

    /** The size of the deleted streams of this name that wait for an archive. It lists their files. */
    public long keptBytes(Name name) {
        return recorded(name)
                .mapToLong(Tenure::stream)
                .distinct()
                .filter(this::isKept)
                .map(stream -> store.disk().size(directoryOf(stream)))
                .sum();
    }

    /** Those of every name that are over, whether or not they are still owed. */
    public List<Tenure> recorded() {
        return catalogue.parentsOf(Set.of(Scope.TENURE)).stream()
                .flatMap(hash -> catalogue.list(new Scope(Scope.TENURE, hash)).keySet().stream())
                .map(Tenure::decode)
                .toList();
    }

    public Stream<Tenure> recorded(Name name) {
        return catalogue.list(Scope.tenuresOf(name)).keySet().stream()
                .map(Tenure::decode)
                .filter(tenure -> tenure.name().equals(name));
    }

    boolean isKept(long stream) {
        return catalogue.nameOf(Scope.KEPT, stream) != null;
    }

    private boolean isOwed(Tenure tenure) {
        return catalogue.nameOf(Scope.positionsOf(tenure.stream()), tenure.position()) != null;
    }

    private Map<Name, Long> archivesOf(long stream) {
        Map<Name, Long> positions = new TreeMap<>(catalogue.list(Scope.positionsOf(stream)));
        positions.keySet().removeIf(reader -> !Position.isArchive(reader));
        return positions;
    }

    List<Tenure> present(long stream, Name name) {
        return archivesOf(stream).entrySet().stream()
                .filter(held -> !held.getKey().toString().endsWith(Tenure.suffixOf(held.getValue())))
                .map(held -> new Tenure(held.getValue(), stream, name, held.getKey(), false))
                .toList();
    }

    /** What goes before the binding that takes the name from a stream. */
    List<Binding> leave(long stream, Name name, boolean isDeleted) {
        List<Binding> changes = new ArrayList<>();
        for (Tenure tenure : present(stream, name)) {
            changes.add(tenure.record());
            changes.add(new Binding(Scope.positionsOf(stream), tenure.position(), tenure.formerReader()));
        }
        if (isDeleted && !archivesOf(stream).isEmpty()) {
            changes.add(Binding.ofSerial(Scope.KEPT, stream));
        }
        return changes;
    }

    /** Makes the positions that a stream needs as it takes a name, and returns what binds them. */
    List<Binding> enter(long stream, Name name, List<Tenure> displaced) {
        List<Binding> changes = new ArrayList<>();
        recorded(name).filter(tenure -> !isOwed(tenure)).forEach(tenure -> changes.add(tenure.removal()));
        Stream.concat(recorded(name), displaced.stream())
                .map(Tenure::reader)
                .distinct()
                .forEach(reader -> withLog(stream, log -> {
                    long serial = catalogue.newSerial();
                    Position.create(log, serial, reader, 0, log.firstLive());
                    changes.add(new Binding(Scope.positionsOf(stream), serial, reader));
                }));
        return changes;
    }

    /** After a rename, so that it covers every entry that was appended under the old name. Without it an archive takes a few more. */
    void markEnd(long stream) {
        withLog(stream, log -> {
            try (Positions positions = new Positions(log, catalogue)) {
                positions.forEach(position -> {
                    if (position.name().toString().endsWith(Tenure.suffixOf(position.serial()))) {
                        position.endAt(log.lastOrdinal() + 1);
                    }
                });
            }
        });
    }

    /** Has the first stream of a name that is free start with a position. */
    Binding expect(Name name, Name reader) {
        return new Tenure(catalogue.newSerial(), 0, name, reader, true).record();
    }

    /** What removes the position of a tenure that is over, and a deleted stream that has no other. */
    List<Binding> release(Tenure tenure) {
        List<Binding> changes = new ArrayList<>(
                List.of(tenure.removal(), new Binding(Scope.positionsOf(tenure.stream()), tenure.position(), null)));
        if (isKept(tenure.stream())
                && Set.of(tenure.position())
                        .containsAll(archivesOf(tenure.stream()).values())) {
            changes.add(new Binding(Scope.KEPT, tenure.stream(), null));
            changes.add(Binding.ofSerial(Scope.DOOMED, tenure.stream()));
        }
        return changes;
    }

    /** Of a stream that is marked deleted, removes all that no archive needs. */
    void prune(long stream) {
        Path directory = directoryOf(stream);
        store.disk().list(directory).stream()
                .filter(file -> !file.equals(LogControl.FILE_NAME)
                        && !file.endsWith(Segment.SUFFIX)
                        && !file.matches(Position.PREFIX + "[0-9]+"))
                .forEach(file -> store.disk().deleteTree(directory.resolve(file)));
        withLog(stream, log -> {
            try (Positions positions = new Positions(log, catalogue);
                    Segment first = log.segments().pinHolding(positions.firstUnarchived())) {
                log.control().raiseFirstSegment(first.rank());
            }
            store.flusher().flush(log.control().region());
            for (long rank : RankedFiles.list(store.disk(), directory, Segment.SUFFIX)) {
                // The tail's word may lag by one.
                if (rank < log.firstSegment() || rank > log.tailSegment() + 1) {
                    store.disk().delete(log.segments().fileOf(rank));
                }
            }
        });
    }

    private void withLog(long stream, Consumer<StreamLog> action) {
        try (StreamLog log = StreamLog.open(store, directoryOf(stream), stream, () -> "stream", Upkeep.NONE)) {
            if (log != null) {
                if (!log.isRecovered()) {
                    log.showOnlySoundPrefix();
                }
                action.accept(log);
            }
        } catch (DamagedStoreException forTheArchiverToReport) {
            // Deleting or renaming a damaged stream is one way to get its name back into use.
        }
    }
}
