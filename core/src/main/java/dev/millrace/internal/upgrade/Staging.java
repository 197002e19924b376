package dev.millrace.internal.upgrade;

import dev.millrace.DamagedStoreException;
import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.Verification;
import dev.millrace.internal.files.DamageLog;
import dev.millrace.internal.files.Failures;
import dev.millrace.internal.files.FileCopier;
import dev.millrace.internal.files.FileHeader;
import dev.millrace.internal.files.Space;
import dev.millrace.internal.files.StoreDirectory;
import dev.millrace.internal.files.StoreHeader;
import dev.millrace.internal.log.file.Segment;
import dev.millrace.internal.offheap.Disk;
import dev.millrace.internal.offheap.MappedRegion;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/** The directory in which the new store is put together. Each method takes the old file, and writes its counterpart. */
final class Staging {
    private static final String NODES_FILES = "cluster";

    final Disk disk;
    final Disk readOnly;
    final Path from;
    final Path to;
    final Consumer<String> progress;
    final OldRecords records = new OldRecords();

    /** For damage that goes into the new store as it is, where verify and salvage will find it. */
    final DamageLog carried;

    /** For damage whose remains the new store cannot hold. */
    final DamageLog lost;

    private final boolean inPlace;
    private final long totalBytes;
    private final FileCopier copier;
    private long doneBytes;

    Staging(Disk disk, Path from, Path to, Consumer<String> progress, List<Verification.Problem> problems) {
        this.disk = disk;
        this.readOnly = StoreDirectory.disk(from, true, false);
        this.from = from;
        this.to = to;
        this.copier = new FileCopier(to);
        this.inPlace = from.equals(to.getParent());
        this.progress = progress;
        this.totalBytes = bytesOf(disk, from) + (inPlace ? 0 : disk.size(from.resolve(NODES_FILES)));
        this.carried = (file, offset, problem, lastGoodId) ->
                problems.add(new Verification.Problem(file, offset, problem, null, lastGoodId));
        this.lost = inPlace ? Staging::refuseToLose : carried;
    }

    private static void refuseToLose(Path file, long offset, String problem, @Nullable StreamId lastGoodId) {
        throw new MillraceException(
                MillraceException.Reason.OLDER_FORMAT,
                ("Cannot upgrade in place, since %s is damaged at byte %d: %s. Nothing was changed. Restore a backup, or run"
                                + " 'millrace upgrade --to DIR', which copies what is readable and lists the rest.")
                        .formatted(Name.of(file.toString()), offset, problem));
    }

    /** Whether the new store takes the place of this file or directory of the old one. The rest are left alone. */
    static boolean isReplaced(String name) {
        return name.matches("s[0-9]+|(catalogue|values)-[0-9]+|node|open");
    }

    static long bytesOf(Disk disk, Path store) {
        return disk.list(store).stream()
                .filter(Staging::isReplaced)
                .mapToLong(name -> disk.size(store.resolve(name)))
                .sum();
    }

    static MillraceException noRoom(Path target, String needed) {
        return new MillraceException(
                MillraceException.Reason.FULL,
                "The upgrade needs %s on the file system of %s. Nothing was changed. Free some space, or run 'millrace upgrade --to DIR' with a directory elsewhere."
                        .formatted(needed, Name.of(target.toString())));
    }

    void requireRoom() {
        long needed = disk.list(from).stream()
                .filter(name -> isReplaced(name) || (!inPlace && name.equals(NODES_FILES)))
                .mapToLong(name -> bytesToWrite(from.resolve(name), new HashSet<>()))
                .sum();
        long room = new Space(to).roomForEntries();
        if (needed > room) {
            throw noRoom(to.resolveSibling(""), String.format(Locale.ROOT, "%,d more bytes", needed - room));
        }
    }

    /** An estimate, since records can grow or shrink. */
    private long bytesToWrite(Path old, Set<Object> counted) {
        if (Files.isDirectory(old)) {
            return disk.list(old).stream()
                    .mapToLong(name -> bytesToWrite(old.resolve(name), counted))
                    .sum();
        }
        if (!OldSegment.isOne(disk, old)) {
            return disk.size(old);
        }
        try (OldSegment segment = openSegment(old)) {
            return segment.isBlank() || !counted.add(identityOf(old)) ? 0 : Segment.capacityFor(segment.usedBytes());
        }
    }

    /** {@code facts} are those that its header should have. */
    OldSegment openSegment(Path old, long... facts) {
        try (MappedRegion sound = mapIfSound(readOnly, FileHeader.SEGMENT, old, facts)) {
            return new OldSegment(Objects.requireNonNull(readOnly.map(old)), sound != null);
        }
    }

    /** The same for every name of one file. */
    Object identityOf(Path old) {
        try {
            return Files.getAttribute(old, "fileKey");
        } catch (IOException e) {
            throw Failures.ofIo(from, "read", old, e);
        }
    }

    Path newPathOf(Path old) {
        return to.resolve(from.relativize(old));
    }

    /** Any other path is returned as it is. */
    Path oldPathOf(Path converted) {
        return converted.startsWith(to) ? from.resolve(to.relativize(converted)) : converted;
    }

    /** Makes the directory's counterpart, and gives {@code converter} each thing in it that means anything: first segments, by rank. */
    void convertEach(Path directory, Consumer<Path> converter) {
        disk.createDirectory(newPathOf(directory));
        List<String> names = new ArrayList<>(disk.list(directory));
        names.sort(Comparator.comparing((String name) -> !name.endsWith(Segment.SUFFIX))
                .thenComparingInt(String::length)
                .thenComparing(Comparator.naturalOrder()));
        for (String name : names) {
            Path old = directory.resolve(name);
            if (!FileCopier.isUnfinished(name)) {
                converter.accept(old);
                // What is in a directory that was converted has been counted.
                doneBytes += Files.isDirectory(newPathOf(old)) ? 0 : disk.size(old);
                progress.accept("Converting: %d%%".formatted(Math.min(100, 100 * doneBytes / Math.max(1, totalBytes))));
            }
        }
    }

    /** Takes over a file or a tree unchanged. */
    void carry(Path old) {
        if (Files.isDirectory(old)) {
            convertEach(old, this::carry);
        } else if (Files.isRegularFile(old)) {
            copier.copy(old, from.relativize(old));
        }
    }

    /** Aeron's files, which an upgrade in place leaves where they are. */
    void carryNodesFiles() {
        if (!inPlace) {
            carry(from.resolve(NODES_FILES));
        }
    }

    void write(Path old, byte[] content) {
        disk.replace(newPathOf(old), content, false);
    }

    /** Null if the file is missing, or its header is not sound. A failure to read it is not taken for either. */
    static @Nullable MappedRegion mapIfSound(Disk readOnly, FileHeader kind, Path file, long... facts) {
        try {
            return kind.map(readOnly, file, facts);
        } catch (MillraceException e) {
            if (e instanceof DamagedStoreException || e.reason() == MillraceException.Reason.NEWER_FORMAT) {
                return null;
            }
            throw e;
        }
    }

    /** As {@link #mapIfSound}, but a copy on the heap. */
    static @Nullable UnsafeBuffer readIfSound(Disk readOnly, FileHeader kind, Path file) {
        try (MappedRegion region = mapIfSound(readOnly, kind, file)) {
            byte[] content = region == null ? null : readOnly.read(file, 0, Integer.MAX_VALUE);
            return content == null ? null : new UnsafeBuffer(content);
        }
    }

    /** The content for a converter to change; null once a file that is not sound has been carried as it is. */
    @Nullable
    UnsafeBuffer readOrCarry(FileHeader kind, Path old) {
        UnsafeBuffer content = readIfSound(readOnly, kind, old);
        if (content == null) {
            carry(old);
        }
        return content;
    }

    static byte[] take(ByteBuffer from, int length) {
        byte[] bytes = new byte[length];
        from.get(bytes);
        return bytes;
    }

    /** The same body, cut or padded with zeros, under a header of the current format. */
    static UnsafeBuffer withNewHeader(FileHeader kind, UnsafeBuffer old, int length, long... facts) {
        UnsafeBuffer file = kind.newHead(length, length, facts);
        file.putBytes(FileHeader.BYTES, old, FileHeader.BYTES, Math.min(length, old.capacity()) - FileHeader.BYTES);
        return file;
    }

    /** Gives each file the mode and owners of its counterpart or, if it has none, those of the store's header. */
    void copyAccess(Path path) {
        Path old = oldPathOf(path);
        boolean isDirectory = Files.isDirectory(path);
        copyAccess(Files.exists(old) ? old : isDirectory ? from : from.resolve(StoreHeader.FILE_NAME), path);
        if (isDirectory) {
            disk.list(path).forEach(name -> copyAccess(path.resolve(name)));
        }
    }

    static void copyAccess(Path like, Path path) {
        try {
            for (String attribute : List.of("unix:gid", "unix:mode", "unix:uid")) {
                Object wanted = Files.getAttribute(like, attribute);
                if (!wanted.equals(Files.getAttribute(path, attribute))) {
                    trySet(path, attribute, wanted);
                }
            }
        } catch (IOException e) {
            throw Failures.ofIo(path, "set the owner and mode of", path, e);
        }
    }

    private static void trySet(Path path, String attribute, Object value) throws IOException {
        try {
            Files.setAttribute(path, attribute, value);
        } catch (FileSystemException notRoot) {
            // Only root can give a file away. A member of the store's group keeps it, as with any file that it makes.
            if (attribute.equals("unix:mode")) {
                throw notRoot;
            }
        }
    }
}
