package dev.millrace.internal.group.control;

import dev.millrace.Field;
import dev.millrace.GroupSettings;
import dev.millrace.internal.codec.Checked;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.files.RankedFiles;
import dev.millrace.internal.offheap.Disk;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A group's order and filter, which do not fit its settings' record. That names a file {@code <id>.rules}, whose ID is
 * 2^32 plus the CRC32C of its packet. It is a {@link Checked} record, and is never changed.
 */
final class RulesFile {
    static final long NONE = 0;

    private static final String SUFFIX = ".rules";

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
        byte[] content = Checked.toBytes(put(new PacketWriter(), settings));
        long id = idOf(content);
        if (id != current) {
            disk.replace(fileOf(id), content, true);
            disk.flush(directory);
        }
        return id;
    }

    /** The order's field and the filter's, each after a flag that says whether there is one, and then the patterns. */
    static PacketWriter put(PacketWriter packet, GroupSettings settings) {
        Stream.of(settings.orderBy(), settings.filterField())
                .forEach(field -> packet.put(field.isPresent())
                        .put(field.map(Field::toBytes).orElse(new byte[0])));
        settings.filterPatterns().forEach(packet::put);
        return packet;
    }

    /** {@code settings} with the rules of this ID; null if their file is missing or damaged. */
    @Nullable
    GroupSettings addTo(GroupSettings settings, long id) {
        if (id == NONE) {
            return settings;
        }
        byte[] content = disk.read(fileOf(id), 0, MOST_BYTES);
        GroupSettings ruled = Checked.read(content, packet -> addTo(settings, packet));
        return content != null && ruled != null && idOf(content) == id ? ruled : null;
    }

    /** {@code settings} with the rules that are the rest of this packet. */
    static GroupSettings addTo(GroupSettings settings, PacketReader packet) {
        Field orderBy = readField(packet);
        Field filtered = readField(packet);
        List<String> patterns = new ArrayList<>();
        while (packet.hasMore()) {
            patterns.add(packet.text());
        }
        return settings.withOrderBy(orderBy).withFilter(filtered, patterns.toArray(String[]::new));
    }

    private static @Nullable Field readField(PacketReader packet) {
        boolean present = packet.flag();
        byte[] name = packet.bytes();
        return present ? Field.of(name) : null;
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
        return 1L << Integer.SIZE
                | Integer.toUnsignedLong(Checked.checksum(content, content.length - Checked.CHECKSUM_BYTES));
    }
}
