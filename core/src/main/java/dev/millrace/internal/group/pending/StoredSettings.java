package dev.millrace.internal.group.pending;

import dev.millrace.GroupSettings;
import dev.millrace.internal.offheap.MappedRegion;
import dev.millrace.internal.offheap.TwinRecord;
import dev.millrace.internal.offheap.WatchedWord;
import dev.millrace.internal.platform.Failures;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A group's settings: a twin record of 24 words and, once it has been written in format 2, one of 78 that stands in for it. */
final class StoredSettings {
    static final int NARROW_WORDS = 24;
    private static final int WIDE_WORDS = 78;

    private record Versioned(long version, GroupSettings settings) {}

    private final MappedRegion region;
    private final TwinRecord narrow;
    private final TwinRecord wide;
    private final WatchedWord narrowVersion;
    private final WatchedWord wideVersion;
    private final boolean mayBeTorn;
    private volatile @Nullable Versioned known;

    StoredSettings(MappedRegion region, int narrowOffset, int wideOffset, boolean mayBeTorn) {
        this.region = region;
        this.mayBeTorn = mayBeTorn;
        narrow = new TwinRecord(region.buffer(), narrowOffset, NARROW_WORDS);
        wide = new TwinRecord(region.buffer(), wideOffset, WIDE_WORDS);
        narrowVersion = narrow.watchVersion();
        wideVersion = wide.watchVersion();
    }

    long version() {
        return narrowVersion.peek() + wideVersion.get();
    }

    GroupSettings read() {
        long version = narrowVersion.get() + wideVersion.get();
        Versioned last = known;
        if (last == null || last.version != version) {
            last = known = new Versioned(version, GroupSettingsCodec.decode(words()));
        }
        return last.settings;
    }

    private long[] words() {
        TwinRecord record =
                wide.version() == 0 || (mayBeTorn && wide.version() == 1 && wide.read() == null) ? narrow : wide;
        long[] previous = mayBeTorn && record.read() == null ? record.readPrevious() : null;
        return previous != null ? previous : Failures.intact(record, region);
    }

    void write(int format, GroupSettings settings) {
        (format == 1 ? narrow : wide).write(GroupSettingsCodec.encode(settings));
    }

    /** For recovery. The records span several sectors, so a write that was never flushed can have reached only some. */
    void undoTornWrite() {
        for (TwinRecord record : List.of(narrow, wide)) {
            if (record.version() > 0
                    && record.read() == null
                    && (record.readPrevious() != null || (record.equals(wide) && wide.version() == 1))) {
                record.undoWrite();
            }
        }
    }
}
