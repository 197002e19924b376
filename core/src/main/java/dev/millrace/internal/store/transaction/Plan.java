package dev.millrace.internal.store.transaction;

import dev.millrace.AppendOptions;
import dev.millrace.Fields;
import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.References;
import dev.millrace.StoreTransaction;
import dev.millrace.StreamId;
import dev.millrace.StreamSettings;
import dev.millrace.Trim;
import dev.millrace.Value;
import dev.millrace.internal.append.request.AppendRequest;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.log.file.SettingsCodec;
import dev.millrace.internal.schedule.Tickets;
import dev.millrace.internal.schedule.TimerKeys;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Turns the calls that declare a transaction into steps. {@link Redo} reads them. A part that may be absent follows a flag. */
abstract class Plan implements StoreTransaction {
    private static final long SOON_MS = 10_000;

    final List<Step> steps = new ArrayList<>();
    final Keys keys;

    Plan(Keys keys) {
        this.keys = keys;
    }

    final Stream<Name> keysOf(Predicate<Step.Kind> kinds) {
        return steps.stream()
                .filter(step -> kinds.test(step.kind()))
                .flatMap(step -> step.keys().stream())
                .distinct();
    }

    static MillraceException unfinished(Throwable cause) {
        return new MillraceException(
                MillraceException.Reason.OUTCOME_UNKNOWN,
                "The transaction is recorded, and will be finished as soon as it can be. Do not send it again. "
                        + cause.getMessage(),
                cause);
    }

    private void add(Step.Kind kind, Name key, PacketWriter body) {
        steps.add(Step.of(kind, List.of(key), body));
    }

    private static <T> PacketWriter put(PacketWriter body, @Nullable T part, BiConsumer<PacketWriter, T> writer) {
        body.put(part != null);
        if (part != null) {
            writer.accept(body, part);
        }
        return body;
    }

    private static PacketWriter creating(@Nullable StreamSettings ifAbsent) {
        return put(new PacketWriter(), ifAbsent, (body, settings) -> body.put(SettingsCodec.encode(settings)));
    }

    private static PacketWriter putTrim(PacketWriter body, Trim trim) {
        return put(body, trim.minId().orElse(null), PacketWriter::put)
                .put(trim.maxLength())
                .put(trim.references())
                .put(trim.isApproximate())
                .put(trim.limit().orElse(-1));
    }

    @Override
    public void append(Name stream, Fields fields, AppendOptions options, @Nullable StreamSettings ifAbsent) {
        AppendRequest request = AppendRequest.of(fields, options);
        PacketWriter body = creating(ifAbsent).put(fields).put(request.id());
        put(body, request.key(), Plan::putKey);
        add(Step.Kind.APPEND, stream, put(body, options.trim().orElse(null), Plan::putTrim));
    }

    @Override
    public void schedule(Name stream, Fields fields, Instant due, AppendOptions options, StreamSettings ifAbsent) {
        PacketWriter body = creating(ifAbsent).put(fields).put(Tickets.millisOf(due));
        add(Step.Kind.SCHEDULE, stream, put(body, TimerKeys.keyOf(fields, options), Plan::putKey));
    }

    private static void putKey(PacketWriter body, AppendRequest.Key key) {
        body.put(key.producer()).put(key.value());
    }

    @Override
    public void cancel(Name stream, long ticket) {
        add(Step.Kind.CANCEL, stream, new PacketWriter().put(ticket));
    }

    @Override
    public void trim(Name stream, Trim trim) {
        add(Step.Kind.TRIM, stream, putTrim(new PacketWriter(), trim));
    }

    @Override
    public void settle(Name stream, List<StreamId> ids, @Nullable Name group, @Nullable References deletion) {
        PacketWriter body = put(new PacketWriter(), group, PacketWriter::put);
        put(body, deletion, PacketWriter::put).put(group == null ? 0 : keys.cursorOf(stream, group));
        ids.forEach(body::put);
        add(Step.Kind.SETTLE, stream, body);
    }

    @Override
    public void createGroup(Name stream, Name group, @Nullable StreamId after, @Nullable StreamSettings ifAbsent) {
        add(Step.Kind.CREATE_GROUP, stream, put(creating(ifAbsent).put(group), after, PacketWriter::put));
    }

    @Override
    public void moveGroup(Name stream, Name group, @Nullable StreamId after) {
        add(Step.Kind.MOVE_GROUP, stream, put(new PacketWriter().put(group), after, PacketWriter::put));
    }

    @Override
    public void deleteGroup(Name stream, Name group) {
        add(Step.Kind.DELETE_GROUP, stream, new PacketWriter().put(group));
    }

    @Override
    public void setConsumer(Name stream, Name group, Name consumer, boolean exists) {
        add(
                Step.Kind.CONSUMER,
                stream,
                new PacketWriter().put(group).put(consumer).put(exists));
    }

    @Override
    public void set(Name key, Value value, boolean creates, boolean replaces, boolean keepsExpiry) {
        add(
                Step.Kind.SET,
                key,
                new PacketWriter()
                        .put(Optional.of(value))
                        .put(creates)
                        .put(replaces)
                        .put(keepsExpiry));
    }

    @Override
    public void expire(Name key, @Nullable Instant time, boolean ifNone, long lowestMillis, long highestMillis) {
        PacketWriter body = put(new PacketWriter(), time, (to, at) -> to.put(at.toEpochMilli()));
        boolean isSoon = time != null && time.toEpochMilli() < keys.context().now() + SOON_MS;
        add(
                isSoon ? Step.Kind.EXPIRE_SOON : Step.Kind.EXPIRE,
                key,
                body.put(ifNone).put(lowestMillis).put(highestMillis));
    }

    @Override
    public void delete(List<Name> names) {
        steps.add(Step.of(Step.Kind.DELETE, List.copyOf(names), new PacketWriter()));
    }

    @Override
    public void rename(Name from, Name to, boolean replaces) {
        steps.add(Step.of(Step.Kind.RENAME, List.of(from, to), new PacketWriter().put(replaces)));
    }

    @Override
    public void pass() {
        steps.add(Step.of(Step.Kind.PASS, List.of(), new PacketWriter()));
    }
}
