package dev.millrace.cluster.internal.state;

import dev.millrace.Name;
import dev.millrace.cluster.internal.state.State.OpenTransaction;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.files.Failures;
import dev.millrace.internal.node.Command;
import dev.millrace.internal.node.Replies;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Callers' deadlines and transactions. {@code LoggedTransaction} writes these commands. */
record Calls(State state, Names names, Edits edits) {
    private static final long ABANDONED_AFTER_MILLIS = 2000;

    private record Append(Name stream, boolean trims, PacketReader creation, PacketReader entry) {}

    /** Reads as far as the caller's own command, and returns the kind of that. */
    Command admit(PacketReader call) {
        long deadlineMillis = call.number();
        long owner = call.number();
        long stepsDone = call.number();
        OpenTransaction open = state.transactions.get(owner);
        if (state.nowMillis > deadlineMillis) {
            throw Replies.unavailable("The command reached the cluster's leader too late.");
        } else if (open != null) {
            open.stepsDone = Math.max(open.stepsDone, stepsDone);
            open.heardAtMillis = state.nowMillis;
        } else if (owner != 0) {
            throw Replies.unavailable("The transaction stood still for too long, and has lost its keys.");
        }
        state.caller = owner;
        return call.oneOf(Command.values());
    }

    /** After a command that must not be repeated. Any other step does no harm if it is, while its keys are held. */
    void countStep() {
        Optional.ofNullable(state.transactions.get(state.caller)).ifPresent(open -> open.stepsDone++);
    }

    /** Makes a transaction's first appends. It then holds the keys and keeps the other steps, or else ends the transaction. */
    void transact(PacketReader command, PacketWriter reply, Rules rules) {
        // Whether it takes space, which is its own node's concern.
        command.flag();
        boolean staysOpen = command.flag();
        OpenTransaction open = new OpenTransaction();
        for (int left = command.count(); left > 0; left--) {
            Name key = state.free(command.name());
            long entries = command.number();
            open.keys.add(key);
            names.find(key).filter(stream -> entries > 0).ifPresent(stream -> stream.requireRoom(entries));
        }
        open.steps = command.bytes();
        open.heardAtMillis = state.nowMillis;
        List<Append> appends = new ArrayList<>();
        while (command.hasMore()) {
            Append append = new Append(command.name(), command.flag(), command.part(), command.part());
            if (!append.creation.hasMore() && names.find(append.stream).isEmpty()) {
                throw Failures.deleted("stream");
            }
            appends.add(append);
        }
        state.transactions.remove(state.caller);
        if (staysOpen) {
            state.caller = state.commands;
            state.transactions.put(state.caller, open);
        }
        reply.put(staysOpen ? state.caller : 0);
        appends.forEach(append -> reply.put(make(append, rules).toBytes()));
    }

    private PacketWriter make(Append append, Rules rules) {
        return CannotApply.orReply(reply -> {
            if (names.find(append.stream).isEmpty()) {
                // A replay tells changes to names apart by their numbers.
                state.commands++;
                names.create(append.creation);
            }
            StreamState stream = names.find(append.stream).orElseThrow();
            if (append.trims) {
                stream.requireDeletable();
            }
            edits.append(stream, append.entry, reply.put(stream.identity), rules);
        });
    }

    Optional<Map.Entry<Long, OpenTransaction>> abandoned() {
        return state.transactions.entrySet().stream()
                .filter(open -> state.nowMillis - open.getValue().heardAtMillis > ABANDONED_AFTER_MILLIS)
                .findFirst();
    }

    /** Its new owner shuts out the old one. The answer is empty if none has been abandoned. */
    void takeOver(PacketWriter reply) {
        abandoned().map(Map.Entry::getKey).map(state.transactions::remove).ifPresent(open -> {
            open.heardAtMillis = state.nowMillis;
            state.transactions.put(state.commands, open);
            reply.put(state.commands).put(open.stepsDone).put(open.steps);
        });
    }
}
