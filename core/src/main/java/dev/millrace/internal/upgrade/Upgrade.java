package dev.millrace.internal.upgrade;

import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.RoleHeldException;
import dev.millrace.StoreFullException;
import dev.millrace.StoreOptions;
import dev.millrace.Verification;
import dev.millrace.internal.files.Failures;
import dev.millrace.internal.files.FileHeader;
import dev.millrace.internal.files.FreshDirectory;
import dev.millrace.internal.files.Space;
import dev.millrace.internal.files.StoreDirectory;
import dev.millrace.internal.files.StoreHeader;
import dev.millrace.internal.locks.LockFiles;
import dev.millrace.internal.offheap.Disk;
import dev.millrace.internal.offheap.kernel.LockFile;
import dev.millrace.internal.text.Warnings;
import dev.millrace.internal.threads.Patience;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The migration. It builds the new store beside the old one's files, commits by one write, and then swaps the files. Whoever
 * finds it cut short carries on from the row that the files show.
 *
 * <pre>
 * header   directory         what is done
 * old      -                 convert into upgrade-new, flush, and mark the header: the commit, at which old releases stop
 * old      upgrade-new       delete that, and start again
 * marked   upgrade-new       delete the old files, and rename it to upgrade-moving
 * marked   upgrade-moving    move its files up, the header last
 * new      upgrade-moving    remove it
 * </pre>
 */
public final class Upgrade {
    private static final long MOST_AUTOMATIC_BYTES = 1L << 30;
    private static final String STAGED = "upgrade-new";
    private static final String MOVING = "upgrade-moving";

    // Old releases lock only the bytes below this one, and the engine only bytes far above it.
    private static final long OWN_BYTE = 1L << 61;
    private static final Duration FOR_EVER = Duration.ofDays(365);
    // Long enough for an old process that is only probing a lock, or closing the store.
    private static final Duration SETTLING = Duration.ofMillis(300);

    private final Path directory;
    private final Disk disk;
    private final Consumer<String> progress;
    private final List<Verification.Problem> problems = new ArrayList<>();

    private Upgrade(Path directory, boolean groupAccess, Consumer<String> progress) {
        this.directory = directory;
        this.disk = StoreDirectory.disk(directory, false, groupAccess);
        this.progress = progress;
    }

    public static void requireCurrent(Path directory) {
        if (OldHeader.read(directory) != null) {
            throw refusal(directory, "must be upgraded first");
        }
    }

    /** For a writable opening. It waits for any other process that is upgrading the store, however long that takes. */
    public static void runIfSmall(Path directory, StoreOptions options) {
        OldHeader header = OldHeader.read(directory);
        if (header == null && !Files.exists(directory.resolve(MOVING))) {
            return;
        }
        if (!options.networkFileSystem()) {
            new Space(directory).requireLocal();
        }
        Upgrade upgrade = new Upgrade(directory, header != null && header.hasGroupAccess(), step -> {});
        if (upgrade.runLocked(null, MOST_AUTOMATIC_BYTES)) {
            Warnings.log("Upgraded %s to format %d. Earlier releases of Millrace cannot open it any more."
                    .formatted(Name.of(directory.toString()), FileHeader.FORMAT));
            upgrade.problems.forEach(
                    problem -> Warnings.log("It was damaged before the upgrade, and still is: " + problem));
        }
    }

    /**
     * Upgrades a store of any size: in place, or into the empty directory {@code to}. Returns the damage that it met. In place, it
     * refuses if that would cost anything that the old files hold.
     */
    public static Optional<List<Verification.Problem>> run(
            Path directory, @Nullable Path to, Consumer<String> progress) {
        OldHeader header = OldHeader.read(directory);
        Upgrade upgrade = new Upgrade(directory, header != null && header.hasGroupAccess(), progress);
        return upgrade.runLocked(to, Long.MAX_VALUE) ? Optional.of(upgrade.problems) : Optional.empty();
    }

    private static MillraceException refusal(Path directory, String why) {
        return new MillraceException(
                MillraceException.Reason.OLDER_FORMAT,
                "%s was written by an earlier release, and %s. Run: millrace upgrade --dir %s"
                        .formatted(Name.of(directory.toString()), why, Name.of(directory.toString())));
    }

    /** False if there was nothing to do. */
    private boolean runLocked(@Nullable Path to, long mostBytes) {
        StoreDirectory.ensure(directory, StoreOptions.defaults(), false);
        Path lock = directory.resolve(StoreDirectory.LOCK_FILE_NAME);
        // A backup on a read-only volume can still be copied.
        boolean onlyLooks = to != null && !Files.isWritable(lock);
        try (LockFile locks = LockFiles.open(directory, lock, onlyLooks)) {
            await(
                    () -> onlyLooks || locks.tryLock(OWN_BYTE, 1) != null,
                    FOR_EVER,
                    "Another process is upgrading %s. If it is paused, resume or kill it.");
            OldHeader header = OldHeader.read(directory);
            if (to != null && (header == null || header.isMarked())) {
                throw new IllegalArgumentException(
                        "%s has been upgraded in place. Run 'millrace upgrade' without --to, and then 'millrace backup' for a copy."
                                .formatted(Name.of(directory.toString())));
            }
            if (header != null) {
                await(
                        () -> onlyLooks ? !locks.isLocked(0, OWN_BYTE) : locks.tryLock(0, OWN_BYTE) != null,
                        SETTLING,
                        "Cannot upgrade %s while a process of an earlier release has it open. Nothing was changed. Stop that process, and try again.");
                // Again, since such a process may have changed it until now.
                upgrade(Objects.requireNonNull(OldHeader.read(directory)), to, mostBytes);
            }
            disk.delete((to == null ? directory : to).resolve(MOVING));
            return header != null;
        }
    }

    private void await(BooleanSupplier isLocked, Duration timeout, String refusal) {
        Patience patience = new Patience(timeout);
        while (!isLocked.getAsBoolean()) {
            if (!patience.await()) {
                throw new RoleHeldException(refusal.formatted(Name.of(directory.toString())));
            }
        }
    }

    private void upgrade(OldHeader header, @Nullable Path to, long mostBytes) {
        if (to != null) {
            FreshDirectory.require(directory, to);
            createEmpty(to);
            stage(header, to);
            moveUp(to);
            return;
        }
        if (!header.isMarked()) {
            if (Staging.bytesOf(disk, directory) > mostBytes) {
                throw refusal(directory, "at over 1 GiB it is too large to upgrade while an application waits");
            }
            stage(header, directory);
            header.mark(disk, progress);
        }
        moveUp(directory);
    }

    private void createEmpty(Path to) {
        try {
            Files.createDirectories(to);
        } catch (IOException e) {
            throw Failures.ofIo(to, "create", to, e);
        }
        Staging.copyAccess(directory, to);
        disk.create(to.resolve(StoreDirectory.LOCK_FILE_NAME), new byte[0], 0);
        Staging.copyAccess(directory.resolve(StoreDirectory.LOCK_FILE_NAME), to.resolve(StoreDirectory.LOCK_FILE_NAME));
    }

    private void stage(OldHeader header, Path target) {
        Path staged = target.resolve(STAGED);
        disk.deleteTree(staged);
        try {
            Staging staging = new Staging(disk, directory, staged, progress, problems);
            new Conversion(staging, header).run(target);
            disk.flushTree(staged);
            disk.flush(target);
            progress.accept("Flushed the new files");
        } catch (RuntimeException | Error e) {
            disk.deleteTree(staged);
            if (!target.equals(directory)) {
                disk.delete(target.resolve(StoreDirectory.LOCK_FILE_NAME));
            }
            if (e instanceof StoreFullException) {
                throw Staging.noRoom(target, "more room");
            }
            throw e;
        }
    }

    private void moveUp(Path target) {
        Path moving = target.resolve(MOVING);
        if (Files.exists(target.resolve(STAGED))) {
            for (String name : disk.list(target)) {
                if (Staging.isReplaced(name)) {
                    OldStream.stopReaders(disk, target.resolve(name));
                    disk.deleteTree(target.resolve(name));
                    progress.accept("Removing the old files");
                }
            }
            disk.flush(target);
            disk.rename(target.resolve(STAGED), moving);
        }
        disk.flush(target);
        Path header = moving.resolve(StoreHeader.FILE_NAME);
        if (!Files.exists(header)) {
            throw Failures.missing(header);
        }
        for (String name : disk.list(moving)) {
            if (!name.equals(StoreHeader.FILE_NAME)) {
                progress.accept("Moving the new files into place");
                disk.rename(moving.resolve(name), target.resolve(name));
            }
        }
        disk.flush(target);
        disk.flush(moving);
        progress.accept("Replacing the header");
        disk.rename(header, target.resolve(StoreHeader.FILE_NAME));
        disk.flush(target);
        disk.flush(moving);
        progress.accept("Replaced the header");
    }
}
