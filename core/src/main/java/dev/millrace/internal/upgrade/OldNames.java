package dev.millrace.internal.upgrade;

import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.internal.append.lane.Numbering;
import dev.millrace.internal.append.lane.Resting;
import dev.millrace.internal.catalogue.Binding;
import dev.millrace.internal.catalogue.Scope;
import dev.millrace.internal.codec.Checked;
import dev.millrace.internal.files.DamageLog;
import dev.millrace.internal.files.StoreHeader;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Converts the catalogue, record for record. An old one is little-endian, and its checksum is inverted for kinds above 5.
 *
 * <pre>
 * 0        4                   8      12       20       28
 * | CRC32C | name length or -1 | kind | parent | serial | name |
 * </pre>
 */
final class OldNames {
    private static final int NAME_OFFSET = 28;
    private static final int LENGTH_BITS = 40;
    private static final int LAST_PLAIN_KIND = 5;
    private static final int FENCE = 6;
    private static final int RESTING_FACTS = 8;
    private static final int SHELF = 9;

    private final Map<Long, Set<Long>> shelves = new TreeMap<>();
    private final ByteArrayOutputStream converted = new ByteArrayOutputStream();

    /** Writes the new file, and sets the words of {@code header} that are places in it. */
    OldNames(Staging staging, UnsafeBuffer header) {
        long word = header.getLong(StoreHeader.CATALOGUE_OFFSET);
        if (word == 0) {
            return;
        }
        long start = word >>> LENGTH_BITS << LENGTH_BITS;
        long flushed = header.getLong(StoreHeader.FLUSHED_NAMES_OFFSET);
        // After a power loss, what came after the flushed part may be torn. The engine checks the streams that it
        // names.
        boolean mayBeTorn = header.getLong(StoreHeader.UNFLUSHED_IN_OFFSET) != 0 && flushed >= start && flushed < word;
        Path file = staging.from.resolve("catalogue-" + (word >>> LENGTH_BITS));
        byte[] bytes = Objects.requireNonNullElse(staging.disk.read(file, 0, (int) (word - start)), new byte[0]);
        ByteBuffer records = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);

        convertUpTo(records, (mayBeTorn ? flushed : word) - start, file, staging.lost);
        header.putLong(StoreHeader.FLUSHED_NAMES_OFFSET, start + converted.size());
        for (Binding record = next(records); record != null; record = next(records)) {
            convert(record);
        }
        header.putLong(StoreHeader.CATALOGUE_OFFSET, start + converted.size());
        staging.write(file, converted.toByteArray());
    }

    private void convertUpTo(ByteBuffer records, long end, Path file, DamageLog lost) {
        for (boolean inDamage = false; records.position() < end; ) {
            Binding record = next(records);
            if (record != null) {
                convert(record);
            } else {
                if (!inDamage) {
                    lost.report(file, records.position(), "a name is missing, cut short or fails its checksum");
                }
                if (!records.hasRemaining()) {
                    return;
                }
                records.get();
            }
            inDamage = record == null;
        }
    }

    /** Null, without moving, if the record is not whole. */
    private static @Nullable Binding next(ByteBuffer records) {
        int start = records.position();
        int nameLength = records.remaining() < NAME_OFFSET ? Integer.MAX_VALUE : records.getInt(start + 4);
        if (nameLength > Math.min(Name.MAX_BYTES, records.remaining() - NAME_OFFSET)) {
            return null;
        }
        byte[] name = new byte[Math.max(0, nameLength)];
        int kind = records.getInt(start + 8);
        byte[] covered = new byte[NAME_OFFSET - 4 + name.length];
        records.get(start + 4, covered);
        int checksum = Checked.checksum(covered, covered.length);
        if (records.getInt(start) != (kind > LAST_PLAIN_KIND ? ~checksum : checksum)) {
            return null;
        }
        records.position(start + NAME_OFFSET).get(name);
        return new Binding(
                new Scope(kind, records.getLong(start + 12)),
                records.getLong(start + 20),
                nameLength < 0 ? null : Name.of(name));
    }

    private void convert(Binding record) {
        Name name = record.name();
        switch (record.scope().kind()) {
            case FENCE -> {}
            case SHELF -> {
                Set<Long> ofStream = shelves.computeIfAbsent(record.scope().parent(), stream -> new HashSet<>());
                ofStream.remove(record.serial());
                if (name != null) {
                    ofStream.add(record.serial());
                }
            }
            case RESTING_FACTS -> keep(new Binding(record.scope(), record.serial(), name == null ? null : facts(name)));
            default -> keep(record);
        }
    }

    /** They were the text {@code <number> <ID> <kind> <label>}. */
    private static Name facts(Name text) {
        String[] words = text.toString().split(" ", -1);
        Numbering numbering = new Numbering(Numbering.Kind.valueOf(words[2]), 0, Long.parseLong(words[3]));
        return new Resting(numbering, Long.parseLong(words[0]), StreamId.parse(words[1])).facts();
    }

    private void keep(Binding record) {
        converted.writeBytes(Binding.encode(List.of(record)));
    }

    /** By their streams' serials. */
    Map<Long, Set<Long>> shelves() {
        shelves.values().removeIf(Set::isEmpty);
        return shelves;
    }
}
