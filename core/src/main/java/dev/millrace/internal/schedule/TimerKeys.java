package dev.millrace.internal.schedule;

import dev.millrace.AppendOptions;
import dev.millrace.Fields;
import dev.millrace.StreamId;
import dev.millrace.StreamSettings;
import dev.millrace.internal.append.request.AppendRequest;
import dev.millrace.internal.append.request.RecentKeys;
import dev.millrace.internal.log.StreamLog;
import org.jspecify.annotations.Nullable;

/**
 * The idempotency keys of a queue's recent entries, which each process works out from their labels. Thread-safe.
 *
 * <p>Ordering: an adder looks here after it has found the free slot, and before its CAS of that slot. So if the CAS succeeds,
 * it has seen the key of every earlier entry.
 */
public final class TimerKeys {
    private final StreamLog log;
    private final RecentKeys recent = new RecentKeys();
    private long seenTicket;

    TimerKeys(StreamLog log) {
        this.log = log;
    }

    public static AppendRequest.@Nullable Key keyOf(Fields fields, AppendOptions options) {
        if (options.id().isPresent()
                || options.idMillis().isPresent()
                || options.trim().isPresent()) {
            throw new IllegalArgumentException(
                    "A scheduled entry takes no ID and no trim. Give only an idempotency key.");
        }
        return AppendRequest.of(fields, options).key();
    }

    /** The ticket that this key was given, or 0 if it is not remembered. */
    public static long find(RecentKeys keys, AppendRequest.Key key, StreamSettings settings, long nowMillis) {
        StreamId use = keys.find(key, RecentKeys.expiry(settings, nowMillis));
        return use == null ? 0 : use.sequence();
    }

    /** A ticket stands in for an ID, under the time at which it was given. */
    public static void remember(RecentKeys keys, AppendRequest.Key key, StreamSettings settings, long ticket) {
        StreamId use = new StreamId(Tickets.millisOf(ticket), ticket);
        keys.remember(key, new RecentKeys.Use(0, use), settings.idempotenceKeys());
    }

    /** The ticket that was given for this label's key; 0 if it has no key, or one that is not remembered. */
    long find(Pages pages, Label label) {
        AppendRequest.Key key = label.key();
        return key == null ? 0 : find(pages, key);
    }

    private synchronized long find(Pages pages, AppendRequest.Key key) {
        StreamSettings settings = log.settings();
        long now = log.store().now();
        long expired = Tickets.after(0, now - settings.idempotenceWindow().toMillis()) - 1;
        for (long at = pages.firstAbove(Math.max(seenTicket, expired)); at != Pages.NONE; at = pages.next(at)) {
            AppendRequest.Key used = pages.label(at).key();
            seenTicket = pages.ticket(at);
            if (used != null) {
                remember(recent, used, settings, seenTicket);
            }
        }
        return find(recent, key, settings, now);
    }
}
