package dev.millrace.internal.group.pending;

import dev.millrace.internal.files.Notes;
import dev.millrace.internal.files.RankedFiles;
import dev.millrace.internal.offheap.Disk;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Base64;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Why entries were rejected, until their dead letters are sent. In format 2 a file {@code <ordinal / 256>.reasons} has a
 * line {@code <ordinal> <Base64 of the UTF-8>.} for each, and the last for an ordinal counts. 0.1.0 needs a file for each.
 */
public final class Reasons {
    private static final String SUFFIX = ".reasons";
    private static final String SINGLE_SUFFIX = ".reason";
    private static final int RANGE_SHIFT = 8;
    private static final int LARGE_BYTES = 1 << 20;
    private static final Pattern LINE = Pattern.compile("\n([0-9]{1,18}) ((?:[A-Za-z0-9+/]{2,}+={0,2})?)\\.");

    private final Chunks chunks;
    private final Disk disk;
    private final Notes singles;
    private long @Nullable [] listedSingles;
    private final Map<Long, String> loaded = new HashMap<>();
    private long loadedRange = -1;

    /** For one thread. It may not see what is written after its first {@link #read}. */
    public Reasons(Chunks chunks) {
        this.chunks = chunks;
        this.disk = chunks.log().store().disk();
        this.singles = new Notes(disk, chunks.directory(), SINGLE_SUFFIX);
    }

    public void write(long ordinal, String reason) {
        if (chunks.log().store().format().version() == 1) {
            singles.write(ordinal, reason);
            return;
        }
        String line = "\n" + ordinal + " " + Base64.getEncoder().encodeToString(Notes.encode(reason)) + ".";
        disk.append(fileOf(ordinal >>> RANGE_SHIFT), line.getBytes(StandardCharsets.US_ASCII));
    }

    /** After a {@link #write} for an entry that was not rejected after all. */
    public void withdraw(long ordinal) {
        singles.delete(ordinal);
    }

    public @Nullable String read(long ordinal, long state) {
        if (SlotState.consumer(state) == SlotState.HAS_REASON && loadedRange != ordinal >>> RANGE_SHIFT) {
            load(ordinal >>> RANGE_SHIFT);
        }
        String encoded = SlotState.consumer(state) == SlotState.HAS_REASON ? loaded.get(ordinal) : null;
        if (encoded == null || encoded.isEmpty() || encoded.length() % 4 != 0) {
            return isSingle(ordinal) ? singles.read(ordinal) : null;
        }
        return new String(Base64.getDecoder().decode(encoded), StandardCharsets.UTF_8);
    }

    private void load(long range) {
        loaded.clear();
        byte[] bytes = disk.read(fileOf(range), 0, Integer.MAX_VALUE);
        if (bytes != null) {
            LINE.matcher(new String(bytes, StandardCharsets.ISO_8859_1))
                    .results()
                    .forEach(line -> loaded.put(Long.valueOf(line.group(1)), line.group(2)));
        }
        loadedRange = range;
    }

    private boolean isSingle(long ordinal) {
        listedSingles =
                listedSingles != null ? listedSingles : RankedFiles.list(disk, chunks.directory(), SINGLE_SUFFIX);
        return Arrays.binarySearch(listedSingles, ordinal) >= 0;
    }

    public void onSent(long ordinal) {
        if (isSingle(ordinal)) {
            singles.delete(ordinal);
        }
    }

    /** Deletes the files that no record needs, or can come to need. Needs the group's lock. */
    public void sweep(SlotCursor slots) {
        for (long range : RankedFiles.list(disk, chunks.directory(), SUFFIX)) {
            long end = (range + 1) << RANGE_SHIFT;
            // A large one at the cursor goes too, at the small risk of a letter without its reason.
            boolean closed =
                    end <= CursorWord.ordinal(chunks.control().cursor()) || disk.size(fileOf(range)) > LARGE_BYTES;
            if (closed && slots.nextBelow(range << RANGE_SHIFT, end) == SlotCursor.NONE) {
                disk.delete(fileOf(range));
            }
        }
    }

    private Path fileOf(long range) {
        return chunks.directory().resolve(range + SUFFIX);
    }
}
