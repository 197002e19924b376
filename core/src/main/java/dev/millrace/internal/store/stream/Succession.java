package dev.millrace.internal.store.stream;

import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.internal.catalogue.Catalogue;
import dev.millrace.internal.catalogue.Scope;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.Upkeep;
import dev.millrace.internal.position.Position;
import dev.millrace.internal.position.Positions;
import dev.millrace.internal.store.names.Tenure;
import dev.millrace.internal.store.names.Tenures;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;

/** The streams that have had one name, as far as the store still keeps them for an archive. Thread-safe. */
public record Succession(StreamTable streams, Name name) {
    private StoreParts store() {
        return streams.parts();
    }

    private Tenures tenures() {
        return store().directories().tenures();
    }

    /** Changes whenever any name does. */
    public long version() {
        return store().call(store().catalogue()::version);
    }

    /** From now on, the store keeps for this reader whatever is appended under the name. */
    public void follow(Name reader) {
        Catalogue.checkName(name);
        while (!store().call(() -> store().directories().expect(name, reader))) {
            Optional<OpenStream> present = streams.find(name).flatMap(Succession::pin);
            if (present.isPresent()) {
                try (OpenStream stream = present.get()) {
                    new Readers(store(), stream)
                            .pin(reader, 0, stream.log().firstLive())
                            .close();
                    return;
                }
            }
        }
    }

    /** Oldest first. */
    public List<Tenure> owedTo(Name reader) {
        return store().call(() -> tenures().owed(name)).stream()
                .filter(tenure -> tenure.reader().equals(reader))
                .toList();
    }

    public void recordError(Name reader, @Nullable String error) {
        owedTo(reader)
                .forEach(tenure -> Position.setLastError(
                        store().context().disk(), tenures().directoryOf(tenure.stream()), tenure.position(), error));
    }

    /** Opens each of the streams, oldest first, whichever archive it is kept for, and the present one even if none follows it. */
    public List<KeptReader> openAll() {
        Map<Long, Long> positions = new LinkedHashMap<>();
        store().call(() -> tenures().owed(name)).forEach(tenure -> positions.put(tenure.stream(), tenure.position()));
        streams.find(name).ifPresent(present -> positions.putIfAbsent(present.serial(), 0L));
        List<KeptReader> readers = new ArrayList<>();
        try {
            positions.forEach((stream, position) -> open(stream, position).ifPresent(readers::add));
            return readers;
        } catch (RuntimeException | Error e) {
            CloseHelper.quietCloseAll(readers);
            throw e;
        }
    }

    /** The last ID of each of those streams, by its identity. */
    public Map<Long, StreamId> lastIds() {
        long version = version();
        List<KeptReader> readers = new ArrayList<>();
        try {
            readers.addAll(openAll());
            Map<Long, StreamId> ids = new LinkedHashMap<>();
            readers.forEach(reader -> ids.put(reader.identity(), reader.log().lastId()));
            return ids;
        } catch (MillraceException e) {
            // One of them may just have been archived and removed.
            if (e.reason() != MillraceException.Reason.DELETED || version == version()) {
                throw e;
            }
            return lastIds();
        } finally {
            CloseHelper.closeAll(readers);
        }
    }

    /** Empty if the stream's files have gone. */
    public Optional<KeptReader> open(long serial, long position) {
        return store().call(() -> {
            Catalogue catalogue = store().catalogue();
            OpenStream stream = streams.find(serial).flatMap(Succession::pin).orElse(null);
            StreamLog log = stream != null
                    ? stream.log()
                    : StreamLog.open(
                            store().context(),
                            tenures().directoryOf(serial),
                            serial,
                            () -> "deleted stream '" + name + "'",
                            new Deleted(catalogue, serial));
            if (log == null) {
                return Optional.empty();
            }
            try (Positions positions = new Positions(log, catalogue)) {
                if (stream == null && !log.isRecovered()) {
                    log.showOnlySoundPrefix();
                }
                Name reader = catalogue.nameOf(Scope.positionsOf(serial), position);
                return Optional.of(
                        new KeptReader(log, stream, reader == null ? null : positions.pin(position, reader)));
            } catch (RuntimeException | Error e) {
                CloseHelper.quietClose(stream != null ? stream : log);
                throw e;
            }
        });
    }

    private static Optional<OpenStream> pin(StreamRef stream) {
        try {
            return Optional.of(stream.pin());
        } catch (MillraceException e) {
            if (e.reason() != MillraceException.Reason.DELETED) {
                throw e;
            }
            return Optional.empty();
        }
    }

    private record Deleted(Catalogue catalogue, long stream) implements Upkeep.NamesOnly {
        @Override
        public Optional<Name> producerName(long producer) {
            return Producers.nameOf(catalogue, stream, producer);
        }
    }
}
