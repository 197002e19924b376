package dev.millrace.internal.group.pending;

import dev.millrace.Field;
import dev.millrace.GroupSettings;
import dev.millrace.internal.files.RankedFiles;
import dev.millrace.internal.offheap.Disk;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.zip.CRC32C;
import org.agrona.ExpandableArrayBuffer;
import org.agrona.MutableDirectBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A group's order and filter, which do not fit its settings' record. That names a file {@code <id>.rules}, whose ID is
 * 2^32 plus its CRC-32C. It holds the order's field, the filter's field and the patterns: each an i32 length, or -1 for
 * none, and the bytes. It is never changed.
 */
final class RulesFile {
    static final long NONE = 0;

    private static final String SUFFIX = ".rules";
    private static final int ABSENT = -1;
    private static final int MOST_BYTES = 8 << 20;

    private final Disk disk;
    private final Path directory;

    RulesFile(Disk disk, Path directory) {
        this.disk = disk;
        this.directory = directory;
    }

    /** Writes and flushes the file for these settings, unless it is {@code current}. Returns its ID. */
    long write(GroupSettings settings, long current) {
        if (settings.orderBy().isEmpty() && settings.filterField().isEmpty()) {
            return NONE;
        }
        ExpandableArrayBuffer out = new ExpandableArrayBuffer();
        int length = put(out, 0, settings.orderBy().map(Field::toBytes).orElse(null));
        length = put(out, length, settings.filterField().map(Field::toBytes).orElse(null));
        for (String pattern : settings.filterPatterns()) {
            length = put(out, length, pattern.getBytes(StandardCharsets.UTF_8));
        }
        byte[] content = Arrays.copyOf(out.byteArray(), length);
        long id = idOf(content);
        if (id != current) {
            disk.replace(fileOf(id), content, true);
            disk.flush(directory);
        }
        return id;
    }

    private static int put(MutableDirectBuffer out, int offset, byte @Nullable [] item) {
        out.putInt(offset, item == null ? ABSENT : item.length, ByteOrder.LITTLE_ENDIAN);
        if (item != null) {
            out.putBytes(offset + Integer.BYTES, item);
        }
        return offset + Integer.BYTES + (item == null ? 0 : item.length);
    }

    /** {@code settings} with the rules of this ID; null if their file is missing or damaged. */
    @Nullable
    GroupSettings addTo(GroupSettings settings, long id) {
        if (id == NONE) {
            return settings;
        }
        byte[] content = disk.read(fileOf(id), 0, MOST_BYTES);
        if (content == null || idOf(content) != id) {
            return null;
        }
        ByteBuffer in = ByteBuffer.wrap(content).order(ByteOrder.LITTLE_ENDIAN);
        Field orderBy = nextField(in);
        Field filtered = nextField(in);
        List<String> patterns = new ArrayList<>();
        while (in.hasRemaining()) {
            patterns.add(new String(next(in, in.getInt()), StandardCharsets.UTF_8));
        }
        return settings.withOrderBy(orderBy).withFilter(filtered, patterns.toArray(String[]::new));
    }

    private static @Nullable Field nextField(ByteBuffer in) {
        int length = in.getInt();
        return length == ABSENT ? null : Field.of(next(in, length));
    }

    private static byte[] next(ByteBuffer in, int length) {
        byte[] item = new byte[length];
        in.get(item);
        return item;
    }

    void deleteAllBut(long id) {
        Arrays.stream(RankedFiles.list(disk, directory, SUFFIX))
                .filter(other -> other != id)
                .forEach(other -> disk.delete(fileOf(other)));
    }

    Path fileOf(long id) {
        return directory.resolve(id + SUFFIX);
    }

    private static long idOf(byte[] content) {
        CRC32C crc = new CRC32C();
        crc.update(content);
        return 1L << Integer.SIZE | crc.getValue();
    }
}
