package dev.millrace.internal.store.transaction;

import dev.millrace.AppendOptions;
import dev.millrace.ConsumerGroup;
import dev.millrace.Fields;
import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.References;
import dev.millrace.StreamId;
import dev.millrace.StreamStore;
import dev.millrace.Trim;
import dev.millrace.Value;
import dev.millrace.Values;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.log.file.SettingsCodec;
import java.time.Instant;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Makes steps from their records. Each may have been made already, wholly or in part. */
final class Redo {
    private final StreamStore store;
    private final Keys keys;
    private final Set<Name> appendedTo = new HashSet<>();

    Redo(StreamStore store, Keys keys) {
        this.store = store;
        this.keys = keys;
    }

    private static <T> @Nullable T optional(PacketReader body, Function<PacketReader, T> reader) {
        return body.flag() ? reader.apply(body) : null;
    }

    private static Trim trimOf(PacketReader body) {
        StreamId minId = optional(body, PacketReader::id);
        long length = body.number();
        Trim trim = (minId == null ? Trim.toLength(length) : Trim.before(minId))
                .withReferences(body.oneOf(References.values()));
        boolean approximate = body.flag();
        long limit = body.number();
        return !approximate ? trim : limit < 0 ? trim.approximately() : trim.approximately(limit);
    }

    /** {@code ticket} is the last that the step's stream had given before the step was first tried. */
    void make(Step step, long number, long ticket) {
        PacketReader body = step.body();
        switch (step.kind()) {
            case PASS -> {}
            case SET -> set(step.key(), body, number);
            case EXPIRE, EXPIRE_SOON -> expire(step.key(), body, number);
            case RENAME -> rename(step.key(), step.keys().get(1), body.flag());
            case DELETE -> {
                store.deleteStreams(step.keys());
                step.keys().forEach(store.values()::remove);
            }
            default -> streamOf(step, body).ifPresent(stream -> make(step, stream, body, number, ticket));
        }
    }

    private Optional<MappedStream> streamOf(Step step, PacketReader body) {
        long[] settings = step.kind().grows ? optional(body, PacketReader::numbers) : null;
        return store.findStream(step.key())
                .or(() -> Optional.ofNullable(settings)
                        .filter(unused -> store.values().get(step.key()).isEmpty())
                        .map(words -> store.stream(step.key(), SettingsCodec.decode(words))));
    }

    private void make(Step step, MappedStream stream, PacketReader body, long number, long ticket) {
        switch (step.kind()) {
            case APPEND -> append(step.key(), stream, body);
            case SETTLE -> settle(step.key(), stream, body);
            case CANCEL -> stream.cancel(body.number());
            case DELETE_GROUP -> stream.deleteGroup(body.name());
            case CREATE_GROUP -> stream.createGroup(body.name(), idOrEnd(stream, body));
            case MOVE_GROUP -> stream.group(body.name()).setId(idOrEnd(stream, body));
            case TRIM -> {
                if (appendedTo.contains(step.key()) || !isEdited(step.key(), number)) {
                    stream.trim(trimOf(body));
                }
            }
            case SCHEDULE -> {
                Fields fields = body.fields();
                if (keys.lastTicket(step.key()) <= ticket || !keys.hasScheduled(step.key(), ticket, fields)) {
                    stream.schedule(
                            fields, Instant.ofEpochMilli(body.number()), withKey(AppendOptions.defaults(), body));
                }
            }
            default -> setConsumer(stream.group(body.name()), body.name(), body.flag());
        }
    }

    private static AppendOptions withKey(AppendOptions options, PacketReader body) {
        return body.flag() ? options.withIdempotencyKey(body.name(), body.name()) : options;
    }

    private static void setConsumer(ConsumerGroup group, Name consumer, boolean exists) {
        if (exists) {
            group.createConsumer(consumer);
        } else {
            group.removeConsumerAndDropPending(consumer);
        }
    }

    private static StreamId idOrEnd(MappedStream stream, PacketReader body) {
        return body.flag() ? body.id() : stream.lastId();
    }

    private boolean isEdited(Name key, long number) {
        return keys.with(key, stream -> Keys.wordsOf(stream).edited() >= number).orElse(false);
    }

    /** The writer takes a step that it has had for a repeat. */
    private void append(Name key, MappedStream stream, PacketReader body) {
        Fields fields = body.fields();
        long[] id = body.numbers();
        AppendOptions options = AppendOptions.defaults();
        options = id.length == 0
                ? options
                : id.length == 1 ? options.withIdMillis(id[0]) : options.withId(new StreamId(id[0], id[1]));
        options = withKey(options, body);
        long before = stream.lastOrdinal();
        stream.append(fields, body.flag() ? options.withTrim(trimOf(body)) : options);
        if (stream.lastOrdinal() != before) {
            appendedTo.add(key);
        }
    }

    private void settle(Name key, MappedStream stream, PacketReader body) {
        Name name = optional(body, PacketReader::name);
        References deletion = optional(body, packet -> packet.oneOf(References.values()));
        long cursorThen = body.number();
        ConsumerGroup group = name == null ? null : stream.group(name);
        while (body.hasMore()) {
            StreamId id = body.id();
            // It may be this step that has acknowledged it already.
            boolean settled = name == null
                    || (group != null && group.ack(id))
                    || (keys.context().isClustered()
                            ? group != null && id.compareTo(group.info().lastDeliveredId()) <= 0
                            : keys.acknowledgeAhead(key, name, id, cursorThen));
            if (settled && deletion != null) {
                stream.delete(id, deletion);
            }
        }
    }

    private boolean changesValue(Name key, long number) {
        return store.findStream(key).isEmpty()
                && keys.streams().parts().values().stamp() < number;
    }

    private void set(Name key, PacketReader body, long number) {
        Value value = body.value().orElseThrow();
        boolean creates = body.flag();
        boolean replaces = body.flag();
        boolean keepsExpiry = body.flag();
        if (changesValue(key, number)) {
            store.values()
                    .getAndUpdate(
                            key,
                            present -> !(present.isPresent() ? replaces : creates)
                                    ? present
                                    : Optional.of(
                                            keepsExpiry
                                                    ? value.expiringAt(present.flatMap(Value::expiresAt)
                                                            .orElse(null))
                                                    : value));
        }
    }

    private void expire(Name key, PacketReader body, long number) {
        Instant time = optional(body, packet -> Instant.ofEpochMilli(packet.number()));
        boolean ifNone = body.flag();
        long lowest = body.number();
        long highest = body.number();
        Predicate<Optional<Instant>> applies = present -> present.map(Instant::toEpochMilli)
                .map(at -> at >= lowest && at <= highest)
                .orElse(ifNone);
        if (changesValue(key, number)) {
            store.values()
                    .getAndUpdate(
                            key,
                            present -> present.map(
                                    value -> applies.test(value.expiresAt()) ? value.expiringAt(time) : value));
        } else if (!isEdited(key, number)) {
            store.findStream(key)
                    .filter(stream -> applies.test(stream.expiresAt()))
                    .ifPresent(stream -> stream.expireAt(time));
        }
    }

    private void rename(Name from, Name to, boolean replaces) {
        Values values = store.values();
        Optional<Value> value = values.get(from);
        Optional<Value> target = values.get(to);
        if (from.equals(to) || (!replaces && target.isPresent() && !target.equals(value))) {
            return;
        }
        if (store.findStream(from).isPresent()) {
            if (replaces ? store.renameStream(from, to) : store.renameStreamIfAbsent(from, to)) {
                values.remove(to);
            }
        } else if (value.isPresent() && store.findStream(to).isEmpty()) {
            values.getAndUpdate(to, present -> value);
            values.remove(from);
        }
    }
}
