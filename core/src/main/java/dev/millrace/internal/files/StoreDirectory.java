package dev.millrace.internal.files;

import dev.millrace.DamagedStoreException;
import dev.millrace.MillraceException;
import dev.millrace.MillraceException.Reason;
import dev.millrace.Name;
import dev.millrace.StoreOptions;
import dev.millrace.SyncMode;
import dev.millrace.internal.offheap.Access;
import dev.millrace.internal.offheap.Disk;
import dev.millrace.internal.threads.Words;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Tells whether a directory is a store, and makes an empty one into a store. */
public final class StoreDirectory {
    public static final String LOCK_FILE_NAME = "lock";

    private StoreDirectory() {}

    /** Returns once the directory is a store. Several processes may race here: each step is atomic and can be repeated. */
    public static void ensure(Path directory, StoreOptions options, boolean mayCreate) {
        Disk disk = disk(directory, !mayCreate, options.unixGroupAccess());
        if (Files.exists(directory) && !Files.isDirectory(directory)) {
            throw notAStore(directory, "it is not a directory");
        }
        List<String> names = disk.list(directory);
        if (Files.isRegularFile(directory.resolve(StoreHeader.FILE_NAME))
                && Files.exists(directory.resolve(LOCK_FILE_NAME))) {
            return;
        }
        // Some tools leave empty files out of a copy.
        if (hasStoreHeader(disk, directory)) {
            if (!mayCreate || !createLockFile(disk, directory)) {
                throw new DamagedStoreException(
                        directory.resolve(LOCK_FILE_NAME), 0, "the file is missing (an empty one will do)");
            }
            return;
        }
        if (!names.stream().allMatch(StoreDirectory::mayPrecedeHeader)) {
            throw notAStore(directory, "it holds other files and no store header");
        }
        if (!mayCreate) {
            throw notAStore(directory, Files.exists(directory) ? "it is empty" : "there is no such directory");
        }
        create(directory, options, disk);
    }

    private static void create(Path directory, StoreOptions options, Disk disk) {
        Path parent = directory.getParent();
        Path existing = directory;
        while (!Files.exists(existing)) {
            existing = Objects.requireNonNull(existing.getParent());
        }
        if (!options.networkFileSystem()) {
            new Space(existing).requireLocal();
        }
        if (parent != null && !Files.exists(directory)) {
            try {
                Files.createDirectories(parent);
            } catch (IOException e) {
                throw Failures.ofIo(directory, "create", parent, e);
            }
            disk.createDirectory(directory);
        }
        createLockFile(disk, directory);
        Path header = directory.resolve(StoreHeader.FILE_NAME);
        disk.createFlushed(
                header, StoreHeader.newFile(options.unixGroupAccess(), options.syncMode() != SyncMode.NEVER));
    }

    private static boolean createLockFile(Disk disk, Path directory) {
        return disk.create(directory.resolve(LOCK_FILE_NAME), new byte[0], 0)
                || Files.exists(directory.resolve(LOCK_FILE_NAME));
    }

    private static boolean hasStoreHeader(Disk disk, Path directory) {
        Path header = directory.resolve(StoreHeader.FILE_NAME);
        return Files.isRegularFile(header)
                && Arrays.equals(disk.read(header, 0, Long.BYTES), "millrace".getBytes(StandardCharsets.US_ASCII));
    }

    private static boolean mayPrecedeHeader(String name) {
        return name.equals(LOCK_FILE_NAME) || name.matches(Disk.TEMPORARY_PREFIX + "\\p{XDigit}+");
    }

    public static Disk disk(Path directory, boolean readOnly, boolean groupAccess) {
        return new Disk(
                readOnly,
                Access.like(directory.resolve(StoreHeader.FILE_NAME), groupAccess),
                (operation, path, cause) -> Failures.ofIo(directory, operation, path, cause));
    }

    /** A number that changes with each reboot, and for each copy of the directory. Readers in other languages compute it too. */
    public static long bootToken(Path directory) {
        Path lock = directory.resolve(LOCK_FILE_NAME);
        try {
            // Nothing ever writes the lock file, so its change time tells it from a copy that got the same inode.
            Map<String, Object> facts = Files.readAttributes(lock, "unix:dev,ino,ctime");
            return LongStream.concat(
                            bootId().chars().asLongStream(),
                            Stream.of("dev", "ino", "ctime")
                                    .map(facts::get)
                                    .mapToLong(fact -> fact instanceof FileTime time
                                            ? time.to(TimeUnit.NANOSECONDS)
                                            : (Long) fact))
                    .reduce(1, Words::mix);
        } catch (IOException e) {
            throw Failures.ofIo(directory, "inspect", lock, e);
        }
    }

    public static String bootId() {
        try (RandomAccessFile source = new RandomAccessFile("/proc/sys/kernel/random/boot_id", "r")) {
            return source.readLine();
        } catch (IOException notLinux) {
            // Then every first opener recovers, which is slower but safe.
            return UUID.randomUUID().toString();
        }
    }

    private static MillraceException notAStore(Path directory, String why) {
        return new MillraceException(
                Reason.NOT_A_STORE,
                "%s is not a Millrace store: %s. Check the path; a new store needs an empty or absent directory."
                        .formatted(Name.of(directory.toString()), why));
    }
}
