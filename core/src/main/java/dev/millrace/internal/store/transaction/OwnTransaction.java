package dev.millrace.internal.store.transaction;

import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.intent.Intents;
import dev.millrace.internal.intent.Journal;
import java.util.Collection;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A transaction as its owner runs it, in this machine's files. */
public final class OwnTransaction extends Plan {
    // What a recovery may have to read, and make again.
    private static final long MOST_JOURNAL_BYTES = 1 << 20;
    // Its smallest segment, and its other files if it is new.
    private static final long BYTES_FOR_EACH_STREAM = 64 << 10;

    private final Transactions all;
    private final Journal journal;
    private Transactions.@Nullable Turn turn;
    private @Nullable Run run;
    private @Nullable MillraceException setback;
    private long first;

    public OwnTransaction(Transactions all) {
        super(all.keys);
        this.all = all;
        this.journal = all.journal;
    }

    private boolean has(Step.Guard guard) {
        return steps.stream().anyMatch(step -> step.kind().guard == guard);
    }

    @Override
    public void reserve(Collection<Name> read) {
        if (first != 0) {
            throw new IllegalStateException("This transaction has had its turn. Make another.");
        }
        // Before the lock, so that a writer that does not drain holds up only its own stream's transactions.
        Set<Name> relieved = keysOf(Step.Kind.SETTLE::equals).collect(Collectors.toSet());
        keysOf(Step.Kind.APPEND::equals)
                .forEach(key -> keys.use(key, relieved.contains(key) ? Keys::awaitWriter : Keys::probe));
        Transactions.Turn taken = all.takeTurn();
        try {
            journal.recover();
            if (journal.length() > MOST_JOURNAL_BYTES || has(Step.Guard.SYNCED)) {
                all.retire();
            }
            journal.begin();
            turn = taken;
            first = journal.applied() + 1;
        } finally {
            if (turn == null) {
                taken.close();
            }
        }
        requireRoom();
        Stream.concat(read.stream(), keysOf(kind -> kind != Step.Kind.DELETE))
                .distinct()
                .forEach(keys::hold);
    }

    /** The steps may then use the margin, so it does not matter who takes this room meanwhile. */
    private void requireRoom() {
        long needed = 0;
        for (Step step : steps) {
            if (step.kind() == Step.Kind.SET) {
                keys.streams()
                        .parts()
                        .values()
                        .requireRoomFor(step.key(), step.body().value().orElseThrow());
            } else if (step.kind().grows) {
                needed += 2L * step.bytes().length;
            }
        }
        needed += BYTES_FOR_EACH_STREAM
                * keysOf(kind -> kind.grows && kind != Step.Kind.SET).count();
        if (needed > 0 && keys.context().space().roomForEntries() < needed) {
            throw keys.context().space().full(needed);
        }
    }

    @Override
    public void commit() {
        if (turn == null || run != null) {
            throw new IllegalStateException("Call reserve, and then commit once.");
        }
        NavigableMap<Long, byte[]> numbered = new TreeMap<>();
        PacketWriter body = new PacketWriter();
        for (Step step : steps) {
            numbered.put(first + numbered.size(), step.bytes());
            body.put(step.bytes());
        }
        journal.write(Intents.Kind.INTENT, first, body.toBytes());
        run = new Run(keys, numbered, 0, 0);
        if (has(Step.Guard.FLUSHED)) {
            goOn(unused -> journal.flush());
        }
    }

    @Override
    public Optional<StreamId> appended(int step) {
        return Optional.empty();
    }

    @Override
    public boolean waits(int step) {
        return steps.get(step).kind().guard == Step.Guard.SYNCED;
    }

    @Override
    public void apply(int step, BooleanSupplier work) {
        goOn(committed -> committed.apply(first + step, work));
    }

    private void goOn(Consumer<Run> work) {
        Run committed = run;
        if (committed == null || turn == null) {
            throw new IllegalStateException("Steps are applied after commit, and before close.");
        }
        try {
            if (setback == null) {
                keys.streams().parts().call(() -> {
                    work.accept(committed);
                    return true;
                });
                return;
            }
        } catch (RuntimeException | Error e) {
            if (!committed.isSetback(e)) {
                throw e;
            }
            setback = unfinished(e);
        }
        throw setback;
    }

    @Override
    public void close() {
        try (Transactions.Turn taken = turn) {
            if (taken != null && setback == null) {
                if (run != null) {
                    goOn(committed -> committed.redo(all.store));
                }
                all.end(run == null ? 0 : first + steps.size());
            }
        } finally {
            turn = null;
        }
    }
}
