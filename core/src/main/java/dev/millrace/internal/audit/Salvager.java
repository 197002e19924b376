package dev.millrace.internal.audit;

import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.StoreOptions;
import dev.millrace.StreamStore;
import dev.millrace.Verification;
import dev.millrace.internal.catalogue.Scope;
import dev.millrace.internal.catalogue.StoredNames;
import dev.millrace.internal.log.file.LogControl;
import dev.millrace.internal.platform.DamageLog;
import dev.millrace.internal.platform.Failures;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.Objects;

/** Copies what is readable of a store into a new one. */
public final class Salvager {
    private Salvager() {}

    public static Verification salvage(Path from, Path to) {
        Findings findings = new Findings();
        DamageLog damage = findings.of(null);
        try (Source source = new Source(from, damage)) {
            requireFresh(source, to.toAbsolutePath());
            StoredNames committed = source.names(damage);
            long[] unnamed = source.unnamed(source.directory(), "s", committed, Scope.STREAMS);
            StoredNames names = unnamed.length == 0 ? committed : source.everyName();

            // With no housekeeper, retention cannot trim what has just been rescued.
            StoreOptions options = StoreOptions.defaults().withCallerHousekeeping(true);
            try (StreamStore target = StreamStore.open(to, options)) {
                NavigableMap<Name, Long> streams = names.list(Scope.STREAMS);
                for (long serial : unnamed) {
                    damage.report(source.streamDirectory(serial), 0, Findings.NO_NAME);
                    if (!streams.containsValue(serial)) {
                        streams.put(StreamSalvage.standIn(streams, serial), serial);
                    }
                }
                List<StreamSalvage> copied = new ArrayList<>();
                streams.forEach((name, serial) -> {
                    try {
                        StreamSalvage stream = new StreamSalvage(source, names, name, serial, target);
                        findings.add(stream.run());
                        copied.add(stream);
                    } catch (MillraceException e) {
                        if (!source.isDeleted(serial)
                                || Files.exists(source.streamDirectory(serial).resolve(LogControl.FILE_NAME))) {
                            throw e;
                        }
                        target.deleteStream(name);
                    }
                });
                copied.forEach(stream -> findings.add(stream.copyStages(copied)));
            }
        }
        return findings.toVerification();
    }

    private static void requireFresh(Source source, Path to) {
        Path existing = to;
        while (!Files.exists(existing)) {
            existing = Objects.requireNonNull(existing.getParent());
        }
        try {
            if (existing.toRealPath()
                    .resolve(existing.relativize(to))
                    .normalize()
                    .startsWith(source.directory().toRealPath())) {
                throw new IllegalArgumentException(
                        "%s is inside the store to be salvaged. Choose a directory outside it."
                                .formatted(Name.of(to.toString())));
            }
        } catch (IOException e) {
            throw Failures.ofIo(to, "inspect", existing, e);
        }
        if (Files.exists(to)
                && (!Files.isDirectory(to) || !source.disk().list(to).isEmpty())) {
            throw new IllegalArgumentException("%s is not an empty directory. Salvage into one that is empty or absent."
                    .formatted(Name.of(to.toString())));
        }
    }
}
