package dev.millrace.cluster.internal.state;

import dev.millrace.StreamSettings;
import dev.millrace.internal.node.Command;
import dev.millrace.internal.node.NodeFile;
import dev.millrace.internal.node.PacketReader;
import dev.millrace.internal.node.PacketWriter;
import dev.millrace.internal.node.Replies;
import dev.millrace.internal.store.Replica;
import java.util.List;

/** Applies the cluster's log. A command that is refused or malformed is so on every member, and changes nothing. Thread-safe. */
public final class Machine implements AutoCloseable {
    /** Learns the outcomes of this member's own commands. */
    public interface Listener {
        void onReply(long token, long request, PacketWriter reply);
    }

    /** What this member has last said that it needs of a stream. */
    public record Hold(long needed, long settled) {
        public static final Hold NONE = new Hold(StreamState.NO_HOLD, StreamState.NO_HOLD);
    }

    /** What a node's own duties need to know of a stream. */
    public record View(long identity, StreamSettings settings, Hold own, long firstNeeded) {}

    private static final Command[] COMMANDS = Command.values();

    private final int self;
    private final State state;
    private final Applier applier;
    private final NodeFile status;
    private final Names names;
    private final Edits edits;
    private final Senders senders;
    private final Entries entries;
    private final Listener listener;
    private volatile long nextDueMillis = Timetable.NEVER;

    /** {@code seed} is the same on every member, and differs between clusters. */
    public Machine(Replica replica, int self, int members, long seed, Listener listener) {
        this.self = self;
        this.state = new State(members);
        this.applier = new Applier(replica, state);
        this.status = replica.nodeFile();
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

    /** Throws only {@link CannotApply}. */
    public synchronized void apply(long timeMillis, Envelope envelope, PacketReader content) {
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
    }

    private PacketWriter execute(int member, PacketReader command) {
        state.commands++;
        PacketWriter reply = Replies.result();
        try {
            Command kind = command.oneOf(COMMANDS);
            switch (kind) {
                case CREATE -> names.create(command);
                case DROP -> reply.put(names.drop(command));
                case RENAME -> reply.put(names.rename(command));
                case REPORT -> report(member, command);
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
            case HOLD -> {
                int holder = command.below(state.members.size());
                Hold hold = new Hold(command.number(), command.number());
                stream.needed[holder] = hold.needed;
                stream.settled[holder] = hold.settled;
            }
            default -> PacketReader.require(false);
        }
    }

    private void report(int sender, PacketReader command) {
        member(sender).position = command.number();
        member(sender).reportedAtMillis = state.nowMillis;
        for (int id = 0; id < state.members.size(); id++) {
            long reportedAt = member(id).reportedAtMillis;
            status.setRow(id, member(id).position, reportedAt < 0 ? -1 : state.nowMillis - reportedAt);
        }
    }

    /** Answers {@link Command#DESCRIBE}. */
    public synchronized PacketWriter describe(PacketReader query) {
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
                        new Hold(stream.needed[self], stream.settled[self]),
                        stream.firstNeeded()))
                .toList();
    }

    public synchronized void unpinIdle() {
        applier.unpinIdle();
    }

    @Override
    public synchronized void close() {
        applier.close();
    }
}
