package dev.millrace.internal.audit;

import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.StoreOptions;
import dev.millrace.StreamStore;
import dev.millrace.Verification;
import dev.millrace.internal.catalogue.Scope;
import dev.millrace.internal.catalogue.StoredNames;
import dev.millrace.internal.files.DamageLog;
import dev.millrace.internal.files.FreshDirectory;
import dev.millrace.internal.log.file.LogControl;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;

/** Copies what is readable of a store into a new one. */
public final class Salvager {
    private Salvager() {}

    public static Verification salvage(Path from, Path to) {
        Findings findings = new Findings();
        DamageLog damage = findings.of(null);
        try (Source source = new Source(from, damage)) {
            FreshDirectory.require(source.directory(), to.toAbsolutePath());
            StoredNames committed = source.names(damage);
            long[] unnamed = source.unnamedStreams(committed);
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
                source.values(damage).forEach((key, value) -> target.values().setIfAbsent(key, value));
                copied.forEach(stream -> findings.add(stream.copyStages(copied)));
            }
        }
        return findings.toVerification();
    }
}
