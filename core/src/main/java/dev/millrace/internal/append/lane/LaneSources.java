package dev.millrace.internal.append.lane;

import dev.millrace.internal.append.inbox.InboxReader;
import dev.millrace.internal.log.LogCursor;
import dev.millrace.internal.offheap.Mappings;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The lanes that a writer is reading. It sets aside those that fail and, if there are too many to map, idle ones. */
final class LaneSources implements AutoCloseable {
    private static final long RETRY_NS = TimeUnit.SECONDS.toNanos(5);
    private static final int SWAPS_PER_ROUND = 16;
    // However crowded the process is.
    private static final int FEWEST = 64;

    record Source(Lane lane, LogCursor cursor, @Nullable InboxReader inbox) {}

    private record SetAside(long serial, long untilNs) {}

    private final Lanes lanes;
    private final List<Source> sources = new ArrayList<>();
    private final Set<Long> known = new HashSet<>();
    private final Deque<Long> unseen = new ArrayDeque<>();
    private final Queue<SetAside> setAside =
            new PriorityQueue<>((one, other) -> Long.signum(one.untilNs - other.untilNs));
    private long knownVersion = -1;
    private int next;

    LaneSources(Lanes lanes) {
        this.lanes = lanes;
    }

    int size() {
        return sources.size();
    }

    /** Each in turn. */
    Source next() {
        next = next < sources.size() ? next : 0;
        return sources.get(next++);
    }

    void refresh() {
        if (lanes.version() != knownVersion) {
            findLanes();
        }
        while (!unseen.isEmpty() && makeRoom()) {
            add(unseen.remove());
        }
        for (int swaps = 0;
                swaps < SWAPS_PER_ROUND && !setAside.isEmpty() && System.nanoTime() - setAside.element().untilNs >= 0;
                swaps++) {
            long serial = setAside.remove().serial;
            if (makeRoom()) {
                add(serial);
            } else {
                setAside.add(new SetAside(serial, System.nanoTime()));
            }
        }
    }

    private void findLanes() {
        long version = lanes.version();
        List<Long> serials = lanes.serials();
        serials.stream().filter(known::add).forEach(unseen::add);
        if (known.size() > serials.size()) {
            known.retainAll(new HashSet<>(serials));
            List.copyOf(sources).stream()
                    .filter(source -> !known.contains(source.lane.log().serial()))
                    .forEach(this::remove);
        }
        knownVersion = version;
    }

    private boolean makeRoom() {
        if (sources.size() < FEWEST || (sources.size() < Lanes.MOST_MAPPED && !Mappings.areCrowded())) {
            return true;
        }
        for (Source source : sources) {
            if (source.cursor.node().peek() == 0) {
                remove(source);
                setAside.add(new SetAside(source.lane.log().serial(), System.nanoTime()));
                return true;
            }
        }
        return false;
    }

    private void add(long serial) {
        try {
            lanes.use(serial, lane -> {
                lane.restartAfter(lane.sequenced());
                InboxReader inbox = lane.readInbox();
                LogCursor cursor = lane.log().newCursor(true);
                try {
                    cursor.seekOrdinal(lane.drained() + 1);
                } catch (RuntimeException e) {
                    cursor.close();
                    throw e;
                }
                lane.retain();
                sources.add(new Source(lane, cursor, inbox));
            });
        } catch (RuntimeException e) {
            retryLater(serial, e);
        }
    }

    void fail(Source source, RuntimeException failure) {
        remove(source);
        retryLater(source.lane.log().serial(), failure);
    }

    private void retryLater(long serial, RuntimeException failure) {
        if (lanes.isNamed(serial)) {
            setAside.add(new SetAside(serial, System.nanoTime() + RETRY_NS));
            lanes.stream().store().options().errorHandler().onError(failure);
        }
    }

    @SuppressWarnings("ReferenceEquality")
    private void remove(Source source) {
        sources.removeIf(each -> each == source);
        release(source);
    }

    private static void release(Source source) {
        source.cursor.close();
        source.lane.close();
    }

    @Override
    public void close() {
        sources.forEach(LaneSources::release);
        sources.clear();
    }
}
