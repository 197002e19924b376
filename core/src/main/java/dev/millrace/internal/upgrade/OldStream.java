package dev.millrace.internal.upgrade;

import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.internal.append.request.AppendRequest;
import dev.millrace.internal.append.request.KeyFile;
import dev.millrace.internal.codec.Checked;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.files.FileHeader;
import dev.millrace.internal.files.Notes;
import dev.millrace.internal.offheap.Disk;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Objects;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/** Converts the directory of a stream, and those of its lanes and positions. Its shelves are left to {@link OldShelves}. */
final class OldStream {
    private static final String SEAL = "seal";
    private static final String SHELF = "t[0-9]+";
    private static final int DELETED_OFFSET = 64;
    private static final int INCARNATION_OFFSET = 88;

    private final Staging staging;
    private final Path directory;
    private final @Nullable ByteBuffer seal;
    private final boolean awaitsRecovery;

    /** {@code incarnation} is the one in which no page has been lost, or -1. */
    OldStream(Staging staging, Path directory, long incarnation) {
        this.staging = staging;
        this.directory = directory;
        this.seal = readChecked(staging.disk, directory.resolve(SEAL), ByteOrder.BIG_ENDIAN);
        UnsafeBuffer control = Staging.readIfSound(staging.readOnly, FileHeader.STREAM, directory.resolve("stream"));
        this.awaitsRecovery = seal == null && (control == null || control.getLong(INCARNATION_OFFSET) != incarnation);
    }

    /** A read-only opening of 0.1.0 holds no lock and knows no features. It would go on showing the old files for ever. */
    static void stopReaders(Disk disk, Path directory) {
        if (Files.exists(directory.resolve("stream"))) {
            disk.write(directory.resolve("stream"), DELETED_OFFSET, new byte[] {1});
        }
    }

    /** Whether a power loss may have torn what came after its last sync. The engine recovers it when it is first used. */
    boolean awaitsRecovery() {
        return awaitsRecovery;
    }

    void convert() {
        convertLog(directory);
        if (seal != null) {
            convertSeal(seal);
        }
    }

    private void convertLog(Path logDirectory) {
        OldLog log = new OldLog(staging, logDirectory, awaitsRecovery, staging.carried);
        staging.convertEach(logDirectory, file -> {
            if (!log.convert(file)) {
                convert(file, log);
            }
        });
    }

    private void convert(Path file, OldLog log) {
        String name = String.valueOf(file.getFileName());
        if (name.matches("g[0-9]+")) {
            OldGroup.convert(staging, file, log, awaitsRecovery);
        } else if (name.matches("[pr][0-9]+")) {
            convertLog(file);
        } else if (name.equals("keys")) {
            convertKeys(file);
        } else if (name.equals("0.error")) {
            OldGroup.convertNote(staging, file, Notes.Kind.ERROR);
        } else if (!name.equals(SEAL) && !name.matches(SHELF)) {
            staging.carry(file);
        }
    }

    /** Little-endian: two counts; for each key its ordinal, ID, producer and value; a checksum. */
    private void convertKeys(Path file) {
        ByteBuffer old = readChecked(staging.disk, file, ByteOrder.LITTLE_ENDIAN);
        if (old == null) {
            staging.carried.report(file, 0, "the idempotency keys fail their checksum");
            staging.carry(file);
            return;
        }
        KeyFile.Saved saved = new KeyFile.Saved(old.getLong(), old.getLong(), new ArrayList<>());
        while (old.hasRemaining()) {
            saved.rows()
                    .add(new KeyFile.Row(
                            old.getLong(),
                            new StreamId(old.getLong(), old.getLong()),
                            new AppendRequest.Key(
                                    Name.of(Staging.take(old, old.getInt())),
                                    Name.of(Staging.take(old, old.getInt())))));
        }
        staging.write(file, KeyFile.encode(saved));
    }

    /**
     * Big-endian: for each span its path, offset, length and checksum. A span that matches gets the checksum of its new bytes. One
     * that does not keeps its own, and so is still seen as damaged.
     */
    private void convertSeal(ByteBuffer old) {
        PacketWriter spans = new PacketWriter();
        while (old.hasRemaining()) {
            String name = new String(Staging.take(old, old.getChar()), StandardCharsets.UTF_8);
            Path file = directory.resolve(name);
            int offset = old.getInt();
            int length = old.getInt();
            long checksum = Integer.toUnsignedLong(old.getInt());
            boolean isOfShelf = name.matches(SHELF + "/.*");
            boolean matches = checksumOf(file, offset, length) == checksum;
            if (!matches) {
                (isOfShelf ? staging.lost : staging.carried)
                        .report(file, offset, "the bytes from here have changed since the stream was closed");
            }
            long now = matches ? checksumOf(staging.newPathOf(file), offset, length) : checksum;
            if (!isOfShelf && now >= 0) {
                spans.put(name).put(offset).put(length).put(now);
            }
        }
        staging.write(directory.resolve(SEAL), Checked.toBytes(spans));
    }

    /** -1 if the file does not have these bytes. */
    private long checksumOf(Path file, int offset, int length) {
        byte[] span = staging.disk.read(file, offset, length);
        return span == null || span.length != length ? -1 : Integer.toUnsignedLong(Checked.checksum(span, length));
    }

    /** What comes before a file's closing checksum; null if it is missing or fails that. */
    private static @Nullable ByteBuffer readChecked(Disk disk, Path file, ByteOrder order) {
        byte[] bytes = Objects.requireNonNullElse(disk.read(file, 0, Integer.MAX_VALUE), new byte[0]);
        int end = bytes.length - Integer.BYTES;
        ByteBuffer content = ByteBuffer.wrap(bytes).order(order);
        return end > 0 && content.getInt(end) == Checked.checksum(bytes, end) ? content.limit(end) : null;
    }
}
