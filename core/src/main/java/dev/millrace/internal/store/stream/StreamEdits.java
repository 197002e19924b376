package dev.millrace.internal.store.stream;

import dev.millrace.AppendOptions;
import dev.millrace.Deletion;
import dev.millrace.Fields;
import dev.millrace.MillraceException;
import dev.millrace.References;
import dev.millrace.StreamId;
import dev.millrace.StreamSettings;
import dev.millrace.Trim;
import dev.millrace.internal.append.request.AppendRequest;
import dev.millrace.internal.append.request.Appended;
import dev.millrace.internal.append.request.RecentKeys;
import dev.millrace.internal.files.Failures;
import dev.millrace.internal.group.Groups;
import dev.millrace.internal.index.KeptEntries;
import dev.millrace.internal.index.StreamIndex;
import dev.millrace.internal.log.LogCursor;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.file.StepWords;
import dev.millrace.internal.log.trim.GroupReferences;
import dev.millrace.internal.log.trim.Removal;
import dev.millrace.internal.log.trim.Trimmer;
import dev.millrace.internal.position.Positions;
import dev.millrace.internal.store.names.Directories;
import dev.millrace.internal.store.names.Retention;
import java.util.Optional;
import java.util.function.UnaryOperator;

/** The convenient level's changes to a stream, which combine the log, the groups and the settings. */
public final class StreamEdits {
    private StreamEdits() {}

    /** Empty only if the writer role is held elsewhere and the caller will not {@code wait}. */
    public static Optional<StreamId> append(OpenStream stream, Fields fields, AppendOptions options, boolean wait) {
        AppendRequest request = AppendRequest.of(fields, options);
        Trim trim = options.trim().orElse(null);
        if (trim != null) {
            Retention.requireDeletable(stream.log());
        }
        Appended appended = stream.engine().append(fields, request, wait);
        if (appended == null) {
            return Optional.empty();
        }
        if (trim != null && !appended.repeat()) {
            trimAfterAppend(stream, trim);
        }
        return Optional.of(appended.id());
    }

    public static void trimAfterAppend(OpenStream stream, Trim trim) {
        try {
            trim(stream, trim);
        } catch (MillraceException e) {
            // The entry is in, so an exception would mislead the caller. The next trim makes up for this one.
            if (!stream.log().isDeleted()) {
                stream.log().store().options().errorHandler().onError(e);
            }
        }
    }

    public static long trim(OpenStream stream, Trim trim) {
        Retention.requireDeletable(stream.log());
        return Trimmer.trim(stream.log(), trim, () -> referencesOf(stream), stream.engine()::remove);
    }

    /** What the groups hold, and what a named reader or stage still needs. */
    private static GroupReferences referencesOf(OpenStream stream) {
        GroupReferences groups = stream.engine().references();
        long needed = stream.positions().holdBack(Long.MAX_VALUE, position -> !position.isArchive());
        StreamId lastUnneeded =
                needed == Long.MAX_VALUE ? StreamId.MAX : stream.log().idBefore(needed);
        return new GroupReferences() {
            @Override
            public boolean isReferenced(StreamId id) {
                return id.compareTo(lastUnneeded) > 0 || groups.isReferenced(id);
            }

            @Override
            public void drop(StreamId id) {
                groups.drop(id);
            }
        };
    }

    public static Deletion delete(OpenStream stream, StreamId id, References references) {
        stream.engine().beforeDeleting(id, references);
        Retention.requireDeletable(stream.log());
        if (references == References.ACKED && referencesOf(stream).isReferenced(id)) {
            return Deletion.REFERENCED;
        }
        long live;
        // Handed back before the removal, which would otherwise have to make a cursor.
        try (LogCursor cursor = stream.log().borrowCursor()) {
            live = cursor.loadStored(id) && cursor.isLive() ? cursor.ordinal() : 0;
        }
        long ordinal = live != 0 ? live : stream.index().keptOrdinalOf(id);
        // The removal drops those of a live entry.
        if (references == References.DELETE && live == 0) {
            stream.engine().references().drop(id);
        }
        if (ordinal == 0) {
            return Deletion.ABSENT;
        }
        if (stream.engine().remove(new Removal(0, new long[] {ordinal}, true, references)) > 0) {
            return Deletion.DELETED;
        }
        try (LogCursor cursor = stream.log().borrowCursor()) {
            // A cluster spares what another machine needs.
            return cursor.loadLive(ordinal) ? Deletion.REFERENCED : Deletion.ABSENT;
        }
    }

    /** Carries a removal out in this store's files, and returns how many entries were live or kept. */
    public static long apply(Removal removal, StreamIndex index, Positions positions, Groups groups) {
        if (removal.holes().length > 0) {
            positions.forEach(position -> position.beforeDeleting(removal.holes()));
        }
        long live = removal.applyTo(index.log(), groups::references);
        long kept = 0;
        // Afterwards, since a trim can overtake a delete.
        for (long hole : removal.holes()) {
            kept += removal.byId() && index.deleteKept(hole) ? 1 : 0;
        }
        return Math.max(live, kept);
    }

    public static void saveExpiry(StreamLog log, StoreParts store, long millis) {
        if (millis != 0) {

            store.directories().watch(log.serial());
        }
        if (!log.control().trySetExpiry(millis)) {
            throw Failures.deleted(log.description());
        }
        new StepWords(log.control()).raiseEdited(log.store().journal().stamp());
    }

    public static StreamSettings saveSettings(StreamLog log, StoreParts store, UnaryOperator<StreamSettings> change) {
        StreamSettings result = log.settingsLock().call(() -> {
            StreamSettings before = log.settings();
            StreamSettings after = change.apply(before);
            Retention.checkSettings(after);

            if (Directories.needsWatching(after)) {
                store.directories().watch(log.serial());
            }
            if (RecentKeys.areForgottenBy(before, after)) {
                log.control().write(log.control().idMarks().withKeysForgottenUpTo(log.lastOrdinal()));
            }
            if (after.noDelete() || before.noDelete()) {
                saveExpiry(log, store, 0);
            }
            if (after.keepLatest().isPresent() && !after.keepLatest().equals(before.keepLatest())) {
                KeptEntries.start(log);
            }
            store.catalogue().flushNames();
            log.control().write(after);
            log.store().flusher().flush(log.control().region());
            return after;
        });
        log.upkeep().requestTidying();
        log.wakeSleepers();
        return result;
    }
}
