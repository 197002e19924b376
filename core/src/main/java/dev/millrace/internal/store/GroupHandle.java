package dev.millrace.internal.store;

import dev.millrace.AutoClaim;
import dev.millrace.ClaimOptions;
import dev.millrace.ConsumerGroup;
import dev.millrace.ConsumerInfo;
import dev.millrace.DeadLetter;
import dev.millrace.Deletion;
import dev.millrace.Delivery;
import dev.millrace.GroupConsumer;
import dev.millrace.GroupInfo;
import dev.millrace.GroupSettings;
import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.PendingEntry;
import dev.millrace.PendingQuery;
import dev.millrace.PendingSummary;
import dev.millrace.ReadOptions;
import dev.millrace.References;
import dev.millrace.ReleaseOptions;
import dev.millrace.StreamId;
import dev.millrace.internal.group.AttachedConsumer;
import dev.millrace.internal.group.CursorMover;
import dev.millrace.internal.group.GroupClaims;
import dev.millrace.internal.group.GroupCursor;
import dev.millrace.internal.group.GroupFiles;
import dev.millrace.internal.group.GroupReads;
import dev.millrace.internal.group.GroupReport;
import dev.millrace.internal.group.GroupSettingsCodec;
import dev.millrace.internal.platform.Failures;
import dev.millrace.internal.platform.Patience;
import dev.millrace.internal.text.Checks;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** A group as callers hold it. It pins the group's files for each call. */
final class GroupHandle implements ConsumerGroup {
    private final StreamHandle stream;
    private final long serial;
    private final Name name;

    GroupHandle(StreamHandle stream, long serial, Name name) {
        this.stream = stream;
        this.serial = serial;
        this.name = name;
    }

    private <T> T withFiles(BiFunction<OpenStream, GroupFiles, T> action) {
        try (OpenStream open = stream.pin();
                GroupFiles group = open.groups().pin(serial)) {
            if (group == null) {
                throw Failures.deleted(
                        "group '%s' of %s".formatted(name, open.log().description()));
            }
            try {
                return action.apply(open, group);
            } catch (MillraceException e) {
                group.requireNotDeleted();
                throw e;
            }
        }
    }

    private <T> T changeFiles(BiFunction<OpenStream, GroupFiles, T> action) {
        stream.store().context().requireOpen();
        stream.store().context().requireWritable();
        return withFiles(action);
    }

    private <T> T look(Function<GroupCursor, T> action) {
        return withFiles((open, group) -> withCursor(group, action));
    }

    private <T> T change(Function<GroupCursor, T> action) {
        return changeFiles((open, group) -> withCursor(group, action));
    }

    private static <T> T withCursor(GroupFiles group, Function<GroupCursor, T> action) {
        try (GroupCursor steps = group.borrowCursor()) {
            return action.apply(steps);
        }
    }

    @Override
    public Name name() {
        return name;
    }

    @Override
    public GroupConsumer consumer(Name consumer) {
        return changeFiles((open, group) -> {
            stream.store().supervised().add(open);
            AttachedConsumer attached =
                    group.consumers().attach(consumer, (index, role) -> new AttachedConsumer(group, index, role, open));
            return stream.store().context().register(attached);
        });
    }

    @Override
    public boolean createConsumer(Name consumer) {
        return changeFiles((open, group) -> group.consumers().create(consumer));
    }

    @Override
    public long removeConsumerAndDropPending(Name consumer) {
        return forget(consumer, true);
    }

    @Override
    public long removeConsumer(Name consumer) {
        return forget(consumer, false);
    }

    private long forget(Name consumer, boolean drop) {
        return changeFiles((open, group) -> group.consumers()
                .delete(consumer, index -> withCursor(group, steps -> steps.clearConsumer(index, drop))));
    }

    @Override
    public List<Delivery> read(Name consumer, ReadOptions options) {
        return Patience.poll(
                options.timeout(),
                () -> change(steps -> GroupReads.read(steps, consumer, options)),
                found -> !found.isEmpty());
    }

    @Override
    public List<Delivery> history(Name consumer, StreamId after, int count) {
        Checks.atLeast("count", count, 0);
        return change(steps -> GroupReads.history(steps, consumer, after, count));
    }

    @Override
    public boolean ack(StreamId id) {
        return change(steps -> steps.acknowledge(steps.ordinalOf(id), GroupCursor.ANYONE));
    }

    @Override
    public Deletion ackAndDelete(StreamId id, References references) {
        return changeFiles((open, group) -> {
            Retention.requireDeletable(open.log());
            if (!ack(id)) {
                return Deletion.ABSENT;
            }
            return StreamEdits.delete(open, id, references) == Deletion.REFERENCED
                    ? Deletion.REFERENCED
                    : Deletion.DELETED;
        });
    }

    @Override
    public boolean release(StreamId id, ReleaseOptions options) {
        return change(steps -> GroupClaims.release(steps, id, options));
    }

    @Override
    public List<Delivery> claim(Name consumer, Duration minIdle, List<StreamId> ids, ClaimOptions options) {
        return change(steps -> GroupClaims.claim(steps, consumer, Checks.millis("minIdle", minIdle), ids, options));
    }

    @Override
    public AutoClaim autoClaim(Name consumer, Duration minIdle, StreamId start, int count, boolean idsOnly) {
        Checks.atLeast("count", count, 1);
        return change(steps ->
                GroupClaims.autoClaim(steps, consumer, Checks.millis("minIdle", minIdle), start, count, idsOnly));
    }

    @Override
    public PendingSummary pendingSummary() {
        return look(GroupReport::summary);
    }

    @Override
    public List<PendingEntry> pending(PendingQuery query) {
        return look(steps -> GroupReport.pending(steps, query));
    }

    @Override
    public void setId(StreamId after) {
        changeFiles((open, group) -> {
            CursorMover.set(group, after);
            return true;
        });
    }

    @Override
    public GroupInfo info() {
        return look(steps -> GroupReport.info(steps, name));
    }

    @Override
    public List<ConsumerInfo> consumers() {
        return look(GroupReport::consumers);
    }

    @Override
    public GroupSettings settings() {
        return withFiles((open, group) -> group.settings());
    }

    @Override
    public GroupSettings configure(UnaryOperator<GroupSettings> change) {
        return changeFiles((open, group) -> group.lock().call(() -> {
            GroupSettings settings = change.apply(group.settings());
            if (settings.maxDeliveries() > 0 && settings.deadLetterStream().isEmpty()) {
                throw new IllegalArgumentException(
                        "maxDeliveries needs somewhere to send entries. Set a dead-letter stream too.");
            }
            if (settings.deadLetterStream().equals(Optional.of(stream.name()))) {
                throw new IllegalArgumentException(
                        "Dead letters would be delivered again if they went to their own stream. Name another.");
            }
            if (settings.deadLetterStream().isPresent()) {
                stream.store().directories().watch(stream.serial());
            }
            GroupSettingsCodec.write(group, settings);
            stream.store().supervised().add(open);
            return settings;
        }));
    }

    @Override
    public List<DeadLetter> deadLetters(StreamId after, int count) {
        return new DeadLetterList(stream, this).list(after, count);
    }

    @Override
    public boolean redrive(StreamId deadLetterId) {
        return new DeadLetterList(stream, this).redrive(deadLetterId);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof GroupHandle group && group.serial == serial && group.stream.equals(stream);
    }

    @Override
    public int hashCode() {
        return Long.hashCode(serial);
    }

    @Override
    public String toString() {
        return "group '%s' of %s".formatted(name, stream);
    }
}
