package dev.millrace.gateway.internal.dispatch;

import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.StreamStore;
import dev.millrace.gateway.internal.request.Refusal;
import dev.millrace.gateway.internal.request.Request;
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
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The blocked readers, longest waiter first on each key. This gateway's own commands signal the keys that they change.
 * Other processes cannot, so {@link #poll} compares each watched stream's last ordinal with the one seen before.
 */
public final class Waiters {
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
    private final Holds holds;
    private final Outcomes outcomes;
    private final BooleanSupplier isCutOff;
    private final long originNs = System.nanoTime();
    private final Map<Name, Watch> watches = new HashMap<>();
    private final NavigableSet<Waiter> byDeadline = new TreeSet<>(Waiter.BY_DEADLINE);
    private final Map<Client, Waiter> byClient = new HashMap<>();
    private final Set<Watch> signalled = new LinkedHashSet<>();
    private final Set<Name> putOff = new HashSet<>();
    private long nextReviewNs;
    private long nextClusterCheckNs;
    private long reviews;
    private long repliedBytes;

    Waiters(StreamStore store, Holds holds, Outcomes outcomes, BooleanSupplier isCutOff) {
        this.store = store;
        this.holds = holds;
        this.outcomes = outcomes;
        this.isCutOff = isCutOff;
    }

    public boolean isEmpty() {
        return byDeadline.isEmpty();
    }

    public Collection<Waiter> all() {
        return byDeadline;
    }

    public int keyCount() {
        return watches.size();
    }

    /** Blocks the client until {@code read} answers or the time is up; a time-out of 0 never is. */
    public void block(Client client, Request request, BlockingRead read, Set<Name> keys, long timeoutMillis) {
        long nowNs = nowNs();
        long timeoutNs = TimeUnit.MILLISECONDS.toNanos(timeoutMillis);
        boolean forEver = timeoutMillis == 0 || timeoutNs >= Waiter.NEVER - nowNs;
        Waiter waiter = new Waiter(client, request, read, keys, forEver ? Waiter.NEVER : nowNs + timeoutNs);
        for (Name key : keys) {
            Watch watch = watches.computeIfAbsent(key, Watch::new);
            if (watch.waiters.isEmpty()) {
                // Another process may have appended since the read found nothing.
                signalled.add(watch);
            }
            watch.waiters.add(waiter);
        }
        byDeadline.add(waiter);
        byClient.put(client, waiter);
        client.blocked = true;
        client.waiting = true;
    }

    public @Nullable Waiter of(Client client) {
        return byClient.get(client);
    }

    /** Ends its wait, if it has one, with no reply. */
    public void remove(Client client) {
        Waiter waiter = byClient.remove(client);
        if (waiter == null) {
            return;
        }
        client.blocked = false;
        client.waiting = false;
        byDeadline.remove(waiter);
        for (Name key : waiter.keys) {
            watches.computeIfPresent(key, (unused, watch) -> {
                watch.waiters.remove(waiter);
                return watch.waiters.isEmpty() ? null : watch;
            });
        }
    }

    /** Ends a wait with that error, or else as a time-out does. */
    public void end(Waiter waiter, @Nullable Refusal error) {
        waiter.client.out().beginReply();
        outcomes.guard(waiter.client, waiter.request.command(), () -> {
            if (error != null) {
                throw error;
            }
            waiter.client.out().nilArray();
        });
        release(waiter);
    }

    public void signal(Name key) {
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
    public void signalClaimers(Name key) {
        Watch watch = watches.get(key);
        if (watch != null && watch.review(true)) {
            signalled.add(watch);
        }
    }

    /** Serves a key's waiters now if another process has appended, so that a newcomer cannot jump the queue. */
    public void serveIfChanged(Name key) {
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

    public void poll() {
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
        boolean asks = nowNs >= nextClusterCheckNs;
        nextClusterCheckNs = asks ? nowNs + QUIET_INTERVAL_NS : nextClusterCheckNs;
        boolean endsAll = asks && isCutOff.getAsBoolean();
        // One whose entry is there, and only waits its turn, must not be told that there is none.
        byDeadline.stream()
                .takeWhile(waiter -> endsAll || waiter.deadlineNs <= nowNs)
                .filter(waiter -> waiter.keys.stream().map(watches::get).noneMatch(signalled::contains))
                .toList()
                .forEach(waiter -> end(waiter, endsAll ? Refusal.cutOff() : null));
    }

    /** The watched streams whose writers wake sleepers. */
    public Set<MappedStream> wakingStreams() {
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
    public long nsUntilPoll(Set<MappedStream> waking) {
        if (isEmpty() || waking.size() < watches.size() || !signalled.isEmpty()) {
            return 0;
        }
        boolean reviewed = byDeadline.stream().anyMatch(waiter -> waiter.read.claims())
                || watches.values().stream().anyMatch(watch -> watch.review(false));
        return Math.min(byDeadline.first().deadlineNs - nowNs(), reviewed ? REVIEW_INTERVAL_NS : QUIET_INTERVAL_NS);
    }

    private void retry(Waiter waiter) {
        if (holds.isAnyOwned(waiter.keys)) {
            putOff.addAll(waiter.keys);
            return;
        }
        ReplyWriter out = waiter.client.out();
        int mark = out.size();
        out.beginReply();
        outcomes.guard(waiter.client, waiter.request.command(), waiter.read::tryAnswer);
        repliedBytes += out.size() - mark;
        if (out.size() > mark || waiter.client.unanswered != null) {
            release(waiter);
        }
    }

    private void release(Waiter waiter) {
        remove(waiter.client);
        waiter.client.resume();
    }

    private long nowNs() {
        return System.nanoTime() - originNs;
    }
}
