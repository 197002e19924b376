package dev.millrace.internal.group.pending;

import dev.millrace.DamagedStoreException;
import dev.millrace.GroupSettings;
import dev.millrace.internal.files.Failures;
import dev.millrace.internal.offheap.Disk;
import dev.millrace.internal.offheap.MappedRegion;
import dev.millrace.internal.offheap.TwinRecord;
import dev.millrace.internal.offheap.WatchedWord;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A group's settings: a twin record of 24 words and, once it has been written in format 2, one of 78 that stands in for it. */
final class StoredSettings {
    static final int NARROW_WORDS = 24;
    private static final int WIDE_WORDS = 78;

    private record Versioned(
            long version, GroupSettings settings, @Nullable Filter filter) {}

    private final Disk disk;
    private final RulesFile rules;
    private final MappedRegion region;
    private final TwinRecord narrow;
    private final TwinRecord wide;
    private final WatchedWord narrowVersion;
    private final WatchedWord wideVersion;
    private final boolean mayBeTorn;
    private volatile @Nullable Versioned known;

    StoredSettings(Disk disk, MappedRegion region, int narrowOffset, int wideOffset, boolean mayBeTorn) {
        this.disk = disk;
        this.rules = new RulesFile(disk, Objects.requireNonNull(region.path().getParent()));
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
        return current().settings;
    }

    @Nullable
    Filter filter() {
        return current().filter;
    }

    private Versioned current() {
        Versioned last = known;
        return last != null && last.version == narrowVersion.get() + wideVersion.get() ? last : load();
    }

    private Versioned load() {
        while (true) {
            long version = narrowVersion.get() + wideVersion.get();
            long[] words = words();
            long id = GroupSettingsCodec.rulesOf(words);
            GroupSettings settings = rules.addTo(GroupSettingsCodec.decode(words), id);
            if (settings != null) {
                Filter filter = settings.filterField()
                        .map(field -> new Filter(field, settings.filterPatterns()))
                        .orElse(null);
                Versioned loaded = new Versioned(version, settings, filter);
                known = loaded;
                return loaded;
            }
            if (version == narrowVersion.get() + wideVersion.get()) {
                throw new DamagedStoreException(rules.fileOf(id), 0, "it is missing, or fails its checksum");
            }
        }
    }

    private long[] words() {
        TwinRecord record =
                wide.version() == 0 || (mayBeTorn && wide.version() == 1 && wide.read() == null) ? narrow : wide;
        long[] previous = mayBeTorn && record.read() == null ? record.readPrevious() : null;
        return previous != null ? previous : Failures.intact(record, region);
    }

    void write(int format, GroupSettings settings) {
        long before = GroupSettingsCodec.rulesOf(words());
        long id = rules.write(settings, before);
        long[] words = GroupSettingsCodec.encode(settings, id);
        if (format == 1) {
            narrow.write(Arrays.copyOf(words, GroupSettingsCodec.FORMAT_ONE_WORDS));
        } else {
            wide.write(words);
        }
        if (id != before) {
            // Whatever the sync mode, or a power loss could leave settings that name a deleted file.
            disk.flush(region.path());
            rules.deleteAllBut(id);
        }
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
