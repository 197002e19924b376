package dev.millrace.archive;

import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.ReaderInfo;
import dev.millrace.StreamStore;
import dev.millrace.archive.internal.Chapter;
import dev.millrace.archive.internal.Chapter.Note;
import dev.millrace.archive.internal.Copy;
import dev.millrace.archive.internal.PartWriter;
import dev.millrace.archive.internal.Parts;
import dev.millrace.archive.internal.Privacy;
import dev.millrace.internal.context.StoreContext;
import dev.millrace.internal.offheap.kernel.LockFile;
import dev.millrace.internal.store.MappedStore;
import dev.millrace.internal.store.handle.StreamHandle;
import dev.millrace.internal.store.names.Tenure;
import dev.millrace.internal.store.stream.KeptReader;
import dev.millrace.internal.store.stream.Succession;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.function.IntConsumer;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;

/**
 * Copies to an {@link Archive} all that is appended under a name, through the streams that have it in turn. From its first opening, the store keeps
 * an entry's bytes, whatever removes it, until a file with it is on the device. After a kill or a failure it goes on from the archive's last file, so
 * nothing is lost or repeated. It belongs to one thread.
 */
public final class Archiver implements AutoCloseable {
    /** How its reader's {@link ReaderInfo#lastError} starts if it works, but has found entries gone. */
    public static final String GAP_REPORT = "The archive has a gap";

    private static final Path MACHINE_ID = Path.of("/etc/machine-id");
    private static final long BYTES_WORTH_A_FILE = 16 << 20;

    private final Succession succession;
    private final Name reader;
    private final Copy.Target target;
    private final LockFile claim;
    private @Nullable KeptReader source;
    private @Nullable Copy copy;
    private long sourcePosition;
    private long missed;
    private @Nullable String report = "";

    private Archiver(Succession succession, Name reader, Copy.Target target) throws IOException {
        this.succession = succession;
        this.reader = reader;
        this.target = target;
        this.claim = LockFile.open(target.privacy().touch(target.root().resolve(".lock")), false);
    }

    /** As {@link #open(MappedStream, Path, String)}, for a stream's only archive. */
    public static Archiver open(MappedStream stream, Path archive) {
        return open(stream, archive, "");
    }

    /** As {@link #open(StreamStore, Name, Path, String)}, for the name that the stream has now. */
    public static Archiver open(MappedStream stream, Path archive, String label) {
        return open(new Succession(((StreamHandle) stream).streams(), stream.name()), archive, label);
    }

    /**
     * Creates the archive if need be. The store must be one that syncs. The stream need not exist yet.
     *
     * @param label tells a name's archives apart. Its reader is named {@link ReaderInfo#ARCHIVE_PREFIX}, then a dot and the label.
     * @throws dev.millrace.RoleHeldException if it is being archived elsewhere under this label
     * @throws IllegalArgumentException if the directory is something else, has another archiver of this name, or has the name from another store
     * @throws UncheckedIOException if the archive cannot be written
     */
    public static Archiver open(StreamStore store, Name stream, Path archive, String label) {
        return open(new Succession(((MappedStore) store).streams(), stream), archive, label);
    }

    private static Archiver open(Succession succession, Path root, String label) {
        if (label.length() > 1000) {
            throw new IllegalArgumentException("A label has at most 1,000 characters. Use a shorter one.");
        }
        Name reader = Name.of(ReaderInfo.ARCHIVE_PREFIX + (label.isEmpty() ? "" : "." + label));
        Archiver archiver = null;
        try {
            archiver = new Archiver(succession, reader, prepare(succession, root));
            archiver.start();
            return archiver;
        } catch (IOException e) {
            CloseHelper.quietClose(archiver);
            throw cannotWrite(root, e);
        } catch (RuntimeException | Error e) {
            CloseHelper.quietClose(archiver);
            throw e;
        }
    }

    private static Copy.Target prepare(Succession succession, Path root) throws IOException {
        StoreContext store = succession.streams().parts().context();
        store.requireWritable();
        Privacy privacy = Privacy.like(store.header().path());
        if (Parts.namesIn(root).anyMatch(name -> !name.equals("lost+found")) && !Archive.isArchive(root)) {
            throw new IllegalArgumentException(
                    "%s is neither empty nor an archive. Name another directory.".formatted(Name.of(root.toString())));
        }
        if (!Files.exists(root)) {
            PartWriter.flush(Objects.requireNonNull(
                    privacy.directory(root).toAbsolutePath().getParent()));
        }
        privacy.touch(root.resolve(Archive.MARKER));
        // A store on tmpfs is new after each boot, and is known by its place.
        String machine = Files.exists(MACHINE_ID)
                ? Long.toHexString(Chapter.hashOf(Name.of(Files.readAllBytes(MACHINE_ID))))
                : "-";
        return new Copy.Target(
                root, succession.name(), store.directory().toRealPath() + " on machine " + machine, privacy);
    }

    private void start() {
        if (claim.tryLock(Chapter.hashOf(target.name()), 1) == null) {
            throw new IllegalArgumentException(
                    "Another archiver is writing '%s' to %s. Give each label and each machine an archive of its own."
                            .formatted(target.name(), Name.of(target.root().toString())));
        }
        // Before the position is made, which would keep entries for nobody.
        requireOwnHistory();
        succession.follow(reader);
        succession.owedTo(reader).stream().findFirst().ifPresent(this::turnTo);
    }

    /** A store goes on with a history if it is where that came from, or has one of its streams, as a copy does. */
    private void requireOwnHistory() {
        List<Chapter> chapters = Chapter.of(target.root(), target.name());
        Chapter last = Chapter.lastOf(chapters);
        String store = last == null ? null : last.read(Note.STORE);
        if (last != null
                && store != null
                && !store.isEmpty()
                && !store.equals(target.store())
                && chapters.stream().map(Chapter::identity).noneMatch(succession.lastIds()::containsKey)) {
            throw new IllegalArgumentException(
                    "%s has another stream '%s', from the store %s. Archive this one elsewhere. If this store takes the place of that one, remove the file %s."
                            .formatted(
                                    Name.of(target.root().toString()),
                                    target.name(),
                                    Name.of(store),
                                    Name.of(last.fileOf(Note.STORE).toString())));
        }
    }

    private static UncheckedIOException cannotWrite(Path directory, IOException cause) {
        return new UncheckedIOException(
                "Cannot write to %s (%s). Make room there, or mend it. Until then the store keeps what is not archived."
                        .formatted(Name.of(directory.toString()), cause.getMessage()),
                cause);
    }

    /**
     * Archives all that the store has now, and returns how many entries that was. Each call that finds any ends a file. If it fails, it
     * saves why as its reader's {@link ReaderInfo#lastError}, and may be called again.
     */
    public long archive() {
        return archive(entries -> {});
    }

    /** As {@link #archive()}. Now and then it tells {@code progress} how many more entries it has read, which may throw to stop it. */
    public long archive(IntConsumer progress) {
        try {
            long archived = 0;
            for (Tenure tenure : succession.owedTo(reader)) {
                archived += archive(tenure, progress);
            }
            reportGaps();
            return archived;
        } catch (IOException e) {
            throw record(cannotWrite(target.root(), e));
        } catch (UncheckedIOException e) {
            throw record(cannotWrite(target.root(), Objects.requireNonNull(e.getCause())));
        } catch (CancellationException stopped) {
            dropCopy();
            throw stopped;
        } catch (RuntimeException | Error e) {
            record(e);
            throw e;
        }
    }

    private long archive(Tenure tenure, IntConsumer progress) throws IOException {
        if (tenure.isOver()) {
            // The deletion or rename may still be under way, and until it is done the stream's end can move.
            succession.streams().parts().directories().change(() -> true);
        }
        turnTo(tenure);
        long archived = 0;
        if (source != null) {
            Copy running = copy != null ? copy : new Copy(target, source);
            copy = running;
            long archivedBefore = running.archived();
            long missedBefore = running.missed();
            running.run(progress);
            archived = running.archived() - archivedBefore;
            missed += running.missed() - missedBefore;
            if (tenure.isOver()) {
                running.markIfWhole();
            }
        } else if (tenure.isOver()) {
            // Its files did not survive a power loss, or were left out of a copy.
            markUnfinished("");
        }
        if (tenure.isOver()) {
            dropSource();
            succession.streams().parts().directories().finish(tenure);
        }
        return archived;
    }

    private void turnTo(Tenure tenure) {
        if (source == null || sourcePosition != tenure.position()) {
            dropSource();
            source = succession.open(tenure.stream(), tenure.position()).orElse(null);
            sourcePosition = tenure.position();
            report = "";
        }
        if (source != null) {
            source.hold();
        }
    }

    /** Marks the newest chapter, unless that is known to be another stream's. */
    private void markUnfinished(String failure) throws IOException {
        Chapter last = Chapter.lastOf(Chapter.of(target.root(), target.name()));
        if (last != null && (source == null || source.identity() == last.identity())) {
            last.write(Note.UNFINISHED, failure, target.privacy());
        }
    }

    private void reportGaps() {
        List<Chapter> chapters = Chapter.of(target.root(), target.name());
        String found = null;
        for (int index = 0; index < chapters.size(); index++) {
            Chapter chapter = chapters.get(index);
            for (Note note : index < chapters.size() - 1 ? List.of(Note.GAP, Note.UNFINISHED) : List.of(Note.GAP)) {
                if (chapter.read(note) != null) {
                    found = "%s, which 'millrace verify --dir %s' describes. To accept it, remove the file %s."
                            .formatted(
                                    GAP_REPORT,
                                    target.root().toAbsolutePath(),
                                    chapter.fileOf(note).toAbsolutePath());
                }
            }
        }
        if (!Objects.equals(found, report)) {
            succession.recordError(reader, found);
            report = found;
        }
    }

    /** In the store and in the archive, since either may be what has failed. */
    private <T extends Throwable> T record(T failure) {
        dropCopy();
        String text = failure instanceof RuntimeException && failure.getMessage() != null
                ? failure.getMessage()
                : failure.toString();
        report = text;
        CloseHelper.closeAll(
                failure::addSuppressed, () -> succession.recordError(reader, text), () -> markUnfinished(text));
        return failure;
    }

    /** Whether so much is waiting, or a stream has been deleted or renamed, that it should not wait for its usual time. */
    public boolean isBehind() {
        List<Tenure> owed = succession.owedTo(reader);
        return owed.stream().anyMatch(tenure -> tenure.isOver() || tenure.position() != sourcePosition)
                || (source != null && copy != null && source.bytesAhead() >= BYTES_WORTH_A_FILE);
    }

    /** How many entries this has found gone before it came to them, as they can be from a store that was restored or salvaged. */
    public long missed() {
        return missed;
    }

    /** Why the last {@link #archive()} failed, or which gap it found the archive to have; null if neither. */
    public @Nullable String problem() {
        return report == null || report.isEmpty() ? null : report;
    }

    private void dropCopy() {
        CloseHelper.close(copy);
        copy = null;
    }

    private void dropSource() {
        dropCopy();
        CloseHelper.close(source);
        source = null;
    }

    /** The store goes on keeping what is not archived. */
    @Override
    public void close() {
        Copy last = copy;
        // If it cannot tell, the chapter stays unfinished.
        CloseHelper.quietClose(last == null ? null : last::markIfWhole);
        CloseHelper.closeAll(this::dropSource, claim);
    }
}
