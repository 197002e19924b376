package dev.millrace.internal.append;

import dev.millrace.Holdback;
import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.internal.files.Failures;
import dev.millrace.internal.log.StreamLog;
import org.jspecify.annotations.Nullable;

/** Keeps a writer within the stream's backlog limit, and its bound on what is held back. It looks at the groups only when its last allowance is used up. */
final class BacklogLimit {
    // A group that is created or rewound meanwhile is noticed within this many entries.
    private static final long LARGEST_ALLOWANCE = 1 << 16;

    private final Backlog backlog;
    private final StreamLog log;
    private @Nullable Holdback held;
    private long limit;
    private boolean waived;
    private long allowedUpTo = Long.MAX_VALUE;

    BacklogLimit(Inlet inlet) {
        backlog = inlet.newBacklog(true);
        log = inlet.log();
        // Now, and not in the first append.
        checkHoldback();
    }

    /** Zero means no limit. */
    void setLimit(long entries) {
        limit = entries;
        allowedUpTo = 0;
    }

    /** A writer asks this at least once in each node, so it sees each new segment. */
    boolean admits(long ordinal) {
        if (ordinal > allowedUpTo) {
            checkHoldback();
            allowedUpTo = held != null
                    ? 0
                    : limit == 0
                            ? Long.MAX_VALUE
                            : ordinal - 1 + Math.min(limit - backlog.largest(ordinal - 1), LARGEST_ALLOWANCE);
        } else if (isCheckDue()) {
            // This entry may have been promised room.
            allowedUpTo = ordinal;
        }
        return ordinal <= allowedUpTo || waived;
    }

    /** For a step of a transaction, whose backlog was looked at before it began. */
    void setWaived(boolean isWaived) {
        waived = isWaived;
    }

    long allowedUpTo() {
        if (isCheckDue()) {
            allowedUpTo = 0;
        }
        return allowedUpTo;
    }

    private void checkHoldback() {
        if (isCheckDue()) {
            // For a stream that can hold nothing back. The answer replaces it otherwise.
            log.setUncheckedBelow(log.tailSegment() + 1);
            held = log.upkeep().pastBound();
        } else {
            held = null;
        }
    }

    private boolean isCheckDue() {
        return log.tailSegment() >= log.uncheckedBelow();
    }

    @Nullable
    Name slowestGroup() {
        return held != null ? held.holder() : backlog.slowestGroup();
    }

    MillraceException refusal(StreamLog log) {
        return refusal(log, backlog);
    }

    static MillraceException refusal(StreamLog log, Backlog backlog) {
        Holdback held = log.upkeep().pastBound();
        if (held != null) {
            return Failures.heldBack(held, log.description());
        }

        Name group = backlog.slowestGroup();
        return new MillraceException(
                MillraceException.Reason.BACK_PRESSURED,
                "%s has left %d entries of %s unacknowledged, which is the limit. Let it catch up, or raise maxBacklog."
                        .formatted(
                                group == null
                                        ? "A group"
                                        : (backlog.isSlowestAGroup() ? "Group '" : "Reader '") + group + "'",
                                log.settings().maxBacklog(),
                                log.description()));
    }
}
