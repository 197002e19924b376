package dev.millrace.internal.store.local;

import dev.millrace.ClusterStatus;
import dev.millrace.ConsumerGroup;
import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.StreamScheduler;
import dev.millrace.StreamSettings;
import dev.millrace.Value;
import dev.millrace.internal.append.Relay;
import dev.millrace.internal.append.SharedWriter;
import dev.millrace.internal.append.lane.LetterLanes;
import dev.millrace.internal.catalogue.Catalogue;
import dev.millrace.internal.catalogue.Scope;
import dev.millrace.internal.durability.StreamParts;
import dev.millrace.internal.durability.StreamSync;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.store.handle.DeadLetterList;
import dev.millrace.internal.store.stream.Engine;
import dev.millrace.internal.store.stream.OpenStream;
import dev.millrace.internal.store.stream.Schedules;
import dev.millrace.internal.store.stream.StoreParts;
import dev.millrace.internal.store.stream.StreamRef;
import dev.millrace.internal.store.stream.StreamTable;
import java.util.Collection;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;

/** Changes the store's files directly, under the locks that keep other processes apart. */
public record LocalEngine(StreamTable streams) implements Engine {
    private StoreParts store() {
        return streams.parts();
    }

    @Override
    public Optional<ClusterStatus> cluster() {
        return Optional.empty();
    }

    @Override
    public void requireCurrent() {}

    @Override
    public void createStream(Name name, StreamSettings settings) {
        deleteIfExpired(name);
        store().directories()
                .createStream(
                        name,
                        settings,
                        StreamLog.identityFrom(ThreadLocalRandom.current().nextLong()));
    }

    @Override
    public int deleteStreams(Collection<Name> names) {
        names.forEach(this::deleteIfExpired);
        return store().directories().deleteStreams(names);
    }

    @Override
    public boolean renameStream(Name from, Name to, boolean replaces) {
        Stream.of(from, to).forEach(this::deleteIfExpired);
        boolean renamed = store().directories().renameStream(from, to, replaces);
        if (renamed) {
            redirectDeadLetters(from, to);
        }
        return renamed;
    }

    private void deleteIfExpired(Name name) {
        streams.find(name).filter(streams::isExpired).ifPresent(stream -> {
            try (OpenStream open = stream.files().pin()) {
                store().directories().deleteIfExpired(open.log(), true);
            }
        });
    }

    /** Has the groups that have sent letters to a stream follow it to its new name. */
    private void redirectDeadLetters(Name from, Name to) {
        Catalogue catalogue = store().catalogue();
        Set<Name> lanes = Optional.ofNullable(catalogue.serialOf(Scope.STREAMS, to))
                .map(stream -> catalogue.list(Scope.producersOf(stream)).keySet())
                .orElse(Set.of());
        for (long group : lanes.stream().mapToLong(LetterLanes::groupOf).toArray()) {
            try {
                Optional.ofNullable(catalogue.streamOf(group))
                        .flatMap(streams::find)
                        .ifPresent(source -> group(source, group, Name.of(""))
                                .configure(settings -> DeadLetterList.redirected(settings, from, to)));
            } catch (MillraceException e) {
                if (e.reason() != MillraceException.Reason.DELETED) {
                    throw e;
                }
            }
        }
    }

    @Override
    public Optional<Value> exchangeValue(Name key, Optional<Value> expected, Optional<Value> next) {
        return store().values()
                .compareAndExchange(key, expected, next, store().context().now(), 0);
    }

    @Override
    public ConsumerGroup group(StreamRef stream, long serial, Name name) {
        return new LocalGroup(streams, stream, serial, name);
    }

    @Override
    public StreamScheduler scheduler(StreamRef stream) {
        return stream.change(open -> open.schedules().scheduler());
    }

    @Override
    public OfStream open(StreamParts stream, StreamSync sync, SharedWriter writer, Relay relay, Schedules schedules) {
        return new LocalStream(
                streams, stream, sync, writer, relay, schedules, new LocalProducers(store(), stream, sync, writer));
    }

    @Override
    public void close() {}
}
