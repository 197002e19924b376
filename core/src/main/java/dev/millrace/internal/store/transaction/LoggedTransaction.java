package dev.millrace.internal.store.transaction;

import dev.millrace.AppendOptions;
import dev.millrace.Fields;
import dev.millrace.MillraceException;
import dev.millrace.MillraceException.Reason;
import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.StreamSettings;
import dev.millrace.StreamStore;
import dev.millrace.Trim;
import dev.millrace.internal.append.request.AppendRequest;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.log.file.SettingsCodec;
import dev.millrace.internal.node.Command;
import dev.millrace.internal.node.NodeLink;
import dev.millrace.internal.node.Replies;
import dev.millrace.internal.store.replicated.ReplicatedEngine;
import dev.millrace.internal.store.stream.StreamEdits;
import dev.millrace.internal.store.stream.StreamTable;
import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * A transaction in a cluster. One command makes the appends that come first, which are often all of it. That command also records the other
 * steps and takes their keys. Those steps are decided from this machine's files, and if this owner falls silent the leader makes the rest.
 */
public final class LoggedTransaction extends Plan {
    private static final Set<Reason> SETBACKS =
            EnumSet.of(Reason.UNAVAILABLE, Reason.OUTCOME_UNKNOWN, Reason.INTERRUPTED, Reason.IO);

    private record Append(
            Name stream,
            PacketWriter entry,
            Optional<Trim> trim,
            @Nullable StreamSettings ifAbsent) {}

    private final StreamStore store;
    private final ReplicatedEngine engine;
    private final NodeLink node;
    private final List<Append> first = new ArrayList<>();
    private final Map<Name, Optional<Trim>> trims = new HashMap<>();
    private final List<byte[]> outcomes = new ArrayList<>();
    // Null until it is reserved. Each key has the number of entries that it needs room for.
    private @Nullable Map<Name, Long> held;
    private long owner;
    private boolean isCommitted;
    private int next;
    // The log has all that the steps before this one did. An acknowledgement reaches it later.
    private int logged;
    private @Nullable MillraceException setback;

    public LoggedTransaction(StreamStore store, StreamTable streams) {
        super(new Keys(streams));
        this.store = store;
        this.engine = (ReplicatedEngine) streams.parts().engine();
        this.node = engine.node();
    }

    @Override
    public void append(Name stream, Fields fields, AppendOptions options, @Nullable StreamSettings ifAbsent) {
        PacketWriter entry = AppendRequest.of(fields, options).writeTo(new PacketWriter().put(fields));
        // Their trims come after them all, so an entry cannot follow a trim that it does not ask for itself.
        Optional<Trim> earlier = trims.getOrDefault(stream, Optional.empty());
        if (first.size() == steps.size() && (earlier.isEmpty() || earlier.equals(options.trim()))) {
            first.add(new Append(stream, entry, options.trim(), ifAbsent));
            trims.put(stream, options.trim());
        }
        super.append(stream, fields, options, ifAbsent);
    }

    @Override
    public void reserve(Collection<Name> read) {
        if (held != null) {
            throw new IllegalStateException("This transaction has had its turn. Make another.");
        }
        Map<Name, Long> entries = new HashMap<>();
        read.forEach(key -> entries.put(key, 0L));
        for (Step step : steps) {
            long needed = step.kind() == Step.Kind.APPEND && steps.size() > 1 ? 1 : 0;
            step.keys().forEach(key -> entries.merge(key, needed, Long::sum));
        }
        List<Name> settled = keysOf(Step.Kind.SETTLE::equals).toList();
        settled.forEach(relieved -> entries.put(relieved, 0L));
        // The leader could not acknowledge a delivery that the log has not heard of.
        engine.syncGroups(settled);
        held = entries;
        if (!read.isEmpty()) {
            owner = send(begin(entries, true).put(new byte[0])).number();
        }
    }

    private PacketWriter begin(Map<Name, Long> entries, boolean staysOpen) {
        PacketWriter command = Command.TRANSACT
                .begin()
                .put(steps.stream().anyMatch(step -> step.kind().grows))
                .put(staysOpen)
                .put(entries.size());
        entries.forEach((key, count) -> command.put(key).put(count));
        return command;
    }

    private PacketReader send(PacketWriter command) {
        return keys.streams().parts().call(() -> node.within(owner, 0, () -> node.call(command)));
    }

    @Override
    public void commit() {
        Map<Name, Long> entries = held;
        if (entries == null || isCommitted) {
            throw new IllegalStateException("Call reserve, and then commit once.");
        }
        PacketReader reply = null;
        try {
            // This copy may be out of date, so the log checks that they exist.
            reply = trims.keySet().stream().allMatch(this::exists) ? record(entries, first, false) : null;
        } catch (MillraceException e) {
            if (e.reason() != Reason.DELETED) {
                throw e;
            }
        }
        if (reply == null) {
            store.awaitCurrent(List.of());
            List<Append> creating = first.stream()
                    .takeWhile(append -> append.ifAbsent != null
                            && (exists(append.stream)
                                    || store.values().get(append.stream).isEmpty()))
                    .toList();
            reply = record(entries, creating, true);
        }
        owner = reply.number();
        isCommitted = true;
        while (reply.hasMore()) {
            outcomes.add(reply.bytes());
        }
        next = outcomes.size();
        logged = next;
        for (int step = 0; step < next; step++) {
            trim(first.get(step), new PacketReader(outcomes.get(step)));
        }
    }

    private boolean exists(Name stream) {
        return store.findStream(stream).isPresent();
    }

    private PacketReader record(Map<Name, Long> entries, List<Append> appends, boolean creates) {
        PacketWriter rest = new PacketWriter();
        steps.stream().skip(appends.size()).forEach(step -> rest.put(step.bytes()));
        PacketWriter command = begin(entries, owner != 0 || rest.length() > 0).put(rest.toBytes());
        for (Append append : appends) {
            PacketWriter creation = new PacketWriter();
            if (creates && append.ifAbsent != null) {
                creation.put(append.stream).put(SettingsCodec.encode(append.ifAbsent));
            }
            command.put(append.stream)
                    .put(append.trim.isPresent())
                    .put(creation.toBytes())
                    .put(append.entry.toBytes());
        }
        return send(command);
    }

    private void trim(Append append, PacketReader outcome) {
        if (append.trim.isPresent() && outcome.flag()) {
            long identity = outcome.number();
            outcome.id();
            boolean isRepeat = outcome.flag();
            keys.use(append.stream, stream -> {
                if (!isRepeat && stream.log().control().identity() == identity) {
                    node.within(owner, 0, () -> {
                        StreamEdits.trimAfterAppend(stream, append.trim.get());
                        return true;
                    });
                }
            });
        }
    }

    @Override
    public Optional<StreamId> appended(int step) {
        if (step >= outcomes.size()) {
            return Optional.empty();
        }
        PacketReader outcome = Replies.open(outcomes.get(step));
        outcome.number();
        return Optional.of(outcome.id());
    }

    @Override
    public boolean waits(int step) {
        return steps.get(step).kind() != Step.Kind.PASS;
    }

    @Override
    public void apply(int step, BooleanSupplier work) {
        if (!isCommitted || step < outcomes.size()) {
            throw new IllegalStateException("Steps are applied after commit, and only if that has not appended them.");
        } else if (setback != null) {
            throw setback;
        }
        RuntimeException refusal = null;
        try {
            try {
                if (step > next) {
                    finish(step - 1);
                }
                if (!node.within(owner, Math.min(logged, step) - outcomes.size(), work::getAsBoolean)) {
                    return;
                }
            } catch (RuntimeException e) {
                if (keys.context().isClosed()
                        || (e instanceof MillraceException known && SETBACKS.contains(known.reason()))) {
                    throw e;
                }
                refusal = e;
            }
            finish(step);
        } catch (RuntimeException | Error e) {
            setback = unfinished(e);
            throw setback;
        }
        if (refusal != null) {
            throw refusal;
        }
    }

    /** A run of acknowledgements is logged together. */
    private void finish(int step) {
        next = step + 1;
        if (!settles(step) || !settles(next)) {
            Set<Name> acknowledged = new HashSet<>();
            for (; logged < next; logged++) {
                acknowledged.addAll(settles(logged) ? steps.get(logged).keys() : List.of());
            }
            engine.syncGroups(acknowledged);
        }
    }

    private boolean settles(int step) {
        return step < steps.size() && steps.get(step).kind() == Step.Kind.SETTLE;
    }

    /** For the leader: finishes one that its owner has abandoned, if there still is one. */
    public void takeOver() {
        PacketReader reply = send(Command.TAKE_OVER.begin());
        if (reply.hasMore()) {
            owner = reply.number();
            next = (int) reply.number();
            logged = next;
            isCommitted = true;
            for (PacketReader rest = reply.part(); rest.hasMore(); ) {
                steps.add(Step.of(rest.bytes()));
            }
            engine.syncGroups(keysOf(any -> true).toList());
            close();
        }
    }

    @Override
    public void close() {
        Redo redo = new Redo(store, keys);
        for (int step = next; isCommitted && setback == null && step < steps.size(); step++) {
            Step left = steps.get(step);
            try {
                apply(step, () -> {
                    // The log says which steps have been made, so the files' marks do not count.
                    redo.make(left, Long.MAX_VALUE, Long.MAX_VALUE);
                    return true;
                });
            } catch (RuntimeException e) {
                if (setback != null) {
                    throw e;
                }
            }
        }
        if (owner != 0 && setback == null) {
            try {
                send(begin(Map.of(), false).put(new byte[0]));
            } catch (MillraceException forTheLeaderToEnd) {
                // Nothing is left to make.
            }
            owner = 0;
        }
    }
}
