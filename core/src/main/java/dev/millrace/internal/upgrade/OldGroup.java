package dev.millrace.internal.upgrade;

import dev.millrace.DamagedStoreException;
import dev.millrace.Field;
import dev.millrace.GroupSettings;
import dev.millrace.StreamId;
import dev.millrace.internal.codec.Checked;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.files.FileHeader;
import dev.millrace.internal.files.Notes;
import dev.millrace.internal.files.RankedFiles;
import dev.millrace.internal.group.control.Shares;
import dev.millrace.internal.group.control.StoredSettings;
import dev.millrace.internal.group.pending.PendingChunk;
import dev.millrace.internal.group.slot.SlotLayout;
import dev.millrace.internal.group.slot.SlotState;
import dev.millrace.internal.offheap.Disk;
import dev.millrace.internal.offheap.MappedRegion;
import dev.millrace.internal.offheap.TwinRecord;
import dev.millrace.internal.settings.SettingWords;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/** Converts the directory of a group. Its file and its chunks may each be of format 1 or 2. */
final class OldGroup {
    private static final int GROUP_BYTES = 8192;
    private static final int FIRST_SEAT_OFFSET = 4096;
    private static final int NARROW_SETTINGS_OFFSET = 768;
    private static final int NARROW_SETTINGS_WORDS = 24;
    // The bounds follow the narrow settings, and 0.1.0 did not keep them. Zero is a bound that is not known.
    private static final int BOUNDS_END = 1944;
    private static final int TRIMMED_ROWS_OFFSET = 1952;
    private static final int WIDE_SETTINGS_OFFSET = 2816;
    private static final int WIDE_SETTINGS_WORDS = 78;
    private static final int RULES_WORD = 24;
    private static final int TRIMMED_ROW_BYTES = 16;
    private static final int TRIMMED_RING_BYTES = TRIMMED_ROW_BYTES << 16;
    private static final Pattern REASON_LINE = Pattern.compile("\n([0-9]{1,18}) ([A-Za-z0-9+/]{2,}+={0,2})\\.");

    private final Staging staging;
    private final Disk disk;
    private final Path directory;
    private final boolean mayBeTorn;

    private OldGroup(Staging staging, Path directory, boolean mayBeTorn) {
        this.staging = staging;
        this.disk = staging.disk;
        this.directory = directory;
        this.mayBeTorn = mayBeTorn;
    }

    static void convert(Staging staging, Path directory, OldLog log, boolean mayBeTorn) {
        OldGroup group = new OldGroup(staging, directory, mayBeTorn);
        staging.convertEach(directory, file -> {
            if (!log.convert(file)) {
                group.convert(file);
            }
        });
        // Last, since a line counts for more than a file of 0.1.0.
        for (long range : RankedFiles.list(staging.disk, directory, ".reasons")) {
            group.convertReasons(directory.resolve(range + ".reasons"));
        }
    }

    private void convert(Path file) {
        String name = String.valueOf(file.getFileName());
        switch (name.replaceFirst("^[0-9]{1,18}\\.", "N.")) {
            case "group" -> convertControl(file);
            case "N.pel", "N.next" -> convertChunk(file);
            case "N.error" -> convertNote(staging, file, Notes.Kind.ERROR);
            case "N.reason" -> convertNote(staging, file, Notes.Kind.REASON);
            case "N.reasons", "N.rules", "trimmed" -> {}
            default -> staging.carry(file);
        }
    }

    /** A file {@code <key>.<kind>} of UTF-8. */
    static void convertNote(Staging staging, Path file, Notes.Kind kind) {
        byte[] text = staging.disk.read(file, 0, Integer.MAX_VALUE);
        if (text != null && text.length > 0) {
            long key = Long.parseLong(String.valueOf(file.getFileName()).replaceFirst("\\..*", ""));
            new Notes(
                            staging.disk,
                            Objects.requireNonNull(staging.newPathOf(file).getParent()),
                            kind)
                    .write(key, new String(text, StandardCharsets.UTF_8));
        }
    }

    private void convertReasons(Path file) {
        Notes notes = new Notes(disk, staging.newPathOf(directory), Notes.Kind.REASON);
        REASON_LINE
                .matcher(new String(read(file, Integer.MAX_VALUE), StandardCharsets.ISO_8859_1))
                .results()
                .filter(line -> line.group(2).length() % 4 == 0)
                .forEach(line -> notes.write(
                        Long.parseLong(line.group(1)),
                        new String(Base64.getDecoder().decode(line.group(2)), StandardCharsets.UTF_8)));
    }

    private void convertControl(Path file) {
        UnsafeBuffer old = staging.readOrCarry(FileHeader.GROUP, file);
        if (old == null) {
            return;
        }
        long serial = FileHeader.fact(old, 0);
        UnsafeBuffer control = Staging.withNewHeader(FileHeader.GROUP, old, GROUP_BYTES, serial);
        control.setMemory(NARROW_SETTINGS_OFFSET, BOUNDS_END - NARROW_SETTINGS_OFFSET, (byte) 0);
        control.setMemory(WIDE_SETTINGS_OFFSET, FIRST_SEAT_OFFSET - WIDE_SETTINGS_OFFSET, (byte) 0);
        try {
            StoredSettings.initialise(control, disk, staging.newPathOf(directory), settingsIn(old, file));
        } catch (DamagedStoreException e) {
            // With no settings, the new group fails its checksum as the old one did.
            staging.carried.report(e.file(), e.offset(), e.problem());
        }
        control.putLong(TRIMMED_ROWS_OFFSET, convertTrimmed(old.getLong(TRIMMED_ROWS_OFFSET)));
        staging.write(file, control.byteArray());

        // A file of format 1 has every seat.
        if (IntStream.range(GROUP_BYTES, old.capacity()).anyMatch(offset -> old.getByte(offset) != 0)) {
            int length = old.capacity() - FIRST_SEAT_OFFSET;
            UnsafeBuffer seats = FileHeader.SEATS.newHead(length, length, serial);
            seats.putBytes(GROUP_BYTES - FIRST_SEAT_OFFSET, old, GROUP_BYTES, old.capacity() - GROUP_BYTES);
            staging.write(directory.resolve("seats"), seats.byteArray());
        }
    }

    /** The wide record stands in for the narrow one once it has been written. A write that a power loss tore does not count. */
    private GroupSettings settingsIn(UnsafeBuffer old, Path file) {
        TwinRecord wide = new TwinRecord(old, WIDE_SETTINGS_OFFSET, WIDE_SETTINGS_WORDS);
        TwinRecord narrow = new TwinRecord(old, NARROW_SETTINGS_OFFSET, NARROW_SETTINGS_WORDS);
        TwinRecord record =
                wide.version() == 0 || (mayBeTorn && wide.version() == 1 && wide.read() == null) ? narrow : wide;
        long[] words = mayBeTorn && record.read() == null ? record.readPrevious() : record.read();
        if (words == null) {
            throw new DamagedStoreException(file, record.offset(), "a record fails its checksum");
        }
        GroupSettings settings = SettingWords.decode(GroupSettings.defaults(), words);
        return words.length > RULES_WORD && words[RULES_WORD] != 0 ? withRules(settings, words[RULES_WORD]) : settings;
    }

    /** The order's field, the filter's field and the patterns: each an i32 length, or -1 for none, and the bytes. */
    private GroupSettings withRules(GroupSettings settings, long id) {
        Path file = directory.resolve(id + ".rules");
        byte[] content = read(file, Integer.MAX_VALUE);
        if (content.length == 0 || Checked.checksum(content, content.length) != (int) id) {
            throw new DamagedStoreException(file, 0, "it is missing, or fails its checksum");
        }
        ByteBuffer rules = ByteBuffer.wrap(content).order(ByteOrder.LITTLE_ENDIAN);
        Field orderBy = nextField(rules);
        Field filtered = nextField(rules);
        List<String> patterns = new ArrayList<>();
        while (rules.hasRemaining()) {
            patterns.add(new String(Staging.take(rules, rules.getInt()), StandardCharsets.UTF_8));
        }
        return settings.withOrderBy(orderBy).withFilter(filtered, patterns.toArray(String[]::new));
    }

    private static @Nullable Field nextField(ByteBuffer rules) {
        int length = rules.getInt();
        return length < 0 ? null : Field.of(Staging.take(rules, length));
    }

    /** Numbers the rows of the ring afresh, oldest first, and returns how many there are. */
    private long convertTrimmed(long written) {
        UnsafeBuffer ring = new UnsafeBuffer(read(directory.resolve("trimmed"), TRIMMED_RING_BYTES));
        Notes notes = new Notes(disk, staging.newPathOf(directory), Notes.Kind.TRIMMED);
        int rows = ring.capacity() / TRIMMED_ROW_BYTES;
        long count = 0;
        for (int row = 0; row < rows; row++) {
            int offset = Math.floorMod(written + row, rows) * TRIMMED_ROW_BYTES;
            StreamId id = new StreamId(ring.getLong(offset), ring.getLong(offset + Long.BYTES));
            if (!id.equals(StreamId.MIN)) {
                notes.write(count++, new PacketWriter().put(id));
            }
        }
        return count;
    }

    /** A chunk of format 1 has no count of slots and no due index. */
    private void convertChunk(Path file) {
        UnsafeBuffer old = staging.readOrCarry(FileHeader.PENDING, file);
        if (old == null) {
            return;
        }
        long[] facts = IntStream.range(0, 5)
                .mapToLong(index -> FileHeader.fact(old, index))
                .toArray();
        int slots = facts[4] != 0 ? (int) facts[4] : (old.capacity() - SlotLayout.offsetOf(0)) / SlotLayout.BYTES;
        facts[4] = slots;
        int length = PendingChunk.lengthFor(slots, facts[3] != 0);
        staging.write(
                file,
                Staging.withNewHeader(FileHeader.PENDING, old, length, facts).byteArray());
        MappedRegion region = Objects.requireNonNull(disk.map(staging.newPathOf(file)));
        try (PendingChunk chunk = new PendingChunk(facts[1], region)) {
            PendingChunk.buildIndex(region.buffer());
            boolean forClaims = !wasTakingOver();
            for (int slot = 0; slot < slots; slot++) {
                long state = chunk.state(slot);
                // 0.1.0 did not say in the slot that it had saved a reason.
                if (SlotState.kind(state) == SlotState.DEAD
                        && Files.exists(directory.resolve(chunk.ordinalOf(slot) + ".reason"))) {
                    chunk.setState(
                            slot,
                            SlotState.changed(state, SlotState.DEAD, SlotState.HAS_REASON, SlotState.millis(state)));
                } else if (forClaims && SlotState.kind(state) == SlotState.RELEASED && SlotState.consumer(state) == 0) {
                    chunk.setState(
                            slot,
                            SlotState.changed(
                                    state, SlotState.RELEASED, SlotState.FOR_CLAIMS, SlotState.millis(state)));
                }
            }
        }
    }

    /** Whether its reads took what was released, which no slot said then. */
    private boolean wasTakingOver() {
        Path file = directory.resolve("group");
        byte[] control = read(file, GROUP_BYTES);
        try {
            return Files.exists(directory.resolve(Shares.FILE_NAME))
                    || control.length < GROUP_BYTES
                    || settingsIn(new UnsafeBuffer(control), file).takeoverOnDeath();
        } catch (DamagedStoreException reportedWithTheControlFile) {
            return true;
        }
    }

    private byte[] read(Path file, int mostBytes) {
        return Objects.requireNonNullElse(disk.read(file, 0, mostBytes), new byte[0]);
    }
}
