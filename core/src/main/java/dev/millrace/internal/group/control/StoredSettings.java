package dev.millrace.internal.group.control;

import dev.millrace.DamagedStoreException;
import dev.millrace.GroupSettings;
import dev.millrace.internal.files.Failures;
import dev.millrace.internal.offheap.Disk;
import dev.millrace.internal.offheap.MappedRegion;
import dev.millrace.internal.offheap.TwinRecord;
import dev.millrace.internal.offheap.WatchedWord;
import java.nio.file.Path;
import java.util.Objects;
import org.agrona.MutableDirectBuffer;
import org.jspecify.annotations.Nullable;

/** A group's settings: a twin record in its file, and the {@link RulesFile} that this names. */
public final class StoredSettings {
    static final int OFFSET = 2816;

    private static final int WORDS = 78;

    private record Versioned(
            long version, GroupSettings settings, @Nullable Filter filter) {}

    private final Disk disk;
    private final RulesFile rules;
    private final MappedRegion region;
    private final TwinRecord record;
    private final WatchedWord version;
    private final boolean mayBeTorn;
    private volatile @Nullable Versioned known;

    StoredSettings(Disk disk, MappedRegion region, boolean mayBeTorn) {
        this.disk = disk;
        this.rules = new RulesFile(disk, Objects.requireNonNull(region.path().getParent()));
        this.region = region;
        this.mayBeTorn = mayBeTorn;
        record = new TwinRecord(region.buffer(), OFFSET, WORDS);
        version = record.watchVersion();
    }

    /** Puts the first settings into a group's file that is still being put together. */
    public static void initialise(MutableDirectBuffer file, Disk disk, Path directory, GroupSettings settings) {
        long id = new RulesFile(disk, directory).write(settings, RulesFile.NONE);
        TwinRecord.initialise(file, OFFSET, WORDS, GroupSettingsCodec.encode(settings, id));
    }

    /** As above, with the defaults. */
    static void initialise(MutableDirectBuffer file) {
        TwinRecord.initialise(file, OFFSET, WORDS, GroupSettingsCodec.encode(GroupSettings.defaults(), RulesFile.NONE));
    }

    long version() {
        return version.get();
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
        return last != null && last.version == version() ? last : load();
    }

    private Versioned load() {
        while (true) {
            long before = version();
            long[] words = words();
            long id = GroupSettingsCodec.rulesOf(words);
            GroupSettings settings = rules.addTo(GroupSettingsCodec.decode(words), id);
            if (settings != null) {
                Filter filter = settings.filterField()
                        .map(field -> new Filter(field, settings.filterPatterns()))
                        .orElse(null);
                Versioned loaded = new Versioned(before, settings, filter);
                known = loaded;
                return loaded;
            }
            if (before == version()) {
                throw new DamagedStoreException(rules.fileOf(id), 0, "it is missing, or fails its checksum");
            }
        }
    }

    private long[] words() {
        long[] previous = mayBeTorn && record.read() == null ? record.readPrevious() : null;
        return previous != null ? previous : Failures.intact(record, region);
    }

    void write(GroupSettings settings) {
        long before = GroupSettingsCodec.rulesOf(words());
        long id = rules.write(settings, before);
        record.write(GroupSettingsCodec.encode(settings, id));
        if (id != before) {
            // Whatever the sync mode, or a power loss could leave settings that name a deleted file.
            disk.flush(region.path());
            rules.deleteAllBut(id);
        }
    }

    /** For recovery. The record spans several sectors, so a write that was never flushed can have reached only some. */
    void undoTornWrite() {
        if (record.read() == null && record.readPrevious() != null) {
            record.undoWrite();
        }
    }
}
