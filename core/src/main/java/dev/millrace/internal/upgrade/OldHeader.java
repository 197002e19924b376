package dev.millrace.internal.upgrade;

import dev.millrace.internal.clock.ClockBaseline;
import dev.millrace.internal.files.Failures;
import dev.millrace.internal.files.FileHeader;
import dev.millrace.internal.files.Space;
import dev.millrace.internal.files.StoreDirectory;
import dev.millrace.internal.files.StoreFormat;
import dev.millrace.internal.files.StoreHeader;
import dev.millrace.internal.offheap.Disk;
import dev.millrace.internal.offheap.MappedRegion;
import dev.millrace.internal.offheap.TwinRecord;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/** A copy of the file {@code store} of an old store. Its words are where format 3 has them, but it may list more features. */
final class OldHeader {
    private static final int FORMAT_OFFSET = 8;
    // No old release knows this feature, so each stops at its next call.
    private static final String MARK = "format-3";

    private final Path directory;
    private final UnsafeBuffer words;

    private OldHeader(Path directory, UnsafeBuffer words) {
        this.directory = directory;
        this.words = words;
    }

    /** Null unless there is a sound header of an old format. It goes by fact 1, since the format's own word has no checksum. */
    static @Nullable OldHeader read(Path directory) {
        Path file = directory.resolve(StoreHeader.FILE_NAME);
        UnsafeBuffer words = Files.isRegularFile(file)
                ? Staging.readIfSound(StoreDirectory.disk(directory, true, false), FileHeader.STORE, file)
                : null;
        return words != null && FileHeader.fact(words, 1) < FileHeader.FORMAT ? new OldHeader(directory, words) : null;
    }

    boolean hasGroupAccess() {
        return FileHeader.fact(words, 0) != 0;
    }

    long word(int offset) {
        return words.getLong(offset);
    }

    boolean isMarked() {
        return requires(MARK);
    }

    /** A store of format 1 has never had its features written. */
    boolean requires(String feature) {
        if (word(StoreHeader.FEATURES_OFFSET) == 0 && FileHeader.fact(words, 1) == 0) {
            return false;
        }
        Disk readOnly = StoreDirectory.disk(directory, true, false);
        try (MappedRegion region = Objects.requireNonNull(readOnly.map(directory.resolve(StoreHeader.FILE_NAME)))) {
            return new StoreFormat(directory, region).requires(feature);
        }
    }

    /** The commit. 0.1.0 knows no features, so the format's word shuts that out first. */
    void mark(Disk disk, Consumer<String> progress) {
        Path file = directory.resolve(StoreHeader.FILE_NAME);
        try (MappedRegion region = Objects.requireNonNull(disk.map(file))) {
            region.buffer().putIntVolatile(FORMAT_OFFSET, 2);
            disk.flush(file);
            progress.accept("Committing");
            new StoreFormat(directory, region).write(Stream.of(MARK));
            disk.flush(file);
            progress.accept("Committed");
        }
    }

    /** Whether every page that was ever written is still there: no reboot, remount or copy has come since the last opening. */
    boolean hasAllPages() {
        long recorded = word(StoreHeader.MOUNT_SESSION_OFFSET);
        long session = new Space(directory).mount().session();
        return word(StoreHeader.BOOT_TOKEN_OFFSET) == oldBootToken()
                && (recorded == 0 || session == 0 || recorded == session);
    }

    private long oldBootToken() {
        Path lock = directory.resolve(StoreDirectory.LOCK_FILE_NAME);
        try {
            String identity = StoreDirectory.bootId() + new TreeMap<>(Files.readAttributes(lock, "unix:dev,ino,ctime"));
            return UUID.nameUUIDFromBytes(identity.getBytes(StandardCharsets.UTF_8))
                    .getLeastSignificantBits();
        } catch (IOException e) {
            throw Failures.ofIo(directory, "inspect", lock, e);
        }
    }

    /** The new header, as yet with no values and no features. */
    UnsafeBuffer convert() {
        UnsafeBuffer header = Staging.withNewHeader(
                FileHeader.STORE, words, words.capacity(), FileHeader.fact(words, 0), FileHeader.FORMAT);
        header.setMemory(StoreHeader.FEATURES_OFFSET, TwinRecord.bytesFor(StoreHeader.FEATURES_WORDS), (byte) 0);
        TwinRecord.initialise(header, StoreHeader.FEATURES_OFFSET, StoreHeader.FEATURES_WORDS);
        header.putLong(StoreHeader.VALUES_OFFSET, 0);
        new ClockBaseline(new UnsafeBuffer(header, StoreHeader.CLOCK_OFFSET, ClockBaseline.BYTES)).deriveNanoOffset();
        header.putLong(StoreHeader.BOOT_TOKEN_OFFSET, 0);
        return header;
    }
}
