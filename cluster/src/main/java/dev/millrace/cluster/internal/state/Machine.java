package dev.millrace.cluster.internal.state;

import dev.millrace.StreamSettings;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.group.share.Plan;
import dev.millrace.internal.node.Command;
import dev.millrace.internal.node.Replies;
import dev.millrace.internal.replica.Replica;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Applies the cluster's log. A command that is refused or malformed is so on every member, and changes nothing. Thread-safe. */
public final class Machine implements AutoCloseable {
    /** Learns the outcomes of this member's own commands. */
    public interface Listener {
        void onReply(long token, long request, PacketWriter reply);
    }

    /** What a node's own duties need to know of a stream. */
    public record View(
            long identity,
            StreamSettings settings,
            Hold own,
            Hold ofGroups,
            boolean hasGroups,
            long expiresAtMillis,
            long firstKept) {}

    /** A stream's groups. {@code changes} rises whenever they need more than the usual attention. */
    public record Groups(long changes, List<Plan> plans) {}

    private static final Command[] COMMANDS = Command.values();

    private final int self;
    private final State state;
    private final Applier applier;
    private final Roll roll;
    private final GroupEdits groups;
    private final Letters letters;
    private final Names names;
    private final Edits edits;
    private final Senders senders;
    private final Entries entries;
    private final Listener listener;
    private volatile long nextDueMillis = Timetable.NEVER;
    private boolean isRoutine;

    /** {@code seed} is the same on every member, and differs between clusters. */
    public Machine(Replica replica, int self, int members, long seed, Listener listener) {
        this.self = self;
        this.state = new State(members);
        this.applier = new Applier(replica, state);
        this.roll = new Roll(state, new Placement(state), replica.nodeFile());
        this.groups = new GroupEdits(state, new Placement(state));
        this.letters = new Letters(state, applier);
        this.names = new Names(state, applier, seed);
        this.edits = new Edits(state, applier);
        this.senders = new Senders(state, applier);
        this.entries = new Entries(state, applier, self);
        this.listener = listener;
    }

    public synchronized void load(PacketReader snapshot) {
        state.load(snapshot);
        applier.check();
    }

    /** It syncs first, since the log before a snapshot is not replayed. */
    public synchronized void save(PacketWriter snapshot) {
        applier.sync();
        state.save(snapshot);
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
        nextDueMillis = state.scheduling.isEmpty()
                ? Timetable.NEVER
                : state.scheduling.values().stream()
                        .mapToLong(Edits::nextDueMillis)
                        .min()
                        .orElseThrow();
        return !isRoutine;
    }

    private PacketWriter execute(int member, PacketReader command) {
        state.commands++;
        PacketWriter reply = Replies.result();
        try {
            Command kind = command.oneOf(COMMANDS);
            isRoutine &= kind == Command.REPORT || kind == Command.PROGRESS || kind == Command.HOLD;
            switch (kind) {
                case CREATE -> names.create(command);
                case DROP -> reply.put(names.drop(command));
                case RENAME -> reply.put(names.rename(command));
                case REPORT -> roll.report(member, command);
                case EXPIRE_MEMBER -> roll.expire(member, command);
                case FORGET_MEMBER -> reply.put(roll.forget(command));
                case EXCHANGE_VALUE -> reply.put(state.values.exchange(command, state.nowMillis));
                case APPEND_DUE -> edits.appendDue();
                default -> execute(kind, state.stream(command.number()), member, command, reply);
            }
            return reply;
        } catch (CannotApply e) {
            throw e;
        } catch (RuntimeException refused) {
            return Replies.refusal(refused);
        }
    }

    private void execute(Command kind, StreamState stream, int member, PacketReader command, PacketWriter reply) {
        switch (kind) {
            case CONFIGURE -> reply.put(names.configure(stream, command));
            case APPEND -> edits.append(stream, command, reply);
            case ENTRIES -> entries.apply(stream, member, command);
            case REMOVE -> edits.remove(stream, member, command, reply);
            case RETAIN -> edits.retain(stream, command);
            case SET_LAST_ID -> names.setLastId(stream, command);
            case PRODUCER -> senders.apply(stream, member, command, reply);
            case SCHEDULE -> reply.put(edits.schedule(stream, command));
            case CANCEL -> reply.put(edits.cancel(stream, command));
            case HOLD -> stream.holds[command.below(stream.holds.length)] = Hold.read(command);
            case SET_EXPIRY -> names.setExpiry(stream, command.number());
            case DROP_EXPIRED -> names.dropIfExpired(stream);
            case CREATE_GROUP -> reply.put(groups.create(stream, member, command));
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
            case BURY -> reply.put(letters.bury(stream, group, member, command));
            case SETTLE_LETTERS -> letters.settle(stream, group, command, reply);
            default -> PacketReader.require(false);
        }
    }

    /** Answers a query. The log's time moves only with its messages, so values expire by this machine's if that is later. */
    public synchronized PacketWriter answer(Command kind, PacketReader query, long nowMillis) {
        return switch (kind) {
            case GET_VALUE ->
                Replies.result().put(state.values.get(query.name(), Math.max(nowMillis, state.nowMillis)));
            case LIST_VALUES -> state.values.list(Replies.result(), Math.max(nowMillis, state.nowMillis));
            default -> describe(query);
        };
    }

    private PacketWriter describe(PacketReader query) {
        StreamState stream = state.stream(query.number());
        PacketWriter reply = Replies.result().put(stream.lastOrdinal);
        stream.timetable.describe((int) query.number(), reply);
        stream.senders.values().forEach(sender -> sender.describe(reply.put(sender.name)));
        return reply;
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
                        stream.settings,
                        stream.holds[self],
                        stream.holds[memberCount()],
                        !stream.groups.isEmpty(),
                        stream.expiresAtMillis,
                        stream.firstKept()))
                .toList();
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
