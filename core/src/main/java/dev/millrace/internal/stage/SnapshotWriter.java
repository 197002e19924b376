package dev.millrace.internal.stage;

import dev.millrace.MillraceException;
import dev.millrace.Trim;
import dev.millrace.internal.context.StoreContext;
import dev.millrace.internal.position.Position;
import dev.millrace.internal.threads.ChoreQueue;
import dev.millrace.internal.threads.Patience;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.agrona.ExpandableArrayBuffer;
import org.jspecify.annotations.Nullable;

/** Stores a stage's snapshots on the syncer's thread, and then lets go of the inputs and the journal before them. Thread-safe. */
final class SnapshotWriter {
    /** A {@link Snapshot} and its state, which the stage fills without allocating. It leaves them alone while the writer is busy. */
    static final class Saved {
        final ExpandableArrayBuffer body = new ExpandableArrayBuffer();
        final long[] next;
        final long[] outputsFrom;
        int length;
        long step;
        long journalFrom;
        long lastRun;
        boolean usesTimers;
        private final Managed stage;

        Saved(Managed stage) {
            this.stage = stage;
            this.next = new long[stage.plan().inputs().size()];
            this.outputsFrom = new long[stage.plan().outputs().size()];
        }

        Snapshot snapshot() {
            Snapshot.Bookmark bookmark =
                    new Snapshot.Bookmark(stage.snapshots().journal(), journalFrom, stage.plan(), lastRun, usesTimers);
            return new Snapshot(bookmark, step, next, outputsFrom, stage.rules().state() != null);
        }
    }

    private final Wiring wiring;
    private final Snapshots snapshots;
    private final StoreContext store;
    private final ChoreQueue.Chore writing;
    private volatile @Nullable Saved waiting;
    private long @Nullable [] sent;
    private long newestSeen;

    SnapshotWriter(Wiring wiring, Snapshots snapshots) {
        this.wiring = wiring;
        this.snapshots = snapshots;
        this.store = wiring.store();
        this.writing = store.slowChores().chore(wiring, () -> !tryWrite());
    }

    boolean isBusy() {
        return waiting != null;
    }

    void writeSoon(Saved saved) {
        waiting = saved;
        writing.request();
    }

    /** Stores the one that is waiting, if that can be done now. Returns whether none is left. */
    boolean tryWrite() {
        try {
            return tryWrite(false);
        } catch (MillraceException | IllegalStateException e) {
            if (wiring.stores().stream().noneMatch(StoreContext::isClosed)) {
                throw e;
            }
            return true;
        }
    }

    /** Drops the one that is waiting. When this returns, nobody is reading its body. */
    synchronized void cancel() {
        waiting = null;
        sent = null;
    }

    synchronized void writeNow(Saved saved) {
        waiting = saved;
        for (Patience patience = new Patience(store.options().lockTimeout()); !tryWrite(true); ) {
            if (!patience.await()) {
                cancel();
                throw new MillraceException(
                        MillraceException.Reason.UNAVAILABLE,
                        "The cluster has not taken the outputs of stage '%s'. Check its node, then try again."
                                .formatted(wiring.name));
            }
        }
    }

    private synchronized boolean tryWrite(boolean insists) {
        Saved saved = waiting;
        if (saved == null || (wiring.everywhere && !isAgreed())) {
            return saved == null;
        }
        try {
            Snapshot snapshot = saved.snapshot();
            List<Snapshots.Stored> stored = wiring.everywhere ? list(snapshot) : List.of();
            // One machine's is enough.
            if (insists || stored.isEmpty() || stored.get(0).snapshot().step() <= newestSeen) {
                wiring.sync();
                store.space().releasing(() -> {
                    snapshots.add(snapshot, saved.body.byteArray(), saved.length, store.syncs());
                    return true;
                });
            }
            boolean replays = snapshot.hasState() || saved.usesTimers;
            // A full store could not drain otherwise.
            release(list(snapshot), replays && !store.space().isShort());
            return true;
        } finally {
            cancel();
        }
    }

    /** Whether the cluster has found all that this machine had sent to be like the others'. Only then may they use its state. */
    private boolean isAgreed() {
        long[] numbers = sent != null
                ? sent
                : wiring.outputs.stream()
                        .mapToLong(output -> output.lane().log().end().lastId().sequence())
                        .toArray();
        sent = numbers;
        return IntStream.range(0, numbers.length)
                .allMatch(i -> wiring.outputs.get(i).lane().sequenced() >= numbers[i]);
    }

    private List<Snapshots.Stored> list(Snapshot like) {
        return snapshots.list(reportedWhenLoading -> {}).stream()
                .filter(stored -> stored.snapshot().hasState() == like.hasState())
                .toList();
    }

    /** With {@code keepsSpare}, it keeps the inputs since the snapshot before the latest, in case the latest cannot be loaded. */
    private void release(List<Snapshots.Stored> stored, boolean keepsSpare) {
        newestSeen = stored.isEmpty() ? 0 : stored.get(0).snapshot().step();
        if (stored.size() < (keepsSpare ? 2 : 1)) {
            return;
        }
        Snapshot newest = stored.get(0).snapshot();
        Snapshot oldest = stored.get(keepsSpare ? 1 : 0).snapshot();
        boolean canStartOver = true;
        for (int slot = 0;
                slot < Math.min(wiring.inputs.size(), Math.min(oldest.next().length, newest.next().length));
                slot++) {
            Wiring.Input input = wiring.inputs.get(slot);
            Position position = input.position();
            // It may have been moved back since either.
            position.setSafe(Math.min(position.next(), Math.min(oldest.next()[slot], newest.next()[slot])));
            canStartOver &= input.end().log().trimmedBelow()
                    <= oldest.bookmark().plan().inputs().get(slot).start();
        }
        if (!canStartOver && stored.size() > 1) {
            Wiring.End journal = Objects.requireNonNull(wiring.journal).end();
            journal.handle()
                    .trim(Trim.before(journal.log()
                            .idBefore(stored.get(1).snapshot().bookmark().ordinal())));
        }
    }
}
