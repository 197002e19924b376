package dev.millrace.internal.replica;

import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.StreamSettings;
import dev.millrace.internal.append.LastIdChange;
import dev.millrace.internal.append.ReplicaWriter;
import dev.millrace.internal.append.lane.Lane;
import dev.millrace.internal.append.lane.LaneDrain;
import dev.millrace.internal.append.lane.Lanes;
import dev.millrace.internal.append.lane.Resting;
import dev.millrace.internal.catalogue.Binding;
import dev.millrace.internal.catalogue.Scope;
import dev.millrace.internal.files.Failures;
import dev.millrace.internal.group.GroupFiles;
import dev.millrace.internal.group.control.Shares;
import dev.millrace.internal.group.delivery.GroupSteps;
import dev.millrace.internal.group.pending.SlotCursor;
import dev.millrace.internal.group.share.Home;
import dev.millrace.internal.group.share.Plan;
import dev.millrace.internal.group.share.Summary;
import dev.millrace.internal.group.slot.SlotState;
import dev.millrace.internal.log.LogCursor;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.trim.Removal;
import dev.millrace.internal.store.names.Retention;
import dev.millrace.internal.store.stream.OpenStream;
import dev.millrace.internal.store.stream.Readers;
import dev.millrace.internal.store.stream.Schedules;
import dev.millrace.internal.store.stream.StoreParts;
import dev.millrace.internal.store.stream.StreamEdits;
import dev.millrace.internal.store.stream.StreamRef;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;

/** One stream of a {@link Replica}, pinned. For one thread. */
public final class ReplicaStream implements AutoCloseable {
    private final StoreParts store;
    private final StreamRef ref;
    private final OpenStream stream;
    private final StreamLog log;
    private @Nullable ReplicaWriter writer;
    private @Nullable LogCursor cursor;

    ReplicaStream(StoreParts store, StreamRef ref, OpenStream stream) {
        this.store = store;
        this.ref = ref;
        this.stream = stream;
        this.log = stream.log();
    }

    public Name name() {
        return ref.name();
    }

    public StreamLog log() {
        return log;
    }

    public Lanes lanes() {
        return stream.lanes();
    }

    public ReplicaWriter writer() {
        if (writer == null) {
            writer = new ReplicaWriter(stream);
        }
        return writer;
    }

    /** Seek before you use it. */
    public LogCursor cursor() {
        if (cursor == null) {
            cursor = log.newCursor(false);
        }
        return cursor;
    }

    public void configure(StreamSettings settings) {
        StreamEdits.saveSettings(log, store, before -> settings);
    }

    public void setExpiry(long millis) {
        StreamEdits.saveExpiry(log, store, millis);
    }

    public long remove(Removal removal) {
        return StreamEdits.apply(removal, stream.index(), stream.positions(), stream.groups());
    }

    public void setLastId(long lastOrdinal, StreamId id, @Nullable Long entriesAdded, StreamId maxDeletedId) {
        stream.sync().sync();
        log.settingsLock().run(() -> LastIdChange.save(log, lastOrdinal, id, entriesAdded, maxDeletedId));
        store.context().flusher().flush(log.control().region());
    }

    /** Gives the entries with this producer's number their name, or with null takes it away. */
    public void nameSender(long number, @Nullable Name name) {
        Scope scope = Scope.sendersOf(log.serial());
        if (!Objects.equals(store.catalogue().nameOf(scope, number), name)) {
            store.catalogue().lock().run(() -> store.catalogue().append(new Binding(scope, number, name)));
        }
    }

    public long highestSender() {
        return Arrays.stream(store.catalogue().serialsIn(Scope.sendersOf(log.serial())))
                .max()
                .orElse(0);
    }

    /** This machine's lane for that producer, with a reference that the caller must close. */
    public @Nullable Lane pinLane(Name name) {
        long serial = stream.producers().laneOf(name);
        return serial == 0 ? null : stream.lanes().pin(serial);
    }

    /** The first ordinal that this machine's archives, or its other named positions, need; {@link Long#MAX_VALUE} if it has none. */
    public long firstNeeded(boolean byArchives) {
        return stream.positions().holdBack(Long.MAX_VALUE, position -> position.isArchive() == byArchives);
    }

    /** This machine's named positions, each with its next ordinal. */
    public Map<Name, Long> positions() {
        Map<Name, Long> next = new TreeMap<>();
        stream.positions().forEach(position -> next.put(position.name(), position.next()));
        return next;
    }

    public void removeReaderUnlessOpen(Name name) {
        try {
            new Readers(store, stream).remove(name);
        } catch (MillraceException e) {
            if (e.reason() != MillraceException.Reason.ROLE_HELD) {
                throw e;
            }
        }
    }

    /** As if those that the slowest group has left unacknowledged were the last: how many entries come before them. */
    public long settledByGroups() {
        long last = log.lastOrdinal();
        long[] largest = {0};
        stream.groups().forEach(group -> largest[0] = Math.max(largest[0], new Summary(group).backlog(last)));
        return last - largest[0];
    }

    /** Deletes the groups that are in no plan. One from before the cluster is taken for that of its name. */
    public void keepOnly(List<Plan> plans) {
        Map<Name, Long> numbers = plans.stream().collect(Collectors.toMap(Plan::name, Plan::number));
        stream.groups().forEach(group -> {
            Name name = Objects.requireNonNull(group.name());
            Long planned = numbers.get(name);
            if (planned != null && group.shares().get(Shares.Word.NUMBER) == 0) {
                group.shares().set(Shares.Word.NUMBER, planned);
                store.context().flusher().flush(group.shares().region());
            } else if (planned == null || planned != group.shares().get(Shares.Word.NUMBER)) {
                store.directories().deleteGroup(log.serial(), name);
            }
        });
        stream.groups().unmap(false);
    }

    /** After {@link #keepOnly}: the plan's group, created if need be, with a reference that the caller must close. */
    public GroupFiles pinGroup(Plan plan) {

        Scope scope = Scope.groupsOf(log.serial());
        Long serial = store.catalogue().serialOf(scope, plan.name());
        GroupFiles group = stream.groups()
                .pin(
                        serial != null
                                ? serial
                                : store.directories().createChild(log, scope, created -> plan.name(), created -> {
                                    GroupFiles.create(log, created, plan.floor());
                                    Shares.create(
                                            store.context().disk(),
                                            GroupFiles.directoryOf(log.directory(), created),
                                            created,
                                            plan.number());
                                }));
        if (group == null) {
            throw Failures.deleted(log.description());
        }
        return group;
    }

    /** For a store that is becoming a cluster's: its groups, with no numbers. It throws if one has the only copy of a trimmed entry. */
    public List<Plan> localGroups() {
        List<Plan> plans = new ArrayList<>();
        stream.groups().forEach(group -> {
            try (GroupSteps steps = group.borrowSteps()) {
                long first = steps.slots().next(0);
                if (first != SlotCursor.NONE
                        && first < log.trimmedBelow()
                        && steps.slots().count(SlotState::isKept) > 0) {
                    throw new IllegalStateException(
                            "The %s keeps redriven or held entries that have been trimmed. Settle those, and copy the store again."
                                    .formatted(group.description()));
                }
            }
            plans.add(new Plan(
                    0,
                    Objects.requireNonNull(group.name()),
                    group.settings(),
                    group.control().startOf(group.control().cursor()).floor(),
                    0,
                    0,
                    0,
                    false,
                    Home.sharesOf(group)));
        });
        return plans;
    }

    /** Whether more is held back on this machine than its store has free. */
    public boolean holdsBackTooMuch() {
        return stream.pastBound() != null;
    }

    /** The ordinal below which the settings would trim. */
    public long retentionBound() {
        return Retention.isWorking(log) ? Retention.boundOf(log) : 0;
    }

    public Schedules schedules() {
        return stream.schedules();
    }

    /** For the same: its producers and stages. It throws if a lane has entries that are not in the stream. */
    public Map<Name, Resting> localSenders() {
        Map<Name, Resting> senders = new TreeMap<>();
        store.catalogue()
                .list(Scope.restingOf(log.serial()))
                .keySet()
                .forEach(name -> Optional.ofNullable(Resting.find(store.catalogue(), log.serial(), name))
                        .ifPresent(resting -> senders.put(name, resting)));
        store.catalogue()
                .list(Scope.producersOf(log.serial()))
                .forEach((name, serial) -> stream.lanes().use(serial, lane -> {
                    if (lane.lastStored() > lane.sequenced()) {
                        throw new IllegalStateException(
                                "The lane of %s has entries that are not in the stream. Drain it, and copy the store again."
                                        .formatted(lane.log().description()));
                    }
                    senders.put(name, new Resting(lane.numbering(), LaneDrain.lastAccepted(log, lane), StreamId.MIN));
                }));
        return senders;
    }

    /** For the same, before its lanes go: keeps their producers' names for the entries that they sent. */
    public void rememberSenders() {
        localSenders()
                .forEach((name, resting) -> store.catalogue()
                        .lock()
                        .run(() -> store.catalogue()
                                .append(new Binding(
                                        Scope.restingOf(log.serial()),
                                        resting.numbering().producer(),
                                        name))));
    }

    @Override
    public void close() {
        CloseHelper.closeAll(cursor, writer, stream);
    }
}
