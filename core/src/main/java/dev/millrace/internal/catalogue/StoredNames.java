package dev.millrace.internal.catalogue;

import dev.millrace.Name;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.files.DamageLog;
import dev.millrace.internal.offheap.Disk;
import java.nio.file.Path;
import java.util.NavigableMap;
import org.jspecify.annotations.Nullable;

/** The names that a catalogue file still holds, read once and past any damage. */
public final class StoredNames {

    private final Bindings bindings = new Bindings();

    private StoredNames() {}

    /** Reads the file that the header's word names or, with null for a header that is lost, the latest. */
    public static StoredNames read(Disk disk, Path store, @Nullable Long word, DamageLog damage) {
        StoredNames names = new StoredNames();
        long latest = disk.list(store).stream()
                .filter(name -> name.matches(Catalogue.FILE_PREFIX + "[0-9]{1,9}"))
                .mapToLong(name -> Long.parseLong(name.substring(Catalogue.FILE_PREFIX.length())))
                .max()
                .orElse(0);
        long generation = word == null ? latest : word >>> Catalogue.LENGTH_BITS;
        long length = word == null ? Integer.MAX_VALUE : word & ((1L << Catalogue.LENGTH_BITS) - 1);
        Path file = store.resolve(Catalogue.FILE_PREFIX + generation);
        byte[] bytes = damage.read(file, () -> disk.read(file, 0, (int) Math.min(length, Integer.MAX_VALUE)));
        if (bytes != null) {
            names.replay(file, new PacketReader(bytes), damage);
            if (word != null && bytes.length < length) {
                damage.report(file, bytes.length, "it should be %d bytes long".formatted(length));
            }
        } else if (generation != 0) {
            damage.report(file, 0, "the file is missing");
        }
        return names;
    }

    private void replay(Path file, PacketReader records, DamageLog damage) {
        boolean inDamage = false;
        while (records.hasMore()) {
            Binding binding = Binding.decode(records);
            if (binding != null) {
                bindings.apply(binding);
            } else {
                if (!inDamage) {
                    damage.report(file, records.offset(), "a name is cut short or fails its checksum");
                }
                records.skip(1);
            }
            inDamage = binding == null;
        }
    }

    public NavigableMap<Name, Long> list(Scope scope) {
        return bindings.list(scope);
    }

    public @Nullable Name nameOf(Scope scope, long serial) {
        return bindings.nameOf(scope, serial);
    }

    /** For salvage: gives a serial that has no name in this scope a free one. */
    public void adopt(Scope scope, long serial) {
        for (String name = "salvaged-" + serial; nameOf(scope, serial) == null; name += "_") {
            if (bindings.serialOf(scope, Name.of(name)) == null) {
                bindings.apply(new Binding(scope, serial, Name.of(name)));
            }
        }
    }

    public long highestSerial() {
        return bindings.all().stream().mapToLong(Binding::serial).max().orElse(0);
    }

    /** Makes them the catalogue of a new store, and returns the word for its header. */
    public long writeTo(Disk disk, Path store) {
        byte[] records = Binding.encode(bindings.all());
        disk.replace(store.resolve(Catalogue.FILE_PREFIX + 1), records, false);
        return 1L << Catalogue.LENGTH_BITS | records.length;
    }
}
