package dev.millrace.internal.offheap;

import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.DirectoryStream;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * Every file operation of a store. Each uses a channel of its own and is repeated if an interrupt closes that channel,
 * so an interrupt leaves nothing half-done.
 */
public final class Disk {
    /** Starts the name of a file that is still being written. Deleting one only makes its creator start again. */
    public static final String TEMPORARY_PREFIX = "tmp-";

    private static final String LOST_AND_FOUND = "lost+found";
    private static final ByteBuffer ZEROS = ByteBuffer.allocateDirect(256 << 10);
    // Each write becomes one piece of the page cache. On ext4 a store's fault costs more the larger its piece is.
    private static final int DEVICE_PIECE_BYTES = 32 << 10;

    @FunctionalInterface
    private interface Operation<T> {
        T run() throws IOException;
    }

    @FunctionalInterface
    private interface ChannelUse {
        void accept(FileChannel channel) throws IOException;
    }

    private final boolean readOnly;
    private final Access access;
    private final IoFailures failures;
    private final int pieceBytes;

    public Disk(boolean readOnly, Access access, IoFailures failures) {
        this(readOnly, access, failures, DEVICE_PIECE_BYTES);
    }

    private Disk(boolean readOnly, Access access, IoFailures failures, int pieceBytes) {
        this.pieceBytes = pieceBytes;
        this.readOnly = readOnly;
        this.access = access;
        this.failures = failures;
    }

    /** For tmpfs, where the largest pieces are the cheapest if it has huge pages. */
    public Disk inMemory() {
        return new Disk(readOnly, access, failures, ZEROS.capacity());
    }

    /** Maps a whole file; null if there is none. The length comes from the file, so a short one is never extended. */
    public @Nullable MappedRegion map(Path file) {
        return performIfPresent("map", file, () -> {
            Mappings.requireRoom();
            try (FileChannel channel = readOnly ? FileChannel.open(file, READ) : FileChannel.open(file, READ, WRITE)) {
                FileChannel.MapMode mode = readOnly ? FileChannel.MapMode.READ_ONLY : FileChannel.MapMode.READ_WRITE;
                return new MappedRegion(
                        failures, file, channel.map(mode, 0, Math.min(channel.size(), Integer.MAX_VALUE)));
            }
        });
    }

    /**
     * Creates a file that appears whole or not at all: {@code head}, then zeros up to {@code length}. Every page is
     * written, so that a full disk is an exception here and not a SIGBUS later.
     *
     * @return false if the file exists, or its directory does not
     */
    public boolean create(Path file, byte[] head, int length) {
        return install(file, false, channel -> {
            writeFully(channel, ByteBuffer.wrap(head), 0);
            writeZeros(channel, head.length, length);
        });
    }

    /** As {@link #create}, at less cost, in a new directory that nobody else can find yet. */
    public void createUnseen(Path file, byte[] head, int length) {
        perform("create", file, () -> {
            try (FileChannel channel = access.createFile(file)) {
                writeFully(channel, ByteBuffer.wrap(head), 0);
                writeZeros(channel, head.length, length);
                return true;
            } catch (ClosedByInterruptException toBeRepeated) {
                Files.delete(file);
                throw toBeRepeated;
            }
        });
    }

    /** As {@link #create}, but the content is on the device before the file has its name. */
    public boolean createFlushed(Path file, byte[] content) {
        return install(file, false, channel -> {
            writeFully(channel, ByteBuffer.wrap(content), 0);
            channel.force(true);
        });
    }

    /** Puts {@code content} in place of a file, whole or not at all. With {@code flush}, that holds after a power loss. */
    public void replace(Path file, byte[] content, boolean flush) {
        boolean installed = install(file, true, channel -> {
            writeFully(channel, ByteBuffer.wrap(content), 0);
            if (flush) {
                channel.force(true);
            }
        });
        if (!installed) {
            throw failures.of("write", file, new NoSuchFileException(String.valueOf(file.getParent())));
        }
    }

    private boolean install(Path file, boolean replace, ChannelUse fill) {
        return perform("create", file, () -> {
            while (Files.isDirectory(file.toAbsolutePath().resolveSibling(""))) {
                Path temporary = temporaryBeside(file);
                try {
                    try (FileChannel channel = access.createFile(temporary)) {
                        fill.accept(channel);
                    }
                    if (replace) {
                        Files.move(temporary, file, StandardCopyOption.ATOMIC_MOVE);
                    } else {
                        Files.createLink(file, temporary);
                    }
                    return true;
                } catch (FileAlreadyExistsException e) {
                    return false;
                } catch (NoSuchFileException swept) {
                    // Someone swept the temporary file, or the directory, away.
                } finally {
                    Files.deleteIfExists(temporary);
                }
            }
            return false;
        });
    }

    /** Creates a directory whose parent exists, unless it is there. */
    public void createDirectory(Path directory) {
        perform("create", directory, () -> {
            try {
                access.createDirectory(directory);
                return true;
            } catch (FileAlreadyExistsException e) {
                return false;
            }
        });
    }

    /** Lets the store's users at a socket or a copy that was made in it. */
    public void adopt(Path path) {
        perform("share", path, () -> {
            access.adopt(path);
            return true;
        });
    }

    /** Gives a file another name, unless that is taken, and at most once. False if someone else has had it. */
    public boolean moveOnce(Path from, Path name) {
        Path claimed = temporaryBeside(from);
        if (performIfPresent("rename", from, () -> Files.move(from, claimed, StandardCopyOption.ATOMIC_MOVE)) == null) {
            return false;
        }
        try {
            return link(claimed, name);
        } finally {
            delete(claimed);
        }
    }

    private static Path temporaryBeside(Path file) {
        return file.resolveSibling(
                TEMPORARY_PREFIX + Long.toHexString(ThreadLocalRandom.current().nextLong()));
    }

    /** Writes into an existing file. */
    public void write(Path file, long position, byte[] bytes) {
        withChannel("write", file, WRITE, channel -> writeFully(channel, ByteBuffer.wrap(bytes), position));
    }

    /** Adds to the end of a file, which it creates if need be. Processes that race do not overwrite each other. */
    public void append(Path file, byte[] bytes) {
        if (!Files.exists(file)) {
            create(file, new byte[0], 0);
        }
        withChannel("write", file, StandardOpenOption.APPEND, channel -> {
            for (ByteBuffer rest = ByteBuffer.wrap(bytes); rest.hasRemaining(); ) {
                channel.write(rest);
            }
        });
    }

    /** Makes {@code content} all of an existing file, in the space that the file has already. */
    public void overwrite(Path file, byte[] content) {
        withChannel("write", file, WRITE, channel -> {
            writeFully(channel, ByteBuffer.wrap(content), 0);
            channel.truncate(content.length);
        });
    }

    /** Gives a file a second name, unless that is taken. False if the file is not there. */
    public boolean link(Path existing, Path name) {
        return performIfPresent("link", name, () -> {
                    try {
                        return Files.createLink(name, existing);
                    } catch (FileAlreadyExistsException e) {
                        return name;
                    }
                })
                != null;
    }

    /** Overwrites part of an existing file with zeros. */
    public void writeZeros(Path file, long from, long to) {
        withChannel("write", file, WRITE, channel -> writeZeros(channel, from, to));
    }

    private void writeZeros(FileChannel channel, long from, long to) throws IOException {
        ByteBuffer zeros = ZEROS.duplicate();
        for (long position = from; position < to; position += zeros.limit()) {
            long toBoundary = pieceBytes - position % pieceBytes;
            writeFully(channel, zeros.clear().limit((int) Math.min(toBoundary, to - position)), position);
        }
    }

    /** Up to {@code length} bytes from {@code position}, fewer if the file ends; null if there is no file. */
    public byte @Nullable [] read(Path file, long position, int length) {
        return performIfPresent("read", file, () -> {
            try (FileChannel channel = FileChannel.open(file, READ)) {
                ByteBuffer bytes = ByteBuffer.allocate((int) Math.max(0, Math.min(length, channel.size() - position)));
                while (bytes.hasRemaining()) {
                    if (channel.read(bytes, position + bytes.position()) < 0) {
                        return Arrays.copyOf(bytes.array(), bytes.position());
                    }
                }
                return bytes.array();
            }
        });
    }

    /** Flushes a file, or the names in a directory. */
    public void flush(Path path) {
        withChannel("flush", path, READ, channel -> channel.force(true));
    }

    /** Flushes what is in a tree, while others may be removing parts of it. */
    public void flushTree(Path path) {
        if (Files.isDirectory(path, LinkOption.NOFOLLOW_LINKS)) {
            list(path).forEach(name -> flushTree(path.resolve(name)));
        }
        flushIfPresent(path);
    }

    public void flushIfPresent(Path path) {
        performIfPresent("flush", path, () -> {
            try (FileChannel channel = FileChannel.open(path, READ)) {
                channel.force(true);
                return true;
            }
        });
    }

    public void rename(Path from, Path to) {
        perform("rename", from, () -> Files.move(from, to, StandardCopyOption.ATOMIC_MOVE));
    }

    /** Unlinks a file if it exists. Those who have it mapped keep it. */
    public boolean delete(Path file) {
        return perform("delete", file, () -> Files.deleteIfExists(file));
    }

    /** Deletes a file or a directory tree, also while others are still adding files to it. */
    public void deleteTree(Path path) {
        perform("delete", path, () -> {
            while (true) {
                try {
                    return Files.deleteIfExists(path);
                } catch (DirectoryNotEmptyException e) {
                    deleteTree(path.resolve(LOST_AND_FOUND));
                    list(path).forEach(name -> deleteTree(path.resolve(name)));
                }
            }
        });
    }

    /** The names in a directory; none if it is absent. It leaves out {@code lost+found}, which is the file system's. */
    public List<String> list(Path directory) {
        return perform("list", directory, () -> {
            List<String> names = new ArrayList<>();
            try (DirectoryStream<Path> entries = Files.newDirectoryStream(directory)) {
                entries.forEach(entry -> names.add(entry.getFileName().toString()));
            } catch (NoSuchFileException e) {
                names.clear();
            }
            names.remove(LOST_AND_FOUND);
            return names;
        });
    }

    /** The length of a file, or of all files in a tree; 0 if it is absent. */
    public long size(Path path) {
        return perform("measure", path, () -> {
            try {
                BasicFileAttributes attributes =
                        Files.readAttributes(path, BasicFileAttributes.class, LinkOption.NOFOLLOW_LINKS);
                return attributes.isDirectory()
                        ? list(path).stream()
                                .mapToLong(name -> size(path.resolve(name)))
                                .sum()
                        : attributes.size();
            } catch (NoSuchFileException e) {
                return 0L;
            }
        });
    }

    private void withChannel(String name, Path path, OpenOption mode, ChannelUse use) {
        perform(name, path, () -> {
            try (FileChannel channel = FileChannel.open(path, mode)) {
                use.accept(channel);
            }
            return true;
        });
    }

    private <T> @Nullable T performIfPresent(String name, Path path, Operation<T> operation) {
        return perform(name, path, () -> {
                    try {
                        return Optional.of(operation.run());
                    } catch (NoSuchFileException e) {
                        return Optional.<T>empty();
                    }
                })
                .orElse(null);
    }

    private <T> T perform(String name, Path path, Operation<T> operation) {
        boolean interrupted = false;
        try {
            while (true) {
                interrupted |= Thread.interrupted();
                try {
                    return operation.run();
                } catch (ClosedByInterruptException e) {
                    interrupted = true;
                } catch (IOException e) {
                    throw failures.of(name, path, e);
                }
            }
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private static void writeFully(FileChannel channel, ByteBuffer bytes, long position) throws IOException {
        while (bytes.hasRemaining()) {
            channel.write(bytes, position + bytes.position());
        }
    }
}
