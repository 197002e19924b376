package dev.millrace.internal.audit;

import dev.millrace.Name;
import dev.millrace.RoleHeldException;
import dev.millrace.StreamStore;
import dev.millrace.Value;
import dev.millrace.Verification;
import dev.millrace.internal.append.inbox.NewInboxes;
import dev.millrace.internal.catalogue.Catalogue;
import dev.millrace.internal.catalogue.Scope;
import dev.millrace.internal.context.StoreContext;
import dev.millrace.internal.copy.Backup;
import dev.millrace.internal.files.DamageLog;
import dev.millrace.internal.files.FileCopier;
import dev.millrace.internal.files.FreshDirectory;
import dev.millrace.internal.files.StoreDirectory;
import dev.millrace.internal.files.StoreFormat;
import dev.millrace.internal.offheap.Disk;
import dev.millrace.internal.values.ValueStore;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.agrona.CloseHelper;

/**
 * Copies a store's files, repairs those that are damaged in the copy, and lets recovery do the rest. So identities, ordinals and
 * all that refers to them stay as they are.
 */
public final class Salvager {
    private static final String NOT_COPIED = "store|lock|catalogue-.*|node|node\\.socket|cluster|bells|lost\\+found";

    private Salvager() {}

    public static Verification salvage(Path store, Path target) {
        Path from = store.toAbsolutePath();
        Path to = target.toAbsolutePath();
        try (Source source = new Source(from, DamageLog.IGNORED)) {
            FreshDirectory.require(from, to);
            long fingerprint = source.fingerprint();
            boolean inUse = source.isInUse();
            Findings findings = Verifier.check(from).moved(from, to);
            if (inUse && !findings.isSound()) {
                throw inUse(from);
            }
            Disk disk = StoreDirectory.disk(to, false, false);
            try {
                if (inUse) {
                    Backup.run(from, to);
                } else {
                    copy(source, from, new FileCopier(to));
                    NameRepair.write(source, findings.blamesStoreItself(), disk, to);
                    if (source.isInUse() || source.fingerprint() != fingerprint) {
                        throw inUse(from);
                    }
                    repair(to, Files.exists(from.resolve("node")), findings);
                }
                return Verifier.check(to).toVerification(findings.moved(to, from));
            } catch (RuntimeException e) {
                disk.list(to).forEach(name -> disk.deleteTree(to.resolve(name)));
                throw e;
            }
        }
    }

    private static RoleHeldException inUse(Path store) {
        return new RoleHeldException(
                "%s is in use, so a salvage could miss what is being written. Stop the processes that have it open, and try again."
                        .formatted(Name.of(store.toString())));
    }

    private static void copy(Source source, Path path, FileCopier copier) {
        Path name = source.directory().relativize(path);
        if (Files.isRegularFile(path)) {
            copier.copy(path, name);
        } else if (Files.isDirectory(path)) {
            source.disk().list(path).stream()
                    .filter(child -> !FileCopier.isUnfinished(child)
                            && !name.resolve(child).toString().matches(NOT_COPIED))
                    .forEach(child -> copy(source, path.resolve(child), copier));
        }
    }

    /** Before the copy is opened, which finishes any transaction. */
    private static void repairValues(Path to) {
        Findings damage = new Findings();
        Map<Name, Value> sound;
        try (Source copy = new Source(to, DamageLog.IGNORED)) {
            sound = copy.values(damage.of(null));
        }
        if (!damage.isSound()) {
            NameRepair.forgetValues(StoreDirectory.disk(to, false, false), to);
            try (StoreContext files = StoreContext.open(to, Backup.OPTIONS, false);
                    ValueStore values = new ValueStore(files)) {
                sound.forEach(
                        (key, value) -> values.compareAndExchange(key, Optional.empty(), Optional.of(value), 0, 0));
                values.sync();
            }
        }
    }

    private static void repair(Path to, boolean hadNode, Findings findings) {
        if (findings.blamesStoreItself()) {
            // Without its header or its name, a stream could not be checked in full.
            findings.add(Verifier.check(to));
            repairValues(to);
        }
        List<StreamRepair> streams = new ArrayList<>();
        try (StoreContext files = StoreContext.open(to, Backup.OPTIONS, false)) {
            boolean clustered = hadNode || files.format().requires(StoreFormat.CLUSTER);
            // The producer of one that cannot be opened makes another.
            NewInboxes.forEach(
                    files, (file, offset, problem, id) -> files.disk().delete(file), sound -> {});
            Catalogue names = new Catalogue(files);
            names.list(Scope.STREAMS)
                    .forEach((name, serial) -> streams.add(new StreamRepair(files, names, name, serial, findings)));
            streams.forEach(stream -> stream.run(clustered));
            streams.forEach(stream -> stream.repairPositions(streams));
            try (StreamStore copy = Backup.openCopy(to, clustered, List.of(Scope::restingOf))) {
                streams.forEach(stream -> stream.finish(copy));
            }
            files.disk().flushTree(to);
        } finally {
            CloseHelper.closeAll(streams);
        }
    }
}
