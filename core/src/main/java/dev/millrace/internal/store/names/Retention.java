package dev.millrace.internal.store.names;

import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.StreamSettings;
import dev.millrace.internal.durability.StreamParts;
import dev.millrace.internal.group.Groups;
import dev.millrace.internal.group.inspect.GroupReport;
import dev.millrace.internal.index.KeptEntries;
import dev.millrace.internal.log.LiveEntries;
import dev.millrace.internal.log.LogCursor;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.file.LogControl;
import dev.millrace.internal.log.file.LogEnd;
import dev.millrace.internal.log.file.Segment;
import dev.millrace.internal.log.trim.Removal;
import dev.millrace.internal.position.Position;
import dev.millrace.internal.position.Positions;
import dev.millrace.internal.settings.Settings;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/** The settings that decide how long a stream's entries are kept. */
public final class Retention {
    private Retention() {}

    public static boolean isOn(StreamSettings settings) {
        return settings.retainEntries() > 0
                || settings.retainBytes() > 0
                || !settings.retainAge().isZero();
    }

    /** Whether it is on, and has not stopped because keep-latest can keep no more. */
    public static boolean isWorking(StreamLog log) {
        return isOn(log.settings()) && !KeptEntries.isFull(log);
    }

    /** Returns {@code after}, unless one slip in it would discard the kept entries. */
    public static StreamSettings checkChange(StreamSettings before, StreamSettings after) {
        if (before.keepLatest().isPresent()
                && after.keepLatest().isPresent()
                && !before.keepLatest().equals(after.keepLatest())) {
            throw new IllegalArgumentException(
                    "The latest entries are kept by '%s'. Turn keepLatest off first, which discards those that have been trimmed."
                            .formatted(before.keepLatest().get()));
        }
        return after;
    }

    public static void checkSettings(StreamSettings settings) {
        if (settings.noDelete() && isOn(settings)) {
            throw new IllegalArgumentException(
                    "Retention trims entries, which noDelete forbids. Turn one of them off.");
        }
        if (settings.retainEntries() > 0
                && settings.maxBacklog() > settings.retainEntries()
                && !settings.keepUnacknowledged()) {
            throw new IllegalArgumentException(
                    ("Retention would trim unread entries at %d, before the backlog limit of %d could hold the writer back."
                                    + " Lower maxBacklog, raise retainEntries or set keepUnacknowledged.")
                            .formatted(settings.retainEntries(), settings.maxBacklog()));
        }
    }

    /** Throws if a stream that exists lacks a protection that its caller has asked for. */
    public static void requireProtections(Name stream, StreamSettings asked, Supplier<StreamSettings> stored) {
        List<String> missing = new ArrayList<>();
        if (asked.noDelete() && !stored.get().noDelete()) {
            missing.add("noDelete");
        }
        if (Settings.isSet(asked, "keepUnacknowledged")
                && asked.keepUnacknowledged()
                && !stored.get().keepUnacknowledged()) {
            missing.add("keepUnacknowledged");
        }
        if (asked.maxBacklog() > 0 && stored.get().maxBacklog() == 0) {
            missing.add("maxBacklog");
        }
        if (asked.keepLatest().isPresent()
                && !asked.keepLatest().equals(stored.get().keepLatest())) {
            missing.add("that keepLatest");
        }
        if (!missing.isEmpty()) {
            throw new IllegalStateException(
                    "Stream '%s' exists without %s, and keeps its own settings. Open it by its name alone, and change them with configure."
                            .formatted(stream, String.join(" and ", missing)));
        }
    }

    public static void requireDeletable(StreamLog log) {
        if (log.settings().noDelete()) {
            throw undeletable(log.description());
        }
    }

    public static MillraceException undeletable(String description) {
        return new MillraceException(
                MillraceException.Reason.NO_DELETE,
                "The %s is set to keep every entry. Turn noDelete off first.".formatted(description));
    }

    public static boolean isExpired(StreamLog log) {
        return isExpired(log, log.control().expiresAtMillis());
    }

    public static boolean isExpired(StreamLog log, long millis) {
        return millis == LogControl.EXPIRED
                || (millis != 0
                        && millis <= log.store().now()
                        && !log.settings().noDelete());
    }

    public static void enforce(StreamParts stream) {
        StreamLog log = stream.log();
        StreamSettings settings = log.settings();
        if (!isWorking(log)) {
            return;
        }
        long bound = boundOf(log);
        Removal.trimBelow(
                log,
                bound <= log.firstLive()
                        ? bound
                        : settings.keepUnacknowledged()
                                ? holdBack(stream.groups(), stream.positions(), bound)
                                : stream.positions().holdBack(bound, Position::isArchive));
    }

    /** Lowers an ordinal to the first that any group or named position needs. */
    static long holdBack(Groups groups, Positions positions, long ordinal) {
        long[] bound = {ordinal};
        groups.forEach(group -> bound[0] = Math.min(bound[0], GroupReport.firstUnacknowledged(group)));
        return positions.holdBack(bound[0]);
    }

    /** The ordinal below which the settings would trim, if no group held anything back. */
    public static long boundOf(StreamLog log) {
        StreamSettings settings = log.settings();
        LogEnd end = log.end();
        long bound = Math.max(boundByAge(log, settings.retainAge()), boundByBytes(log, end, settings.retainBytes()));
        return settings.retainEntries() == 0
                ? bound
                : Math.max(bound, LiveEntries.keepingNewest(log, settings.retainEntries(), end.lastOrdinal()));
    }

    private static long boundByAge(StreamLog log, Duration age) {
        long oldest = log.store().now() - age.toMillis();
        if (age.isZero() || oldest <= 0) {
            return 0;
        }
        try (LogCursor cursor = log.borrowCursor()) {
            cursor.seekId(oldest, 0);
            return cursor.ordinal();
        }
    }

    private static long boundByBytes(StreamLog log, LogEnd end, long bytes) {
        long bound = 0;
        for (long rank = log.firstSegment(); bytes > 0 && rank <= end.segment(); rank++) {
            Segment start = log.segments().startOf(rank);
            if (start != null) {
                bound = start.firstOrdinal();
                if (end.logBytes() - start.logBytesAt(start.recordsOffset()) <= bytes) {
                    break;
                }
            }
        }
        return bound;
    }
}
