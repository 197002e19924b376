package dev.millrace.internal.store.housekeeping;

import dev.millrace.ClusterStatus;
import dev.millrace.MillraceException;
import dev.millrace.internal.append.inbox.NewInboxes;
import dev.millrace.internal.catalogue.Scope;
import dev.millrace.internal.files.DamageLog;
import dev.millrace.internal.group.inspect.StoredGroup;
import dev.millrace.internal.index.KeptEntries;
import dev.millrace.internal.log.LiveEntries;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.Upkeep;
import dev.millrace.internal.offheap.Mappings;
import dev.millrace.internal.store.handle.LaneSequencer;
import dev.millrace.internal.store.names.Retention;
import dev.millrace.internal.store.stream.Inboxes;
import dev.millrace.internal.store.stream.OpenStream;
import dev.millrace.internal.store.stream.Reserve;
import dev.millrace.internal.store.stream.Schedules;
import dev.millrace.internal.store.stream.StoreParts;
import dev.millrace.internal.store.stream.StreamRef;
import dev.millrace.internal.store.stream.StreamTable;
import dev.millrace.internal.store.stream.StreamUpkeep;
import dev.millrace.internal.threads.Independent;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.agrona.ErrorHandler;

/**
 * The round of a store's streams that the syncer starts every second. It goes a slice at a time, so that however many
 * streams there are, syncs and chores get their turn.
 */
final class Sweep {
    private static final long SLICE_NS = TimeUnit.MILLISECONDS.toNanos(20);
    private static final int LEAST_PER_SLICE = 64;
    private static final int ROUNDS_PER_IDLE_SWEEP = 10;
    // With more watched streams than this, each round looks at so many, and opens only those that need it.
    private static final int WATCHED_PER_ROUND = 512;

    // It must come to each stream before a scheduled entry that was not due soon at the last look is.
    private static final int MOST_ROUNDS = 40;

    private final StreamTable streams;
    private final StoreParts store;
    private final Deque<Runnable> jobs = new ArrayDeque<>();
    private final Inboxes inboxes;
    private int rounds;
    private int nextWatched;
    private long watchedVersion = -1;
    private long[] knownWatched = {};

    Sweep(StreamTable streams) {
        this.streams = streams;
        this.store = streams.parts();
        this.inboxes = new Inboxes(streams);
    }

    boolean isUnderWay() {
        return !jobs.isEmpty();
    }

    void start() {
        jobs.add(() -> store.context().requireCurrent(store.context().header()));
        jobs.add(store.context()::requireDirectory);
        jobs.add(store.values()::keepUp);
        if (!store.context().isReadOnly()) {
            jobs.add(store.directories()::settleIfNeeded);
            jobs.add(this::adoptInboxes);
            jobs.add(this::addWatched);
        }
        jobs.add(this::addOpen);
    }

    void runSlice(ErrorHandler errors) {
        long startNs = System.nanoTime();
        for (int done = 0; isUnderWay() && (done < LEAST_PER_SLICE || System.nanoTime() - startNs < SLICE_NS); done++) {
            try {
                jobs.remove().run();
            } catch (RuntimeException | Error e) {
                errors.onError(e);
                if (store.context().isClosed()) {
                    jobs.clear();
                }
            }
        }
    }

    private void adoptInboxes() {
        if (!store.context().isClustered()) {
            inboxes.adopt(streams.sequencers().stream().anyMatch(LaneSequencer::isForEveryStream));
        } else if (NewInboxes.mayExist(store.context())
                && store.engine()
                        .cluster()
                        .filter(ClusterStatus::inTouch)
                        .map(ClusterStatus::node)
                        .filter(node -> node.pid() == ProcessHandle.current().pid())
                        .isPresent()) {
            inboxes.adopt(true);
        }
    }

    private void addWatched() {
        long version = store.catalogue().version();
        long[] watched =
                version == watchedVersion ? knownWatched : store.catalogue().serialsIn(Scope.WATCHED);
        // Nobody may have looked after them for a long time, so the first round takes all.
        int count = watchedVersion < 0 ? watched.length : Math.max(WATCHED_PER_ROUND, watched.length / MOST_ROUNDS);
        knownWatched = watched;
        watchedVersion = version;
        for (int left = Math.min(watched.length, count); left > 0; left -= WATCHED_PER_ROUND) {
            List<Long> serials = new ArrayList<>();
            while (serials.size() < Math.min(left, WATCHED_PER_ROUND)) {
                nextWatched = (nextWatched + 1) % watched.length;
                serials.add(watched[nextWatched]);
            }
            jobs.addFirst(() -> Independent.sideBySide(serials, this::openIfNeeded));
        }
    }

    private void openIfNeeded(long serial) {
        StreamRef ref = streams.find(serial).orElse(null);
        if (ref != null
                && (knownWatched.length <= WATCHED_PER_ROUND || (!ref.files().isOpen() && needsUpkeep(serial)))) {
            try (OpenStream stream = ref.pin()) {
                if (knownWatched.length > WATCHED_PER_ROUND) {
                    // Or this would open them faster than the housekeeper can append, and count too few mappings.
                    stream.schedules().appendOverdue();
                }
                stream.engine().watchSchedule();
            }
        }
    }

    /** Costs a mapping or two, where opening and closing the stream costs locks and flushes. */
    private boolean needsUpkeep(long serial) {
        try (StreamLog log =
                StreamLog.open(store.context(), store.directories().of(serial), serial, () -> "stream", Upkeep.NONE)) {
            if (log == null || !log.isRecovered()) {
                return true;
            }

            return Reserve.isOwed(log)
                    || Retention.isExpired(log)
                    || KeptEntries.isDue(log)
                    || Schedules.needUpkeep(log)
                    || (Retention.isOn(log.settings()) && LiveEntries.count(log, 0, Retention.boundOf(log) - 1) > 0)
                    || (store.catalogue().serialsIn(Scope.groupsOf(serial)).length > 0 && hasLetters(log));
        } catch (MillraceException theOpeningsToReport) {
            return true;
        }
    }

    // By the files alone: the engine's own search can change a group, which its stream's seal forbids.
    private boolean hasLetters(StreamLog log) {
        boolean[] found = {false};
        for (long group : store.catalogue().serialsIn(Scope.groupsOf(log.serial()))) {
            new StoredGroup(store.context().disk(), log.directory(), group, false, DamageLog.IGNORED)
                    .scan(pending -> found[0] |= pending.dead());
        }
        return found[0];
    }

    private void addOpen() {
        boolean idleToo = ++rounds % ROUNDS_PER_IDLE_SWEEP == 0;
        for (StreamRef stream : streams.all()) {
            if (stream.files().isOpen()) {
                jobs.add(() -> stream.keepUp(StreamUpkeep::everySecond));
                if (idleToo) {
                    jobs.add(() -> stream.keepUp(StreamUpkeep::rarely));
                }
                if (idleToo || Mappings.areCrowded()) {
                    jobs.add(stream.files()::closeIfIdle);
                }
            }
        }
    }
}
