package dev.millrace.cli.internal.why;

import dev.millrace.Name;
import org.jspecify.annotations.Nullable;

/**
 * One diagnosis.
 *
 * @param advice what to do, leading up to the command if there is one
 * @param command a command line that helps, ready to paste; null if none does
 */
record Finding(
        Severity severity,
        Kind kind,
        Subject subject,
        String message,
        String advice,
        @Nullable String command) {
    /** Monitors match on these names. */
    enum Kind {
        DEAD_WRITER,
        DEAD_PRODUCER,
        UNDRAINED_LANES,
        BACKLOG_LIMIT,
        DEAD_CONSUMER,
        STUCK_CONSUMER,
        SLOW_CONSUMER,
        NO_CONSUMER,
        CONSUMER_ERROR,
        POISON_ENTRY,
        DEAD_LETTERS,
        IN_FLIGHT_LIMIT,
        TRIMMED_UNREAD,
        STORE_FILLING,
        TRIMMED_PENDING,
        CLOCK_STEP,
        RESERVE_LOW,
        WAITING_KEY,
        SCHEDULE_OVERDUE,
        DEAD_READER,
        READER_BEHIND,
        READER_OVERTAKEN,
        STAGE_ERROR,
        DEAD_NODE,
        NO_MAJORITY,
        MEMBER_SILENT,
        MEMBER_LAGS,
        SHARE_BEHIND,
        HELD_BACK,
        INDEX_BEHIND,
        ID_IN_FUTURE,
        INBOX_STUCK,
        ARCHIVE_BEHIND
    }

    /** What a finding is about, as far as it is known. */
    record Subject(
            @Nullable Name stream,
            @Nullable Name group,
            @Nullable Name consumer) {
        static final Subject STORE = new Subject(null, null, null);
    }
}
