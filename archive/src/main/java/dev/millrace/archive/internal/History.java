package dev.millrace.archive.internal;

import dev.millrace.DamagedStoreException;
import dev.millrace.EntryHandler;
import dev.millrace.EntryView;
import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.StreamReader;
import dev.millrace.internal.files.Failures;
import dev.millrace.internal.store.stream.KeptReader;
import dev.millrace.internal.store.stream.Succession;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;

/**
 * Reads a name's chapters in turn and then, if it has a store, the streams of that name there. When what it needs has gone from the store, it goes
 * back to the archive, which by then has it. An ID that is sought applies to each stream.
 */
public final class History implements StreamReader {
    private static final long LOOK_AGAIN_NS = TimeUnit.MILLISECONDS.toNanos(100);

    private final Path root;
    private final Name name;
    private final @Nullable Succession store;
    private final ArchiveReader archive = new ArchiveReader();
    private final Deque<KeptReader> stored = new ArrayDeque<>();
    // By a stream's identity, the last ID that was passed in its latest chapter, and in the store.
    private final Map<Long, StreamId> passedInArchive = new HashMap<>();
    private final Map<Long, StreamId> passedInStore = new HashMap<>();
    private final Set<Path> toldOf = new HashSet<>();
    private List<Chapter> chapters = List.of();
    private @Nullable Chapter chapter;
    private StreamId sought = StreamId.MIN;
    private long firstWanted;
    private long lastAtSeek;
    private boolean wantsEarlier;
    private boolean followsEntries;
    private boolean isLeaving;
    private boolean isInStore;
    private long namesVersion;
    private long lookAtNs;
    private boolean closed;

    public History(Path root, Name name, @Nullable Succession store) {
        this.root = root;
        this.name = name;
        this.store = store;
        seekAfter(StreamId.MIN);
    }

    @Override
    public int poll(EntryHandler handler, int limit) {
        int count = 0;
        for (; count < limit && peek(handler); count++) {
            if (isInStore) {
                stored.getFirst().advance();
            } else {
                archive.advance();
            }
        }
        return count;
    }

    @Override
    public boolean peek(EntryHandler handler) {
        EntryView entry = load(handler);
        if (entry != null) {
            handler.onEntry(entry);
        }
        return entry != null;
    }

    private @Nullable EntryView load(EntryHandler handler) {
        requireOpen();
        while (true) {
            if (!isInStore) {
                if (chapter != null && !isLeaving && archive.load(handler)) {
                    return archive.view();
                } else if (!enterNextChapter() && !enterStore()) {
                    return null;
                }
            } else if (!stored.isEmpty() && !isLeaving && loadStored(handler)) {
                return stored.getFirst().view();
            } else if (isInStore && stored.size() > 1) {
                leaveStored();
            } else if (isInStore && store != null && store.version() != namesVersion) {
                goBack();
            } else if (isInStore) {
                return null;
            }
        }
    }

    /** It may go back to the archive instead. */
    private boolean loadStored(EntryHandler handler) {
        KeptReader reader = stored.getFirst();
        try {
            boolean found = reader.load();
            if (reader.gap() == 0) {
                return found;
            } else if (!hasArchiveGrown()) {
                handler.onGap(reader.gap());
                reader.forgetGap();
                return found;
            }
        } catch (MillraceException e) {
            if (e.reason() != MillraceException.Reason.DELETED || !hasArchiveGrown()) {
                throw e;
            }
        }
        goBack();
        return false;
    }

    private boolean enterNextChapter() {
        Chapter left = chapter;
        if (nextChapter() == null && System.nanoTime() - lookAtNs >= 0) {
            list();
            if (left != null && !isLeaving && nextChapter() != null) {
                // Its last file may have come since it was last looked at.
                archive.lookAgain();
                return true;
            }
        }
        Chapter next = nextChapter();
        if (next == null) {
            return false;
        }
        if (left != null && !isLeaving) {
            reportLosses(left, next);
        }
        notePlace();
        followsEntries |= left != null && !left.isEmpty();
        enter(next, store != null || next.number() <= lastAtSeek ? sought : StreamId.MIN);
        return true;
    }

    @SuppressWarnings("ForEachIterable") // An idle poll allocates nothing.
    private @Nullable Chapter nextChapter() {
        long first = chapter == null ? firstWanted : chapter.number() + 1;
        for (int index = 0; index < chapters.size(); index++) {
            if (chapters.get(index).number() >= first) {
                return chapters.get(index);
            }
        }
        return null;
    }

    private void list() {
        chapters = Chapter.of(root, name);
        lookAtNs = System.nanoTime() + LOOK_AGAIN_NS;
    }

    private void enter(Chapter next, StreamId after) {
        chapter = next;
        isLeaving = false;
        archive.seekAfter(next.directory(), highest(after, passedInStore.get(next.identity())), followsEntries);
    }

    private void notePlace() {
        if (chapter != null && !chapter.isEmpty()) {
            passedInArchive.put(chapter.identity(), isLeaving ? StreamId.MAX : archive.passedId());
        }
    }

    /** Between two chapters, unless the reading starts after that time. */
    private void reportLosses(Chapter left, Chapter next) {
        if (sought.compareTo(next.firstId()) > 0 && sought.compareTo(left.lastId()) > 0) {
            return;
        }
        report(left.doubt());
        String file = next.read(Chapter.Note.FOLLOWS);
        if (file != null
                && (followsEntries || !left.isEmpty())
                && !root.resolve(file).toFile().exists()) {
            report(new DamagedStoreException(
                    root.resolve(file),
                    0,
                    "it is missing, and held the last entries of an earlier stream of this name"));
        }
    }

    private void report(@Nullable DamagedStoreException loss) {
        if (loss != null && toldOf.add(loss.file())) {
            throw loss;
        }
    }

    private boolean enterStore() {
        if (store == null) {
            return false;
        }
        notePlace();
        namesVersion = store.version();
        isInStore = true;
        try {
            openStored(store);
        } catch (MillraceException e) {
            goBack();
            if (e.reason() != MillraceException.Reason.DELETED || store.version() == namesVersion) {
                throw e;
            }
            return true;
        }
        Chapter last = chapter;
        if (hasArchiveGrown()) {
            goBack();
        } else if (last != null && stored.stream().noneMatch(reader -> reader.identity() == last.identity())) {
            report(last.doubt());
        }
        return true;
    }

    private void openStored(Succession succession) {
        isLeaving = false;
        stored.addAll(succession.openAll());
        while (!wantsEarlier && stored.size() > 1) {
            isLeaving = true;
            leaveStored();
        }
        // Only at first: a stream that is deleted later has entries that have not been read.
        wantsEarlier = true;
        stored.forEach(reader -> reader.seekAfter(highest(
                highest(sought, passedInArchive.get(reader.identity())), passedInStore.get(reader.identity()))));
    }

    private boolean hasArchiveGrown() {
        list();
        return nextChapter() != null
                || (chapter != null
                        && chapter.parts().firstAfter(passedInArchive.getOrDefault(chapter.identity(), sought))
                                != null);
    }

    private void leaveStored() {
        try (KeptReader reader = stored.removeFirst()) {
            if (isLeaving) {
                passedInStore.put(reader.identity(), StreamId.MAX);
            } else if (reader.hasPassedAny()) {
                passedInStore.put(reader.identity(), reader.passedId());
            }
        }
        isLeaving = false;
    }

    private void goBack() {
        while (!stored.isEmpty()) {
            leaveStored();
        }
        isInStore = false;
        list();
        if (chapter != null) {
            enter(chapter, passedInArchive.getOrDefault(chapter.identity(), sought));
        }
    }

    private static StreamId highest(StreamId id, @Nullable StreamId other) {
        return other == null || id.compareTo(other) > 0 ? id : other;
    }

    /** For a handler that has met the last ID that it wants: passes over the rest of this stream, unless no other follows it. */
    public boolean leaveEarlierStream() {
        Chapter present = chapter;
        isLeaving = isInStore
                ? stored.size() > 1
                : nextChapter() != null
                        || (present != null
                                && !Set.of(present.identity())
                                        .containsAll(storedNow().keySet()));
        return isLeaving;
    }

    /** Whether a poll goes on after this, as it does after a loss in the archive and not after damage to the store. */
    public static boolean isPassed(DamagedStoreException loss) {
        return loss.file().toString().endsWith(".mra") || loss.file().endsWith("unfinished");
    }

    /** Of all its streams. */
    public StreamId highestId() {
        return Stream.concat(chapters.stream().map(Chapter::lastId), storedNow().values().stream())
                .reduce(StreamId.MIN, History::highest);
    }

    private Map<Long, StreamId> storedNow() {
        return store == null ? Map.of() : store.lastIds();
    }

    @Override
    public void recordError(@Nullable String error) {
        throw new IllegalStateException("Only a named reader has a place for errors, and an archive's has no name.");
    }

    @Override
    public void seekAfter(long idMillis, long idSequence) {
        requireOpen();
        CloseHelper.closeAll(stored);
        stored.clear();
        passedInArchive.clear();
        passedInStore.clear();
        toldOf.clear();
        list();
        chapter = null;
        sought = new StreamId(idMillis, idSequence);
        firstWanted = 0;
        lastAtSeek = chapters.isEmpty()
                ? Long.MAX_VALUE
                : chapters.get(chapters.size() - 1).number();
        wantsEarlier = true;
        followsEntries = false;
        isLeaving = false;
        isInStore = false;
    }

    /** As {@link #seekAfter}, but leaves out each stream that the IDs of a later one do not simply follow. */
    public void seekInLatest(StreamId id) {
        seekAfter(id);
        wantsEarlier = false;
        StreamId later = StreamId.MAX;
        List<Long> present = List.copyOf(storedNow().keySet());
        for (int index = chapters.size() - 1; index >= 0 && firstWanted == 0; index--) {
            Chapter earlier = chapters.get(index);
            boolean isWanted = present.isEmpty()
                    ? earlier.lastId().compareTo(later) < 0
                    : earlier.identity() == present.get(present.size() - 1);
            firstWanted = isWanted ? 0 : earlier.number() + 1;
            later = Collections.min(List.of(later, earlier.firstId()));
        }
    }

    @Override
    public void seekToEnd() {
        list();
        seekInLatest(Stream.concat(
                        chapters.stream().filter(each -> !each.isEmpty()).map(Chapter::lastId),
                        storedNow().values().stream())
                .reduce(StreamId.MIN, (earlier, later) -> later));
    }

    private void requireOpen() {
        if (closed) {
            throw Failures.closed("reader");
        }
    }

    @Override
    public void close() {
        closed = true;
        CloseHelper.closeAll(stored);
        stored.clear();
        archive.close();
    }
}
