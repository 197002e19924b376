package dev.millrace.internal.audit;

import dev.millrace.internal.catalogue.Scope;
import dev.millrace.internal.catalogue.StoredNames;
import dev.millrace.internal.files.DamageLog;
import dev.millrace.internal.files.StoreDirectory;
import dev.millrace.internal.files.StoreHeader;
import dev.millrace.internal.offheap.Disk;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.LongStream;
import org.agrona.concurrent.UnsafeBuffer;

/** Writes a salvaged store's header and catalogue. What has lost its name is called {@code salvaged-<serial>}. */
final class NameRepair {
    private static final long PLAUSIBLE_SERIALS = 1L << 32;

    // Entries name their producers by serials that the catalogue may have lost, or that belong to removed producers.
    private static final long SERIALS_LEFT_UNUSED = 1 << 20;

    private NameRepair() {}

    static void write(Source source, boolean damaged, Disk disk, Path to) {
        StoredNames names = damaged ? source.everyName() : source.names(DamageLog.IGNORED);
        for (long stream : source.unnamedStreams(names)) {
            names.adopt(Scope.STREAMS, stream);
        }
        for (long stream : names.list(Scope.STREAMS).values()) {
            source.forEachUnnamedChild(stream, names, (scope, child, directory) -> names.adopt(scope, child));
            if (damaged) {
                names.adopt(Scope.WATCHED, stream);
            }
        }
        UnsafeBuffer header = new UnsafeBuffer(source.header());
        long next = header.getLong(StoreHeader.NEXT_SERIAL_OFFSET);
        if (next <= names.highestSerial() || next > PLAUSIBLE_SERIALS) {
            header.putLong(StoreHeader.NEXT_SERIAL_OFFSET, names.highestSerial() + SERIALS_LEFT_UNUSED);
        }
        if (damaged && !Files.exists(to.resolve("values-" + header.getLong(StoreHeader.VALUES_OFFSET)))) {
            header.putLong(StoreHeader.VALUES_OFFSET, valueFiles(disk, to).max().orElse(0));
        }
        disk.createDirectory(to);
        long word = names.writeTo(disk, to);
        header.putLong(StoreHeader.CATALOGUE_OFFSET, word);
        header.putLong(StoreHeader.FLUSHED_NAMES_OFFSET, word);
        disk.replace(to.resolve(StoreDirectory.LOCK_FILE_NAME), new byte[0], false);
        disk.replace(to.resolve(StoreHeader.FILE_NAME), header.byteArray(), false);
    }

    static void forgetValues(Disk disk, Path store) {
        disk.write(store.resolve(StoreHeader.FILE_NAME), StoreHeader.VALUES_OFFSET, new byte[Long.BYTES]);
        valueFiles(disk, store).forEach(id -> disk.delete(store.resolve("values-" + id)));
    }

    private static LongStream valueFiles(Disk disk, Path store) {
        return disk.list(store).stream()
                .filter(name -> name.matches("values-[0-9]{1,18}"))
                .mapToLong(name -> Long.parseLong(name.substring("values-".length())));
    }
}
