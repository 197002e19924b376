package dev.millrace.archive.internal;

import dev.millrace.DamagedStoreException;
import dev.millrace.EntryHandler;
import dev.millrace.EntryView;
import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.archive.internal.Chapter.Note;
import dev.millrace.internal.position.Position;
import dev.millrace.internal.store.stream.KeptReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/** Copies one stream into its chapter. It goes on from the archive's last file, so nothing is lost or repeated. After a failure, close it. */
public final class Copy implements AutoCloseable {
    private static final int ENTRIES_PER_REPORT = 4096;
    private static final EntryHandler OVER_GAPS = new EntryHandler() {
        @Override
        public void onEntry(EntryView entry) {}

        @Override
        public void onGap(long missed) {}
    };

    /** Where a name's streams go, and which store they are from. */
    public record Target(Path root, Name name, String store, Privacy privacy) {}

    private final Target target;
    private final KeptReader reader;
    private final Position position;
    private final Chapter chapter;
    private final PartWriter writer;
    private @Nullable Part previous;
    private long missedBeforeFile;
    private long archived;
    private long missed;

    /** The caller closes the reader, after this. */
    public Copy(Target target, KeptReader reader) throws IOException {
        this.target = target;
        this.reader = reader;
        this.position = reader.hold();
        this.chapter = findPlace(Chapter.of(target.root, target.name));
        target.privacy.directory(chapter.directory());
        chapter.write(Note.STORE, target.store, target.privacy);
        chapter.write(Note.UNFINISHED, "", target.privacy);
        PartWriter.flush(target.root);
        this.writer = new PartWriter(chapter.directory(), target.privacy);
    }

    /** Moves the reader to the first entry that the archive lacks, and returns the chapter for that. */
    private Chapter findPlace(List<Chapter> chapters) throws IOException {
        List<Chapter> own = chapters.stream()
                .filter(each -> each.identity() == reader.identity())
                .toList();
        Chapter written =
                Chapter.lastOf(own.stream().filter(each -> !each.isEmpty()).toList());
        Part last = written == null ? null : written.parts().last();
        if (own.isEmpty()) {
            position.setNext(Math.min(position.next(), reader.log().firstLive()));
        }
        reader.seek(last == null ? position.next() : Math.min(position.next(), last.lastOrdinal() + 1));
        boolean continues = true;
        if (written != null && last != null) {
            // Whoever wrote it may have been killed before its name was on the device.
            PartWriter.flushNames(written.directory(), last);
            passArchived(written);
            long after = last.lastOrdinal() + 1;
            continues = reader.next() >= after
                    && (reader.gap() > 0 || reader.log().idBefore(after).equals(last.lastId()));
            reader.seek(continues ? after : reader.next() - reader.gap());
            position.setNext(reader.next());
        }
        Chapter newest = Chapter.lastOf(chapters);
        if (newest != null && newest.identity() == reader.identity() && (continues || !newest.equals(written))) {
            previous = newest.equals(written) ? last : null;
            return newest;
        }
        Chapter next =
                Chapter.named(target.root, target.name, newest == null ? 1 : newest.number() + 1, reader.identity());
        target.privacy.directory(next.directory());
        Chapter before =
                Chapter.lastOf(chapters.stream().filter(each -> !each.isEmpty()).toList());
        Part file = before == null ? null : before.parts().last();
        if (before != null && file != null) {
            next.write(
                    Note.FOLLOWS,
                    target.root.relativize(file.in(before.directory())).toString(),
                    target.privacy);
        }
        return next;
    }

    /** After a kill the position can be a file behind. In a restored store it can be far behind, and other entries can follow. */
    private void passArchived(Chapter written) {
        try (ArchiveReader archive = new ArchiveReader()) {
            archive.seekAfter(
                    written.directory(), reader.load() ? reader.view().id().previous() : StreamId.MAX, false);
            for (; reader.load() && archive.load(OVER_GAPS); archive.advance()) {
                if (archive.view().ordinal() >= reader.view().ordinal()) {
                    if (!isSame(reader.view(), archive.view())) {
                        return;
                    }
                    reader.forgetGap();
                    reader.advance();
                }
            }
        } catch (DamagedStoreException archivedAgain) {
            // The store still has what the damaged file had.
        }
    }

    private static boolean isSame(EntryView stored, EntryView archived) {
        return stored.ordinal() == archived.ordinal() && stored.toEntry().equals(archived.toEntry());
    }

    /** Archives all that the stream has now. */
    public void run(IntConsumer progress) throws IOException {
        // A busy stream must not keep it here for ever.
        long end = reader.end();
        int read = 0;
        while (reader.next() < end && reader.load()) {
            EntryView entry = reader.view();
            if (reader.gap() > 0 || writer.isCompleteBefore(entry)) {
                finishFile();
                missedBeforeFile = reader.gap();
                reader.forgetGap();
            }
            writer.add(entry);
            reader.advance();
            if (++read == ENTRIES_PER_REPORT) {
                progress.accept(read);
                read = 0;
            }
        }
        progress.accept(read);
        finishFile();
        if (reader.gap() > 0) {
            // No file can say so until another entry comes.
            chapter.write(Note.GAP, "", target.privacy);
        }
    }

    private void finishFile() throws IOException {
        if (writer.isEmpty()) {
            return;
        }
        reader.sync();
        if (missedBeforeFile > 0) {
            chapter.write(Note.GAP, "", target.privacy);
        }
        Contents contents = writer.finish(target.name, reader.identity(), previous, missedBeforeFile);
        previous = contents.part();
        archived += contents.entries();
        missed += missedBeforeFile;
        missedBeforeFile = 0;
        position.setNext(contents.part().lastOrdinal() + 1);
    }

    public long archived() {
        return archived;
    }

    public long missed() {
        return missed;
    }

    /** Records that the chapter lacks nothing at its end, if that is so. */
    public void markIfWhole() throws IOException {
        if (writer.isEmpty() && !reader.load() && reader.gap() == 0) {
            Files.deleteIfExists(chapter.fileOf(Note.UNFINISHED));
            PartWriter.flush(chapter.directory());
        }
    }

    @Override
    public void close() {
        writer.close();
    }
}
