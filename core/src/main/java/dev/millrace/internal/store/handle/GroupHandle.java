package dev.millrace.internal.store.handle;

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
import dev.millrace.WaitingKey;
import dev.millrace.internal.files.Failures;
import dev.millrace.internal.group.GroupFiles;
import dev.millrace.internal.group.consumer.AttachedConsumer;
import dev.millrace.internal.group.consumer.GroupClaims;
import dev.millrace.internal.group.consumer.GroupReads;
import dev.millrace.internal.group.control.GroupControl;
import dev.millrace.internal.group.delivery.GroupSteps;
import dev.millrace.internal.group.inspect.GroupReport;
import dev.millrace.internal.group.inspect.WaitingKeys;
import dev.millrace.internal.group.pending.GroupNotes;
import dev.millrace.internal.group.slot.SlotState;
import dev.millrace.internal.store.names.Retention;
import dev.millrace.internal.store.stream.OpenStream;
import dev.millrace.internal.store.stream.StoreParts;
import dev.millrace.internal.store.stream.StreamEdits;
import dev.millrace.internal.store.stream.StreamRef;
import dev.millrace.internal.store.stream.StreamTable;
import dev.millrace.internal.text.Checks;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import org.agrona.ErrorHandler;
import org.jspecify.annotations.Nullable;

/** A group as callers hold it. It pins the group's files for each call. */
public abstract class GroupHandle implements ConsumerGroup {
    protected final StreamTable streams;
    private final StoreParts store;
    protected final StreamRef stream;
    private final long serial;
    private final Name name;

    protected GroupHandle(StreamTable streams, StreamRef stream, long serial, Name name) {
        this.streams = streams;
        this.store = streams.parts();
        this.stream = stream;
        this.serial = serial;
        this.name = name;
    }

    protected final <T> T withFiles(BiFunction<OpenStream, GroupFiles, T> action) {
        try (OpenStream open = stream.pin();
                GroupFiles group = open.groups().pin(serial)) {
            if (group == null) {
                throw deleted(open);
            }
            try {
                return action.apply(open, group);
            } catch (MillraceException e) {
                throw group.isDeleted() ? deleted(open) : e;
            }
        }
    }

    private MillraceException deleted(OpenStream open) {
        return Failures.deleted("group '%s' of %s".formatted(name, open.log().description()));
    }

    protected final <T> T changeFiles(BiFunction<OpenStream, GroupFiles, T> action) {
        store.context().requireOpen();
        store.context().requireWritable();
        return withFiles(action);
    }

    protected final <T> T look(BiFunction<GroupFiles, GroupSteps, T> action) {
        return withFiles((open, group) -> withSteps(group, action));
    }

    private <T> T change(BiFunction<GroupFiles, GroupSteps, T> action) {
        return changeFiles((open, group) -> withSteps(group, action));
    }

    private static <T> T withSteps(GroupFiles group, BiFunction<GroupFiles, GroupSteps, T> action) {
        try (GroupSteps steps = group.borrowSteps()) {
            return action.apply(group, steps);
        }
    }

    @Override
    public Name name() {
        return name;
    }

    @Override
    public GroupConsumer consumer(Name consumer) {
        return changeFiles((open, group) -> {
            open.upkeep().startSupervising();
            AttachedConsumer attached =
                    group.consumers().attach(consumer, (seat, role) -> new AttachedConsumer(group, seat, role, open));
            return store.context().handles().add(attached);
        });
    }

    @Override
    public boolean createConsumer(Name consumer) {
        return changeFiles((open, group) -> group.consumers().create(consumer));
    }

    @Override
    public boolean hasConsumer(Name consumer) {
        return withFiles((open, group) -> group.consumers().find(consumer) != 0);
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
                .delete(consumer, seat -> withSteps(group, (files, steps) -> steps.clearConsumer(seat, drop))));
    }

    @Override
    public List<Delivery> read(Name consumer, ReadOptions options) {
        Supplier<List<Delivery>> attempt =
                () -> change((group, steps) -> GroupReads.read(group, steps, consumer, options));
        return options.timeout().isZero() ? attempt.get() : doorbell().awaitAny(options.timeout(), attempt);
    }

    @Override
    public boolean hasDue() {
        return change(GroupReads::hasDue);
    }

    @Override
    public Sleeper doorbell() {
        return new Sleeper(store.context(), List.of(stream), serial);
    }

    @Override
    public List<Delivery> history(Name consumer, StreamId after, int count) {
        Checks.atLeast("count", count, 0);
        return change((group, steps) -> GroupReads.history(group, steps, consumer, after, count));
    }

    @Override
    public boolean ack(StreamId id) {
        return changeFiles((open, group) -> {
            try (GroupSteps steps = group.borrowSteps()) {
                boolean acknowledged = steps.acknowledge(steps.ordinalOf(id), SlotState.ANYONE);
                if (acknowledged && group.settings().maxInFlight() > 0) {
                    group.log().wakeSleepers();
                }
                return acknowledged;
            }
        });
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
        return change((group, steps) -> GroupClaims.release(group, steps, id, options));
    }

    @Override
    public List<Delivery> claim(Name consumer, Duration minIdle, List<StreamId> ids, ClaimOptions options) {
        return change((group, steps) ->
                GroupClaims.claim(group, steps, consumer, Checks.millis("minIdle", minIdle), ids, options));
    }

    @Override
    public AutoClaim autoClaim(Name consumer, Duration minIdle, StreamId start, int count, boolean idsOnly) {
        Checks.atLeast("count", count, 1);
        return change((group, steps) -> GroupClaims.autoClaim(
                group, steps, consumer, Checks.millis("minIdle", minIdle), start, count, idsOnly));
    }

    @Override
    public PendingSummary pendingSummary() {
        return look(GroupReport::summary);
    }

    @Override
    public List<PendingEntry> pending(PendingQuery query) {
        return look((group, steps) -> GroupReport.pending(group, steps, query));
    }

    @Override
    public GroupInfo info() {
        return withFiles((open, group) -> GroupReport.info(group, name));
    }

    @Override
    public long trimmedPending() {
        return withFiles((open, group) ->
                group.control().counter(GroupControl.Counter.TRIMMED_PENDING).get());
    }

    @Override
    public List<StreamId> trimmedPendingIds() {
        return withFiles((open, group) -> new GroupNotes(group.chunks()).trimmedIds());
    }

    @Override
    public List<ConsumerInfo> consumers() {
        return withFiles((open, group) -> GroupReport.consumers(group));
    }

    @Override
    public GroupSettings settings() {
        return withFiles((open, group) -> group.settings());
    }

    protected final GroupSettings checked(GroupSettings settings) {
        if (settings.maxDeliveries() > 0 && settings.deadLetterStream().isEmpty()) {
            throw new IllegalArgumentException(
                    "maxDeliveries needs somewhere to send entries. Set a dead-letter stream too.");
        }
        if (settings.deadLetterStream().equals(Optional.of(stream.name()))) {
            throw new IllegalArgumentException(
                    "Dead letters would be delivered again if they went to their own stream. Name another.");
        }

        return settings;
    }

    public final ErrorHandler errorHandler() {
        return store.context().options().errorHandler();
    }

    protected abstract DeadLetterList letters(OpenStream open, GroupFiles group);

    private DeadLetterList currentLetters(OpenStream open, GroupFiles group) {
        open.engine().awaitCurrent();
        return letters(open, group);
    }

    @Override
    public List<DeadLetter> deadLetters(StreamId after, int count) {
        return withFiles((open, group) -> letters(open, group).list(after, count));
    }

    @Override
    public boolean redrive(StreamId deadLetterId) {
        return changeFiles((open, group) -> currentLetters(open, group).settle(deadLetterId, true));
    }

    @Override
    public long redriveAll() {
        return changeFiles((open, group) -> currentLetters(open, group).settleAll(true));
    }

    @Override
    public boolean discard(StreamId deadLetterId) {
        return changeFiles((open, group) -> currentLetters(open, group).settle(deadLetterId, false));
    }

    @Override
    public long discardAll() {
        return changeFiles((open, group) -> currentLetters(open, group).settleAll(false));
    }

    @Override
    public long waiting() {
        return withFiles((open, group) -> group.count(SlotState::isWaiting));
    }

    @Override
    public List<WaitingKey> waitingKeys(int count) {
        Checks.atLeast("count", count, 0);
        return look((group, steps) -> WaitingKeys.find(group, steps, count));
    }

    @Override
    public final boolean equals(@Nullable Object other) {
        return other instanceof GroupHandle group && group.serial == serial && group.stream.equals(stream);
    }

    @Override
    public final int hashCode() {
        return Long.hashCode(serial);
    }

    @Override
    public String toString() {
        return "group '%s' of stream '%s'".formatted(name, stream.lastKnownName());
    }
}
