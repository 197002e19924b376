package dev.millrace.gateway.internal.command;

import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.StreamStore;
import dev.millrace.gateway.internal.resp.ReplyWriter;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The blocked readers, longest waiter first on each key. This gateway's own commands signal the keys that they change.
 * Other processes cannot, so {@link #poll} compares each watched stream's last ordinal with the one seen before.
 */
final class Waiters {
    private static final long REVIEW_INTERVAL_NS = TimeUnit.MILLISECONDS.toNanos(5);
    private static final long QUIET_INTERVAL_NS = TimeUnit.MILLISECONDS.toNanos(100);
    private static final int REVIEWS_PER_CLAIM_CHECK = 10;
    // Replies wait on the heap until their connections have had a turn, which is before the next poll.
    private static final int REPLY_BYTES_PER_POLL = 8 << 20;

    private final class Watch {
        final Name key;
        final Set<Waiter> waiters = new LinkedHashSet<>();

        @Nullable
        MappedStream stream;

        long lastOrdinal;

        Watch(Name key) {
            this.key = key;
        }

        /** Whether any reader should try again although nothing was appended. */
        boolean review(boolean withClaims) {
            try {
                return waiters.stream()
                        .anyMatch(waiter -> waiter.read.deservesRetry() || (withClaims && waiter.read.canClaim()));
            } catch (RuntimeException groupGone) {
                return true;
            }
        }

        /** Notes the stream's state and says whether it changed. Call it before reading, or an append can be missed. */
        boolean refresh() {
            try {
                MappedStream found = store.findStream(key).orElse(null);
                long ordinal = found == null ? 0 : found.lastOrdinal();
                boolean changed = ordinal != lastOrdinal || !Objects.equals(found, stream);
                stream = found;
                lastOrdinal = ordinal;
                return changed;
            } catch (RuntimeException failure) {
                // The readers will meet the same failure, and report it.
                return true;
            }
        }
    }

    private final StreamStore store;
    private final long originNs = System.nanoTime();
    private final Map<Name, Watch> watches = new HashMap<>();
    private final NavigableSet<Waiter> byDeadline = new TreeSet<>(Waiter.BY_DEADLINE);
    private final Set<Watch> signalled = new LinkedHashSet<>();
    private final Set<Name> putOff = new HashSet<>();
    private long nextReviewNs;
    private long reviews;
    private long repliedBytes;

    Waiters(StreamStore store) {
        this.store = store;
    }

    boolean isEmpty() {
        return byDeadline.isEmpty();
    }

    Collection<Waiter> all() {
        return byDeadline;
    }

    int keyCount() {
        return watches.size();
    }

    /** Blocks the client until {@code read} answers or the time is up; a time-out of 0 never is. */
    void block(Call call, BlockingRead read, Set<Name> keys, long timeoutMillis) {
        long nowNs = nowNs();
        long timeoutNs = TimeUnit.MILLISECONDS.toNanos(timeoutMillis);
        boolean forEver = timeoutMillis == 0 || timeoutNs >= Waiter.NEVER - nowNs;
        Waiter waiter = new Waiter(call, read, keys, forEver ? Waiter.NEVER : nowNs + timeoutNs);
        for (Name key : keys) {
            Watch watch = watches.computeIfAbsent(key, Watch::new);
            if (watch.waiters.isEmpty()) {
                // Another process may have appended since the read found nothing.
                signalled.add(watch);
            }
            watch.waiters.add(waiter);
        }
        byDeadline.add(waiter);
        call.client.waiter = waiter;
        call.client.waiting = true;
    }

    void remove(Client client) {
        Waiter waiter = client.waiter;
        if (waiter == null) {
            return;
        }
        client.waiter = null;
        byDeadline.remove(waiter);
        for (Name key : waiter.keys) {
            watches.computeIfPresent(key, (unused, watch) -> {
                watch.waiters.remove(waiter);
                return watch.waiters.isEmpty() ? null : watch;
            });
        }
    }

    /** Ends a wait with whatever {@code reply} writes or throws. */
    void end(Waiter waiter, Consumer<Call> reply) {
        waiter.call.out.beginReply();
        waiter.call.dispatcher.guard(waiter.call, reply);
        release(waiter);
    }

    void signal(Name key) {
        Watch watch = watches.get(key);
        if (watch != null) {
            signalled.add(watch);
        }
    }

    /** Once a key is free: serves the readers that were passed over while it was owned. */
    void servePutOff() {
        putOff.forEach(this::signal);
        putOff.clear();
        serveSignalled();
    }

    /** As {@link #signal}, for a release, which matters only to readers that claim. */
    void signalClaimers(Name key) {
        Watch watch = watches.get(key);
        if (watch != null && watch.review(true)) {
            signalled.add(watch);
        }
    }

    /** Serves a key's waiters now if another process has appended, so that a newcomer cannot jump the queue. */
    void serveIfChanged(Name key) {
        Watch watch = watches.get(key);
        if (watch != null && (watch.refresh() || signalled.contains(watch))) {
            signalled.add(watch);
            serveSignalled();
        }
    }

    void serveSignalled() {
        if (signalled.isEmpty() || repliedBytes >= REPLY_BYTES_PER_POLL) {
            return;
        }
        for (Watch watch : List.copyOf(signalled)) {
            watch.refresh();
            for (Waiter waiter : List.copyOf(watch.waiters)) {
                if (repliedBytes >= REPLY_BYTES_PER_POLL) {
                    // To the back, so that one busy key cannot starve the others.
                    signalled.remove(watch);
                    signalled.add(watch);
                    return;
                }
                retry(waiter);
            }
            // Only now, so that a failure leaves the rest to the next poll.
            signalled.remove(watch);
        }
    }

    void poll() {
        repliedBytes = 0;
        long nowNs = nowNs();
        boolean review = nowNs >= nextReviewNs;
        if (review) {
            nextReviewNs = nowNs + REVIEW_INTERVAL_NS;
        }
        boolean withClaims = review && ++reviews % REVIEWS_PER_CLAIM_CHECK == 0;
        for (Watch watch : watches.values()) {
            if (watch.refresh() || (review && watch.review(withClaims))) {
                signalled.add(watch);
            }
        }
        serveSignalled();
        // One whose entry is there, and only waits its turn, must not be told that there is none.
        byDeadline.stream()
                .takeWhile(waiter -> waiter.deadlineNs <= nowNs)
                .filter(waiter -> waiter.keys.stream().map(watches::get).noneMatch(signalled::contains))
                .toList()
                .forEach(waiter -> end(waiter, call -> call.out.nilArray()));
    }

    /** The watched streams whose writers wake sleepers. */
    Set<MappedStream> wakingStreams() {
        Set<MappedStream> waking = new HashSet<>();
        for (Watch watch : watches.values()) {
            MappedStream stream = watch.stream;
            try {
                if (stream != null && stream.settings().wakeSleepers()) {
                    waking.add(stream);
                }
            } catch (RuntimeException forTheNextPollToMeet) {
                // Until then it is polled.
            }
        }
        return waking;
    }

    /** How long polling can wait, if an append to any of {@code waking} starts a poll by itself. */
    long nsUntilPoll(Set<MappedStream> waking) {
        if (isEmpty() || waking.size() < watches.size() || !signalled.isEmpty()) {
            return 0;
        }
        boolean reviewed = byDeadline.stream().anyMatch(waiter -> waiter.read.claims())
                || watches.values().stream().anyMatch(watch -> watch.review(false));
        return Math.min(byDeadline.first().deadlineNs - nowNs(), reviewed ? REVIEW_INTERVAL_NS : QUIET_INTERVAL_NS);
    }

    private void retry(Waiter waiter) {
        Waits waits = waiter.call.dispatcher.waits;
        if (waits != null && waits.isAnyOwned(waiter.keys)) {
            putOff.addAll(waiter.keys);
            return;
        }
        ReplyWriter out = waiter.call.out;
        int mark = out.size();
        out.beginReply();
        waiter.call.dispatcher.guard(waiter.call, call -> waiter.read.tryAnswer());
        repliedBytes += out.size() - mark;
        if (out.size() > mark || waiter.call.client.unanswered != null) {
            release(waiter);
        }
    }

    private void release(Waiter waiter) {
        remove(waiter.call.client);
        waiter.call.client.resume();
    }

    private long nowNs() {
        return System.nanoTime() - originNs;
    }
}
