package dev.millrace.archive;

import dev.millrace.EntryHandler;
import dev.millrace.EntryView;
import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.ReaderInfo;
import dev.millrace.StreamId;
import dev.millrace.StreamReader;
import dev.millrace.archive.internal.Claim;
import dev.millrace.archive.internal.Contents;
import dev.millrace.archive.internal.Part;
import dev.millrace.archive.internal.PartWriter;
import dev.millrace.archive.internal.Parts;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Objects;
import java.util.function.IntConsumer;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;

/**
 * Copies a stream to an {@link Archive}. It holds a named reader of the stream, which retention does not pass until a file is on the device.
 * After a kill or a failure it goes on from the archive's last file, so nothing is lost or repeated. It belongs to one thread.
 */
public final class Archiver implements AutoCloseable {
    private static final int POLL_LIMIT = 4096;

    private final MappedStream stream;
    private final Path directory;
    private final Claim claim;
    private final StreamReader position;
    private final StreamReader reader;
    private final PartWriter writer;
    private final EntryHandler copier = new Copier();
    private @Nullable Part previous;
    private long lastRead;
    private boolean hasMetGap;
    private long missedBeforeFile;
    private long archived;
    private long missed;
    private boolean hasFailed = true;

    private Archiver(MappedStream stream, Path directory, StreamReader position, Claim claim) {
        this.claim = claim;
        this.stream = stream;
        this.directory = directory;
        this.position = position;
        this.writer = new PartWriter(directory);
        this.reader = stream.readerAfter(StreamId.MIN);
    }

    /** As {@link #open(MappedStream, Path, String)}, for a stream's only archive. */
    public static Archiver open(MappedStream stream, Path archive) {
        return open(stream, archive, "");
    }

    /**
     * Creates the archive if need be. The store must be one that syncs.
     *
     * @param label tells a stream's archives apart. Its reader is named {@link ReaderInfo#ARCHIVE_PREFIX}, then a dot and the label.
     * @throws dev.millrace.RoleHeldException if it is being archived elsewhere under this label
     * @throws IllegalArgumentException if the directory is something else, has another archiver, or has another stream of this name
     * @throws UncheckedIOException if the archive cannot be written
     */
    public static Archiver open(MappedStream stream, Path archive, String label) {
        try {
            Path directory = prepare(stream, archive);

            Name name = Name.of(ReaderInfo.ARCHIVE_PREFIX + (label.isEmpty() ? "" : "." + label));
            // If it can, before the position is made, which would hold retention back for nobody.
            Claim claim = Files.exists(directory) ? new Claim(directory) : null;
            StreamReader position = null;
            try {
                position = stream.reader(name);
                if (claim == null) {
                    position.seekAfter(StreamId.MIN);
                    claim = new Claim(Files.createDirectory(directory));
                }
                PartWriter.flush(archive);
                return new Archiver(stream, directory, position, claim);
            } catch (IOException | RuntimeException e) {
                CloseHelper.quietCloseAll(position, claim);
                throw e;
            }
        } catch (IOException e) {
            throw cannotWrite(archive, e);
        }
    }

    private static Path prepare(MappedStream stream, Path root) throws IOException {
        if (Parts.namesIn(root).anyMatch(name -> !name.equals("lost+found")) && !Archive.isArchive(root)) {
            throw new IllegalArgumentException(
                    "%s is neither empty nor an archive. Name another directory.".formatted(Name.of(root.toString())));
        }
        if (!Files.exists(root)) {
            Files.createDirectories(
                    root, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
            PartWriter.flush(Objects.requireNonNull(root.toAbsolutePath().getParent()));
        }
        boolean unused = root.resolve(Archive.MARKER).toFile().createNewFile();
        Archive archive = Archive.open(root);
        Path directory = archive.directoryOf(stream);
        if (archive.findStream(stream.name())
                .filter(other -> !other.directory().equals(directory))
                .isPresent()) {
            throw new IllegalArgumentException(
                    "%s has another stream '%s', from another store or from before this one was created. Archive this one elsewhere."
                            .formatted(Name.of(root.toString()), stream.name()));
        }
        return directory;
    }

    private static UncheckedIOException cannotWrite(Path directory, IOException cause) {
        return new UncheckedIOException(
                "Cannot write to %s (%s). Make room there, or mend it. Until then retention keeps what is not archived."
                        .formatted(Name.of(directory.toString()), cause.getMessage()),
                cause);
    }

    /**
     * Archives all that the stream has now, and returns how many entries that was. Each call that finds any ends a file. If it fails, it
     * saves why as its reader's {@link ReaderInfo#lastError}, and may be called again.
     */
    public long archive() {
        return archive(entries -> {});
    }

    /** As {@link #archive()}. Now and then it tells {@code progress} how many more entries it has read, which may throw to stop it. */
    public long archive(IntConsumer progress) {
        long before = archived;
        try {
            if (hasFailed) {
                resume();
            }
            boolean hadFailed = hasFailed;
            hasFailed = true;
            // A busy stream must not keep it here for ever.
            long end = stream.lastOrdinal();
            for (int read = 1; read > 0 && lastRead < end; progress.accept(read)) {
                read = reader.poll(copier, POLL_LIMIT);
            }
            finishFile();
            if (hadFailed) {
                position.recordError(null);
            }
            hasFailed = false;
            return archived - before;
        } catch (IOException e) {
            throw record(cannotWrite(directory, e));
        } catch (UncheckedIOException e) {
            throw record(cannotWrite(directory, Objects.requireNonNull(e.getCause())));
        }
    }

    private RuntimeException record(RuntimeException failure) {
        writer.discard();
        try {
            position.recordError(failure.getMessage());
        } catch (RuntimeException notSaved) {
            failure.addSuppressed(notSaved);
        }
        return failure;
    }

    private void resume() throws IOException {
        writer.discard();
        hasMetGap = false;
        lastRead = 0;
        Part last = new Parts(directory).last();
        previous = last;
        if (last == null) {
            // Its days may all have been removed.
            StreamId end = stream.lastId();
            if (!position.peek(new OverGaps(entry -> reader.seekAfter(entry.id().previous())))) {
                reader.seekAfter(end);
            }
            return;
        }
        long[] ordinal = {last.lastOrdinal()};
        stream.range(last.lastId(), last.lastId(), 1, entry -> ordinal[0] = entry.ordinal());
        if (stream.lastOrdinal() < last.lastOrdinal() || ordinal[0] != last.lastOrdinal()) {
            throw diverged();
        }
        // Whoever wrote it may have been killed before its name was on the device.
        PartWriter.flushNames(directory, last);
        reader.seekAfter(last.lastId());
        position.seekAfter(last.lastId());
    }

    private RuntimeException diverged() {
        return record(new IllegalArgumentException(
                "The archive of '%s' has entries that the stream never had, as it would if the store had been restored. Archive it elsewhere."
                        .formatted(stream.name())));
    }

    private void finishFile() throws IOException {
        if (writer.isEmpty()) {
            return;
        }
        // Or a power loss could give these ordinals to other entries.
        stream.sync();
        Contents contents = writer.finish(stream.name(), stream.identity(), previous, missedBeforeFile);
        previous = contents.part();
        archived += contents.entries();
        missed += contents.missed();
        position.seekAfter(contents.part().lastId());
    }

    /** How many entries this has found trimmed before it came to them, as a trim that is asked for can do. */
    public long missed() {
        return missed;
    }

    /** The reader's position stays, and goes on holding retention back. */
    @Override
    public void close() {
        CloseHelper.closeAll(writer, reader, position, claim);
    }

    private final class Copier implements EntryHandler {
        @Override
        public void onEntry(EntryView entry) {
            try {
                if (hasMetGap || writer.isCompleteBefore(entry)) {
                    finishFile();
                }
                if (writer.isEmpty()) {
                    long skipped = previous == null ? 0 : entry.ordinal() - previous.lastOrdinal() - 1;
                    if (skipped < 0) {
                        throw diverged();
                    }
                    missedBeforeFile = hasMetGap ? skipped : 0;
                    hasMetGap = false;
                }
                writer.add(entry);
                lastRead = entry.ordinal();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }

        @Override
        public void onGap(long count) {
            hasMetGap = true;
        }
    }
}
