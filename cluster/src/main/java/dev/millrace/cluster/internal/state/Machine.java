package dev.millrace.cluster.internal.state;

import dev.millrace.Name;
import dev.millrace.StreamSettings;
import dev.millrace.Value;
import dev.millrace.cluster.internal.state.Hold.InheritedReader;
import dev.millrace.internal.catalogue.Catalogue;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.group.share.Plan;
import dev.millrace.internal.node.Command;
import dev.millrace.internal.node.Replies;
import dev.millrace.internal.replica.Replica;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Applies the cluster's log. A command that is refused or malformed is so on every member, and changes nothing. One that this release does not know stops it. Thread-safe. */
public final class Machine implements AutoCloseable {
    /** Learns the outcomes of this member's own commands. */
    public interface Listener {
        void onReply(long token, long request, PacketWriter reply);
    }

    /** What a node's own duties need to know of a stream. */
    public record View(
            long identity,
            Name name,
            StreamSettings settings,
            Hold own,
            Hold ofGroups,
            boolean hasGroups,
            long expiresAtMillis,
            long firstKept,
            int stalledBy,
            Map<Name, InheritedReader> inheritedReaders) {}

    /** A stream's groups. {@code changes} rises whenever they need more than the usual attention. */
    public record Groups(long changes, List<Plan> plans) {}

    /** The version of the log that this release writes. */
    public static final int VERSION = CurrentRules.VERSION;

    private static final Command[] COMMANDS = Command.values();

    private final int self;
    private final State state;
    private final Applier applier;
    private final Roll roll;
    private final GroupEdits groups;
    private final Letters letters;
    private final Names names;
    private final Edits edits;
    private final Calls calls;
    private final Senders senders;
    private final Entries entries;
    private final Listener listener;
    private Rules rules;
    private volatile long nextDueMillis = Long.MAX_VALUE;
    private boolean isRoutine;

    /** {@code seed} is the same on every member, and differs between clusters. */
    public Machine(Replica replica, int self, int members, long seed, Listener listener) {
        this.self = self;
        this.state = new State(members);
        this.applier = new Applier(replica, state);
        this.roll = new Roll(
                state,
                new Placement(state),
                replica.nodeFile(),
                replica.context().time().cluster());
        this.groups = new GroupEdits(state, new Placement(state));
        this.letters = new Letters(state, applier);
        this.names = new Names(state, applier, seed);
        this.edits = new Edits(state, applier);
        this.calls = new Calls(state, names, edits);
        this.senders = new Senders(state, applier);
        this.entries = new Entries(state, applier, self);
        this.listener = listener;
        this.rules = new CurrentRules(state, applier);
    }

    public synchronized void load(PacketReader snapshot) {
        rules = rulesOf(snapshot.number());
        state.load(snapshot, rules);
        applier.check();
    }

    private Rules rulesOf(long version) {
        if (version > VERSION) {
            throw CannotApply.laterRelease();
        }
        return version == FirstRules.VERSION ? new FirstRules(state, applier) : new CurrentRules(state, applier);
    }

    private void adopt(long version) {
        Rules next = rulesOf(version);
        if (version == VERSION && rules instanceof FirstRules first) {
            first.moveTo(next);
            rules = next;
        }
    }

    /** It syncs first, since the log before a snapshot is not replayed. */
    public synchronized void save(PacketWriter snapshot) {
        applier.sync();
        state.save(snapshot, rules);
    }

    /** Returns whether it had more than the members' routine in it. Throws only {@link CannotApply}. */
    public synchronized boolean apply(long timeMillis, Envelope envelope, PacketReader content) {
        isRoutine = true;
        state.nowMillis = Math.max(state.nowMillis, timeMillis);
        PacketReader commands = member(envelope.member()).accept(envelope, content);
        try {
            while (commands != null && commands.hasMore()) {
                long request = commands.number();
                PacketWriter reply = execute(envelope.member(), commands.part());
                if (request != 0 && envelope.member() == self) {
                    listener.onReply(envelope.token(), request, reply);
                }
            }
        } catch (IllegalArgumentException malformed) {
            // The rest of the message is dropped on every member.
        }
        nextDueMillis = state.notBeforeMillis;
        return !isRoutine;
    }

    private PacketWriter execute(int member, PacketReader command) {
        state.commands++;
        PacketWriter outcome = CannotApply.orReply(reply -> {
            long number = command.number();
            if (number < 0 || number >= COMMANDS.length || !COMMANDS[(int) number].isLogged()) {
                // The members that know it have applied it.
                throw CannotApply.laterRelease();
            }
            Command kind = COMMANDS[(int) number];
            isRoutine &= kind == Command.REPORT || kind == Command.PROGRESS || kind == Command.HOLD;
            execute(kind == Command.CALL ? calls.admit(command) : kind, member, command, reply);
        });
        state.caller = State.NO_CALLER;
        return outcome;
    }

    private void execute(Command kind, int member, PacketReader command, PacketWriter reply) {
        switch (kind) {
            case CREATE -> names.create(command);
            case DROP -> reply.put(names.drop(command));
            case RENAME -> reply.put(names.rename(command));
            case REPORT -> roll.report(member, command);
            case EXPIRE_MEMBER -> roll.expire(member, command);
            case FORGET_MEMBER -> reply.put(roll.forget(command));
            case EXCHANGE_VALUE -> reply.put(exchange(command));
            case APPEND_DUE -> rules.appendDue(command);
            case ADOPT_VERSION -> adopt(command.number());
            case TRANSACT -> calls.transact(command, reply, rules);
            case TAKE_OVER -> calls.takeOver(reply);
            default -> execute(kind, state.stream(command.number()), member, command, reply);
        }
        if (kind == Command.APPEND || kind == Command.SCHEDULE) {
            calls.countStep();
        }
    }

    private void execute(Command kind, StreamState stream, int member, PacketReader command, PacketWriter reply) {
        switch (kind) {
            case CONFIGURE -> reply.put(names.configure(stream, command));
            case APPEND -> edits.append(stream, command, reply, rules);
            case ENTRIES -> entries.apply(stream, member, command, rules.run());
            case REMOVE -> edits.remove(stream, member, command, reply);
            case RETAIN -> edits.retain(stream, command);
            case SET_LAST_ID -> names.setLastId(stream, command);
            case PRODUCER -> senders.apply(stream, member, command, reply);
            case SCHEDULE -> reply.put(edits.schedule(stream, command, rules));
            case EDIT_TIMERS -> reply.put(rules.editTimers(stream, command));
            case CANCEL -> reply.put(rules.cancel(stream, command.number()));
            case HOLD -> stream.holds[command.below(stream.holds.length)] = Hold.read(command);
            case USE_READER -> stream.useReader(command.name(), member);
            case SET_EXPIRY -> names.setExpiry(stream, command.number());
            case DROP_EXPIRED -> names.dropIfExpired(stream);
            case CREATE_GROUP -> reply.put(groups.create(stream, member, command, rules));
            case DROP_GROUP -> reply.put(groups.drop(stream, command));
            default -> execute(kind, stream, stream.group(command.number()), member, command, reply);
        }
    }

    private void execute(
            Command kind, StreamState stream, GroupState group, int member, PacketReader command, PacketWriter reply) {
        switch (kind) {
            case CONFIGURE_GROUP -> reply.put(groups.configure(stream, group, member, command));
            case REWIND -> groups.rewind(stream, group, command);
            case ACTIVE -> groups.setActive(stream, group, member, command);
            case PROGRESS -> reply.put(groups.progress(stream, group, member, command));
            case ACK -> reply.put(groups.ack(stream, group, command));
            case BURY -> reply.put(letters.bury(stream, group, member, command, rules));
            case SETTLE_LETTERS -> letters.settle(stream, group, command, reply, rules);
            default -> PacketReader.require(false);
        }
    }

    private Optional<Value> exchange(PacketReader command) {
        Name key = state.free(command.name());
        Catalogue.checkName(key);
        return rules.exchange(key, command.value(), command.value());
    }

    /** For the leader, once {@link #nextDueMillis} has come. Null if nothing is due after all. */
    public synchronized @Nullable PacketWriter proposeDue(long nowMillis) {
        PacketWriter command = rules.proposeDue(nowMillis);
        nextDueMillis = state.notBeforeMillis;
        return command;
    }

    /** A stream's producers and stages, and the last ordinal at which they stood so. */
    public synchronized PacketWriter describe(PacketReader query) {
        StreamState stream = state.stream(query.number());
        PacketWriter reply = Replies.result().put(stream.lastOrdinal);

        stream.senders.values().forEach(sender -> sender.describe(reply.put(sender.name)));
        return reply;
    }

    public synchronized boolean hasAbandonedTransaction() {
        return calls.abandoned().isPresent();
    }

    public Member member(int id) {
        return state.members.get(id);
    }

    public long nextDueMillis() {
        return nextDueMillis;
    }

    /** How many more entries the stream's backlog limit allows. */
    public synchronized long room(long identity) {
        StreamState stream = state.byIdentity.get(identity);
        return stream == null ? 0 : stream.room();
    }

    public synchronized List<View> streams() {
        return state.byName.values().stream()
                .map(stream -> new View(
                        stream.identity,
                        stream.name,
                        stream.settings,
                        stream.holds[self],
                        stream.holds[memberCount()],
                        !stream.groups.isEmpty(),
                        stream.expiresAtMillis,
                        stream.firstKept(),
                        stream.stalledBy(),
                        Map.copyOf(stream.inheritedReaders)))
                .toList();
    }

    /** Whether the log has this release's version, which every member then knows. */
    public synchronized boolean isCurrent() {
        return rules.version() == VERSION;
    }

    public int memberCount() {
        return state.members.size();
    }

    /** By the identities of the streams that have groups. */
    public synchronized Map<Long, Long> groupChanges() {
        return state.byName.values().stream()
                .filter(stream -> !stream.groups.isEmpty())
                .collect(Collectors.toMap(stream -> stream.identity, stream -> stream.groupChanges));
    }

    public synchronized Groups groupsOf(long identity) {
        StreamState stream = state.byIdentity.get(identity);
        return stream == null
                ? new Groups(0, List.of())
                : new Groups(
                        stream.groupChanges,
                        stream.groups.values().stream().map(GroupState::plan).toList());
    }

    /** How many shares this member is the home of. */
    public synchronized long sharesHere() {
        return state.byName.values().stream()
                .flatMap(stream -> stream.groups.values().stream())
                .flatMap(group -> group.shares.stream())
                .filter(share -> share.home() == self)
                .count();
    }

    public synchronized void unpinIdle() {
        applier.unpinIdle();
    }

    @Override
    public synchronized void close() {
        applier.close();
    }
}
