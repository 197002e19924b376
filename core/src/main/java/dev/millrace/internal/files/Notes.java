package dev.millrace.internal.files;

import dev.millrace.internal.codec.Checked;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.offheap.Disk;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Small facts beside a group's or a position's files, each under a key. A file {@code <page>.<kind>.notes} holds those of a
 * run of keys, as {@link Checked} records that start with the key. The last whole one for a key counts.
 *
 * <p>Owner: anyone appends. A page with only one key is replaced instead, so it never grows.
 *
 * <p>Crash: notes are not flushed. A reader passes over one that is torn.
 */
public final class Notes {
    public enum Kind {
        /** A last error, by a consumer's seat, or 0 for a position. */
        ERROR(".error.notes", 0),
        /** Why an entry was rejected, by its ordinal. */
        REASON(".reason.notes", 8),
        /** The ID of an entry that was trimmed while it was pending, by how many were noted before it. */
        TRIMMED(".trimmed.notes", 12);

        private final String suffix;
        private final int pageShift;

        Kind(String suffix, int pageShift) {
            this.suffix = suffix;
            this.pageShift = pageShift;
        }
    }

    private static final int MOST_CHARACTERS = 1000;

    private final Disk disk;
    private final Path directory;
    private final Kind kind;

    public Notes(Disk disk, Path directory, Kind kind) {
        this.disk = disk;
        this.directory = directory;
        this.kind = kind;
    }

    /** Keeps its first 1,000 characters. */
    public void write(long key, String text) {
        write(key, new PacketWriter().put(text.substring(0, Math.min(text.length(), MOST_CHARACTERS))));
    }

    public void write(long key, PacketWriter note) {
        PacketWriter packet = new PacketWriter().put(key).append(note.buffer(), 0, note.length());
        byte[] record = Checked.appendTo(new PacketWriter(), packet).toBytes();
        if (kind.pageShift == 0) {
            disk.replace(fileOf(pageOf(key)), record, false);
        } else {
            disk.append(fileOf(pageOf(key)), record);
        }
    }

    /** Null if there is none. */
    public @Nullable String readText(long key) {
        return readPage(pageOf(key), PacketReader::text).get(key);
    }

    public <T> Map<Long, T> readPage(long page, Function<PacketReader, T> decoder) {
        Map<Long, T> notes = new HashMap<>();
        // Mostly there is none, and failing to open it would cost an exception.
        byte[] bytes = Files.exists(fileOf(page)) ? disk.read(fileOf(page), 0, Integer.MAX_VALUE) : null;
        for (PacketReader file = new PacketReader(bytes == null ? new byte[0] : bytes); file.hasMore(); ) {
            Map.Entry<Long, T> note = Checked.next(file, packet -> Map.entry(packet.number(), decoder.apply(packet)));
            if (note == null) {
                file.skip(1);
            } else {
                notes.put(note.getKey(), note.getValue());
            }
        }
        return notes;
    }

    public long pageOf(long key) {
        return key >> kind.pageShift;
    }

    public long firstKeyOf(long page) {
        return page << kind.pageShift;
    }

    public long[] pages() {
        return RankedFiles.list(disk, directory, kind.suffix);
    }

    public long bytesOf(long page) {
        return disk.size(fileOf(page));
    }

    public void deletePage(long page) {
        disk.delete(fileOf(page));
    }

    private Path fileOf(long page) {
        return directory.resolve(page + kind.suffix);
    }
}
