package dev.millrace.internal.append;

import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.internal.log.StreamLog;
import org.jspecify.annotations.Nullable;

/** Keeps a writer within the stream's backlog limit. It looks at the groups only when its last allowance is used up. */
final class BacklogLimit {
    // A group that is created or rewound meanwhile is noticed within this many entries.
    private static final long LARGEST_ALLOWANCE = 1 << 16;

    private final Backlog backlog;
    private long limit;
    private long allowedUpTo = Long.MAX_VALUE;

    BacklogLimit(Inlet inlet) {
        backlog = inlet.newBacklog(true);
    }

    /** Zero means no limit. */
    void setLimit(long entries) {
        limit = entries;
        allowedUpTo = entries == 0 ? Long.MAX_VALUE : 0;
    }

    boolean admits(long ordinal) {
        if (ordinal > allowedUpTo) {
            allowedUpTo = ordinal - 1 + Math.min(limit - backlog.largest(ordinal - 1), LARGEST_ALLOWANCE);
        }
        return ordinal <= allowedUpTo;
    }

    long allowedUpTo() {
        return allowedUpTo;
    }

    @Nullable
    Name slowestGroup() {
        return backlog.slowestGroup();
    }

    MillraceException refusal(StreamLog log) {
        return refusal(log, backlog);
    }

    static MillraceException refusal(StreamLog log, Backlog backlog) {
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
