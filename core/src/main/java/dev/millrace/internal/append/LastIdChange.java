package dev.millrace.internal.append;

import dev.millrace.MillraceException;
import dev.millrace.MillraceException.Reason;
import dev.millrace.StreamId;
import dev.millrace.internal.log.LiveEntries;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.file.IdMarks;
import dev.millrace.internal.log.file.LogEnd;
import dev.millrace.internal.log.trim.Deleter;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** XSETID. */
public final class LastIdChange {
    private LastIdChange() {}

    public static void apply(
            StreamLog log,
            LogWriter writer,
            boolean isBeingRead,
            StreamId id,
            @Nullable Long entriesAdded,
            @Nullable StreamId maxDeletedId) {
        writer.drainOnlyWhenAsked();
        long last = check(log, isBeingRead, id, entriesAdded, maxDeletedId);
        log.settingsLock().run(() -> writer.continueFrom(id, () -> save(log, last, id, entriesAdded, maxDeletedId)));
    }

    /** Returns the last ordinal. */
    public static long check(
            StreamLog log,
            boolean isBeingRead,
            StreamId id,
            @Nullable Long entriesAdded,
            @Nullable StreamId maxDeletedId) {
        StreamId deleted = IdMarks.max(Deleter.maxDeletedId(log), maxDeletedId == null ? StreamId.MIN : maxDeletedId);
        if (id.compareTo(deleted) < 0) {
            throw new MillraceException(
                    Reason.BELOW_MAX_DELETED,
                    "%s is below the highest deleted ID. Give %s or above.".formatted(id, deleted));
        }
        LogEnd end = log.end();
        long length = LiveEntries.count(log, 0, end.lastOrdinal());
        if (id.compareTo(end.lastId()) < 0 && (length > 0 || isBeingRead)) {
            throw new MillraceException(
                    Reason.ID_TOO_SMALL,
                    "%s is below %s, the last ID appended. Only an empty stream without groups or named readers, outside a cluster, can go back."
                            .formatted(id, end.lastId()));
        }
        if (entriesAdded != null && entriesAdded < length) {
            throw new MillraceException(
                    Reason.BELOW_LENGTH,
                    "%d entries added is below the stream's length. Give %d or more.".formatted(entriesAdded, length));
        }
        return end.lastOrdinal();
    }

    /** Needs the settings lock. */
    public static void save(
            StreamLog log,
            long lastOrdinal,
            StreamId id,
            @Nullable Long entriesAdded,
            @Nullable StreamId maxDeletedId) {
        IdMarks marks = log.control().idMarks();
        boolean setsDeleted = maxDeletedId != null && !maxDeletedId.equals(StreamId.MIN);
        long highestDeleted = log.control().deletions().highestDeleted();
        log.control()
                .write(new IdMarks(
                        id,
                        entriesAdded == null ? marks.addedOffset() : entriesAdded - lastOrdinal,
                        setsDeleted ? Objects.requireNonNull(maxDeletedId) : Deleter.maxDeletedId(log),
                        marks.keysForgottenUpTo(),
                        marks.lastTrimmed()));
        log.control().deletions().forgetHighestDeleted(highestDeleted);
    }
}
