package dev.millrace.internal.position;

import dev.millrace.Name;
import dev.millrace.ReaderInfo;
import dev.millrace.internal.context.StoreContext;
import dev.millrace.internal.files.DamageLog;
import dev.millrace.internal.files.FileHeader;
import dev.millrace.internal.files.FileSpan;
import dev.millrace.internal.files.Notes;
import dev.millrace.internal.locks.Role;
import dev.millrace.internal.log.LogCursor;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.offheap.Disk;
import dev.millrace.internal.offheap.MappedRegion;
import dev.millrace.internal.offheap.RefCounted;
import dev.millrace.internal.threads.Words;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.stream.IntStream;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/**
 * How far a named reader or a stage has read: the file {@code r<serial>/position}. Its header's fact is the serial.
 *
 * <pre>
 *  64  output        the identity of a stage's journal, or of its output if it has none; 0 for a reader
 *  72  end           for an archive whose stream was renamed, the first ordinal appended after that; otherwise 0
 *  80  safe          the first ordinal whose outputs might not survive a power loss
 *  88  kept          the first ordinal after the stage's snapshot; 0 if it has no state to rebuild
 *  96  recovered     the lowest end at which recovery has found the stream since the stage last resumed; 0 for none
 * 104  flushed       the fingerprint of these words and the next at the last flush
 * 112  deleted unread   the highest ordinal that was deleted before a stage had handled it, since it was last moved
 * 120  deleted handled  the highest that was deleted afterwards, which no replay can cross
 * 128  next          the first ordinal that has not been handled
 * 136  history       its start, the first replayable, and the first skip: see {@link History}
 * 192  holder of the role
 * 512  see {@link OpenRun}
 * 1000 see {@link TimerMark}
 * 1024 the later skips, up to one that starts at 0
 * </pre>
 *
 * <p>Owner: the holder of the role. A standby sets kept too, and whoever deletes raises 112 and 120.
 *
 * <p>Crash: a stage's true position is in its output. It raises next before it publishes, so that is never beyond next, unless the
 * input has gone back or this page was lost. In that case recovery has run.
 */
public final class Position extends RefCounted {
    public static final String PREFIX = "r";
    public static final String FILE_NAME = "position";

    private static final String ERASED = "erased";
    // It shares a record of the catalogue with the name of its stream.
    private static final int LONGEST_ARCHIVE_NAME = 1 << 14;

    private static final int OUTPUT_OFFSET = 64;

    private static final int END_OFFSET = 72;
    private static final int SAFE_OFFSET = 80;
    private static final int KEPT_OFFSET = 88;
    private static final int RECOVERED_OFFSET = 96;
    private static final int FLUSHED_OFFSET = 104;
    private static final int DELETED_UNREAD_OFFSET = 112;
    private static final int DELETED_HANDLED_OFFSET = 120;
    private static final int NEXT_OFFSET = 128;
    private static final int HISTORY_OFFSET = 136;
    private static final int HOLDER_OFFSET = 192;
    private static final int LATER_SKIPS_OFFSET = 1024;
    private static final int SKIP_BYTES = 16;

    private final StreamLog log;
    private final long serial;
    private volatile Name name;
    private final boolean archive;
    private final MappedRegion region;
    private final UnsafeBuffer words;
    private final Role role;
    private final OpenRun openRun;

    Position(StreamLog log, long serial, Name name, MappedRegion region) {
        this.log = log;
        this.serial = serial;
        this.name = name;
        this.archive = isArchive(name);
        this.region = region;
        this.words = region.buffer();
        this.openRun = new OpenRun(words);
        this.role = log.store().role(serial, 0, words, HOLDER_OFFSET, this::description);
    }

    public static Path directoryOf(Path stream, long serial) {
        return stream.resolve(PREFIX + serial);
    }

    public static Path fileOf(Path stream, long serial) {
        return directoryOf(stream, serial).resolve(FILE_NAME);
    }

    /** {@code output} is 0 for a reader. */
    public static void create(StreamLog log, long serial, Name name, long output, long next) {
        StoreContext store = log.store();
        Path directory = directoryOf(log.directory(), serial);
        UnsafeBuffer head = FileHeader.POSITION.newHead(HOLDER_OFFSET, MappedRegion.PAGE_BYTES, serial);
        head.putLong(OUTPUT_OFFSET, output);
        IntStream.of(SAFE_OFFSET, NEXT_OFFSET, HISTORY_OFFSET, HISTORY_OFFSET + Long.BYTES)
                .forEach(offset -> head.putLong(offset, next));
        store.disk().deleteTree(directory);
        store.disk().createDirectory(directory);
        store.disk().create(directory.resolve(FILE_NAME), head.byteArray(), MappedRegion.PAGE_BYTES);
        if (isArchive(name) && log.control().deletions().highestTombstone() >= next) {
            store.disk()
                    .createFlushed(
                            directory.resolve(ERASED), deletedFrom(log, next).toByteArray());
        }
        List.of(directory.resolve(FILE_NAME), directory, log.directory()).forEach(store.flusher()::flush);
    }

    private static BitSet deletedFrom(StreamLog log, long first) {
        BitSet deleted = new BitSet();
        long places = Math.min(log.control().deletions().highestTombstone() + 1 - first, Integer.MAX_VALUE);
        try (LogCursor cursor = log.borrowCursor()) {
            for (int place = 0; place < places; place++) {
                deleted.set(place, !cursor.loadLive(first + place));
            }
        }
        return deleted;
    }

    /** The entries that had been deleted before an archive's position was made, counted from where it started. They stay out of the archive. */
    public BitSet erased() {
        byte[] bits =
                log.store().disk().read(directoryOf(log.directory(), serial).resolve(ERASED), 0, Integer.MAX_VALUE);
        return bits == null ? new BitSet() : BitSet.valueOf(bits);
    }

    public static boolean isArchive(Name name) {
        return name.toString().startsWith(ReaderInfo.ARCHIVE_PREFIX) && name.toBytes().length <= LONGEST_ARCHIVE_NAME;
    }

    /** For verifying. Null if the file is damaged. */
    public static @Nullable Long nextOf(Disk disk, Path stream, long serial, DamageLog damage) {
        try (MappedRegion file = damage.map(FileHeader.POSITION, disk, fileOf(stream, serial), serial)) {
            return file == null ? null : file.buffer().getLongVolatile(NEXT_OFFSET);
        }
    }

    public long serial() {
        return serial;
    }

    public Name name() {
        return name;
    }

    void rename(Name present) {
        name = present;
    }

    public Role role() {
        return role;
    }

    public String description() {
        return "%s '%s' of %s".formatted(isStage() ? "stage" : "reader", name, log.description());
    }

    /** One that keeps its entries' bytes whatever removes them, and is no part of the backlog. */
    public boolean isArchive() {
        return archive;
    }

    private static Notes errorsOf(Disk disk, Path stream, long serial) {
        return new Notes(disk, directoryOf(stream, serial), Notes.Kind.ERROR);
    }

    public @Nullable String lastError() {
        return errorsOf(log.store().disk(), log.directory(), serial).readText(0);
    }

    public void setLastError(@Nullable String error) {
        setLastError(log.store().disk(), log.directory(), serial, error);
    }

    public static void setLastError(Disk disk, Path stream, long serial, @Nullable String error) {
        if (error == null || error.isEmpty()) {
            errorsOf(disk, stream, serial).deletePage(0);
        } else {
            errorsOf(disk, stream, serial).write(0, error);
        }
    }

    /** The first ordinal that an archive has no use for. */
    public long end() {
        long end = words.getLongVolatile(END_OFFSET);
        return end == 0 ? Long.MAX_VALUE : end;
    }

    /** Only the first call counts. */
    public void endAt(long ordinal) {
        if (words.compareAndSetLong(END_OFFSET, 0, ordinal)) {
            flush();
        }
    }

    public boolean isStage() {
        return output() != 0;
    }

    public long output() {
        return words.getLongVolatile(OUTPUT_OFFSET);
    }

    public History history() {
        List<History.Skip> skips = new ArrayList<>();
        for (int i = 0; i < History.MOST_SKIPS && words.getLongVolatile(skipOffset(i)) != 0; i++) {
            skips.add(new History.Skip(
                    words.getLongVolatile(skipOffset(i)), words.getLongVolatile(skipOffset(i) + Long.BYTES)));
        }
        skips.removeIf(skip -> skip.from() >= skip.to());
        return new History(
                words.getLongVolatile(HISTORY_OFFSET), words.getLongVolatile(HISTORY_OFFSET + Long.BYTES), skips);
    }

    public void setHistory(History history) {
        words.putLongVolatile(HISTORY_OFFSET, history.start());
        words.putLongVolatile(HISTORY_OFFSET + Long.BYTES, history.replayable());
        for (int i = 0; i < History.MOST_SKIPS; i++) {
            History.Skip skip = i < history.skips().size() ? history.skips().get(i) : new History.Skip(0, 0);
            words.putLong(skipOffset(i) + Long.BYTES, skip.to());
            words.putLong(skipOffset(i), skip.from());
        }
    }

    private static int skipOffset(int index) {
        return index == 0 ? HISTORY_OFFSET + SKIP_BYTES : LATER_SKIPS_OFFSET + (index - 1) * SKIP_BYTES;
    }

    public TimerMark timerMark() {
        return new TimerMark(words);
    }

    public OpenRun openRun() {
        return openRun;
    }

    public long next() {
        // Acquire: pairs with the release in setNext.
        return words.getLongAcquire(NEXT_OFFSET);
    }

    public void setNext(long ordinal) {
        // Release: pairs with the acquire in next. The entry has been read before a trim can see this.
        words.putLongRelease(NEXT_OFFSET, ordinal);
    }

    public void setSafe(long ordinal) {
        words.putLongVolatile(SAFE_OFFSET, ordinal);
    }

    /** Has retention keep the entries from here on, if it does not already. */
    public void holdFrom(long ordinal) {
        Words.lower(words, SAFE_OFFSET, ordinal);
    }

    public long kept() {
        return words.getLongVolatile(KEPT_OFFSET);
    }

    public void setKept(long ordinal) {
        words.putLongVolatile(KEPT_OFFSET, ordinal);
    }

    /** Before a stage's inputs are deleted. It can then tell them from the holes that were there when it began. */
    public void beforeDeleting(long[] ordinals) {
        boolean needed = false;
        for (long ordinal : ordinals) {
            if (isStage() && ordinal >= words.getLongVolatile(HISTORY_OFFSET)) {
                Words.raise(words, ordinal < next() ? DELETED_HANDLED_OFFSET : DELETED_UNREAD_OFFSET, ordinal);
                needed |= ordinal >= firstNeeded();
            }
        }
        if (needed) {
            flush();
        }
    }

    public long highestDeletedHandled() {
        return words.getLongVolatile(DELETED_HANDLED_OFFSET);
    }

    /** A stage that meets a hole up to here has lost an input. */
    public long highestDeleted() {
        return Math.max(words.getLongVolatile(DELETED_UNREAD_OFFSET), highestDeletedHandled());
    }

    /** Once a move has accepted the holes up to this ordinal. */
    public void acceptDeleted(long ordinal) {
        if (highestDeleted() <= ordinal) {
            words.putLongVolatile(DELETED_UNREAD_OFFSET, 0);
            words.putLongVolatile(DELETED_HANDLED_OFFSET, 0);
        }
    }

    /** The first ordinal that retention must keep. */
    public long firstNeeded() {
        long kept = kept();
        return isStage() ? Math.min(words.getLongVolatile(SAFE_OFFSET), kept == 0 ? Long.MAX_VALUE : kept) : next();
    }

    /** Entries from this ordinal on need not be those that a stage has handled. {@link Long#MAX_VALUE} if none has been lost. */
    public long lostFrom() {
        long recovered = words.getLongVolatile(RECOVERED_OFFSET);
        return recovered == 0 ? Long.MAX_VALUE : recovered;
    }

    /** A stage can have handled the entries below this ordinal as they now are. */
    public long vouchedBelow() {
        return lostFrom() == Long.MAX_VALUE ? next() : lostFrom();
    }

    /** For a stage that has found its position sound. */
    public void resumeAt(long next) {
        setNext(next);
        if (words.getLongVolatile(RECOVERED_OFFSET) != 0) {
            words.putLongVolatile(RECOVERED_OFFSET, 0);
            flush();
        }
    }

    /** Makes it a reader's, or the stage's with this output, at another place. {@code from} is 0 unless the stage has been there. */
    public void move(long output, long from, long next) {
        setHistory(output == output() && from > 0 ? history().afterMove(from, next) : History.from(next));
        words.putLongVolatile(OUTPUT_OFFSET, output);
        setSafe(next);
        setKept(Math.min(kept(), next));
        words.putLongVolatile(DELETED_UNREAD_OFFSET, 0);
        Words.lower(words, DELETED_HANDLED_OFFSET, next - 1);
        resumeAt(next);
        flush();
    }

    /** Makes it that of a stage whose journal has this identity, and which starts at this ordinal. */
    public void joinJournal(long identity, long start) {
        setHistory(History.from(start));
        setSafe(start);
        setKept(0);
        words.putLongVolatile(OUTPUT_OFFSET, identity);
        flush();
    }

    /** After a reboot, or in a copy. Other entries may come to have the ordinals from {@code end} on. */
    public void recover(long end) {
        long earlier = words.getLongVolatile(RECOVERED_OFFSET);
        words.putLongVolatile(RECOVERED_OFFSET, earlier == 0 ? end : Math.min(earlier, end));
        setNext(Math.min(next(), end));
        if (archive && history().start() > end) {
            setHistory(History.from(end));
        }
        flush();
    }

    public boolean hasChanged() {
        return words.getLongVolatile(FLUSHED_OFFSET) != fingerprint();
    }

    private long fingerprint() {
        return openRun.fingerprint(Words.mix(Words.mix(1, next()), firstNeeded()));
    }

    /** It writes the page whether or not the kernel takes that for clean, as it does after a failure. */
    public void flush() {
        long fingerprint = fingerprint();
        log.store().flusher().rewrite(region);
        words.putLongVolatile(FLUSHED_OFFSET, fingerprint);
    }

    public FileSpan sealedSpan() {
        log.store().flusher().flush(region);
        return new FileSpan(region.path(), FileHeader.BYTES, HOLDER_OFFSET);
    }

    @Override
    protected void free() {
        region.close();
    }
}
