package dev.millrace.simulator.machine;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.CopyOption;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileAttribute;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.agrona.concurrent.UnsafeBuffer;

/** File operations: each takes a step, does the real thing and tells the {@link Device}. Flushes only tell it. */
public final class FileHooks {
    private static final String INJECTED = "Input/output error, simulated";

    private FileHooks() {}

    @StandsIn(FileChannel.class)
    public static FileChannel open(Path path, OpenOption... options) throws IOException {
        return open(path, Set.of(options));
    }

    @StandsIn(FileChannel.class)
    public static FileChannel open(Path path, Set<? extends OpenOption> options, FileAttribute<?>... attributes)
            throws IOException {
        Device device = deviceAfterStep();
        FileChannel channel = FileChannel.open(path, options, attributes);
        device.opened(path, channel);
        return channel;
    }

    @StandsIn(FileChannel.class)
    public static int write(FileChannel channel, ByteBuffer bytes, long position) throws IOException {
        deviceAfterStep().dirtied(channel, position, bytes.remaining());
        return channel.write(bytes, position);
    }

    @StandsIn(FileChannel.class)
    public static int write(FileChannel channel, ByteBuffer bytes) throws IOException {
        Hooks.step();
        return channel.write(bytes);
    }

    @StandsIn(FileChannel.class)
    public static MappedByteBuffer map(FileChannel channel, FileChannel.MapMode mode, long position, long size)
            throws IOException {
        Hooks.look();
        MappedByteBuffer mapping = channel.map(mode, position, size);
        Hooks.machine().device().mapped(channel, mapping);
        return mapping;
    }

    @StandsIn(FileChannel.class)
    public static void force(FileChannel channel, boolean metadata) throws IOException {
        Device device = deviceAfterStep();
        boolean fails = flushFails();
        device.flush(channel, fails);
        if (fails) {
            throw new IOException(INJECTED);
        }
    }

    @StandsIn(MappedByteBuffer.class)
    public static MappedByteBuffer force(MappedByteBuffer mapping, int offset, int length) {
        Device device = deviceAfterStep();
        boolean fails = flushFails();
        device.flush(mapping, offset, length, fails);
        if (fails) {
            throw new UncheckedIOException(new IOException(INJECTED));
        }
        return mapping;
    }

    private static boolean flushFails() {
        return Hooks.machine().scheduler().isRacing()
                && Hooks.machine().scheduler().current().takeFlushFailure();
    }

    public static boolean isInjected(Throwable failure) {
        return failure.getCause() instanceof IOException cause && INJECTED.equals(cause.getMessage());
    }

    /** The engine's way to dirty a page without changing it. */
    @StandsIn(UnsafeBuffer.class)
    public static int getAndAddInt(UnsafeBuffer buffer, int offset, int delta) {
        Hooks.look();
        Hooks.machine().device().dirtied(buffer.byteBuffer(), offset);
        return buffer.getAndAddInt(offset, delta);
    }

    @StandsIn(Files.class)
    public static Path createDirectory(Path path, FileAttribute<?>... attributes) throws IOException {
        Device device = deviceAfterStep();
        Files.createDirectory(path, attributes);
        device.createdDirectory(path);
        return path;
    }

    @StandsIn(Files.class)
    public static Path createLink(Path link, Path existing) throws IOException {
        Device device = deviceAfterStep();
        Files.createLink(link, existing);
        device.linked(link, existing);
        return link;
    }

    @StandsIn(Files.class)
    public static Path move(Path from, Path to, CopyOption... options) throws IOException {
        Device device = deviceAfterStep();
        Files.move(from, to, options);
        device.renamed(from, to);
        return to;
    }

    @StandsIn(Files.class)
    public static boolean deleteIfExists(Path path) throws IOException {
        Device device = deviceAfterStep();
        boolean deleted = Files.deleteIfExists(path);
        if (deleted) {
            device.unlinked(path);
        }
        return deleted;
    }

    /** In order of name, so that a seed replays on any file system. As on btrfs, it misses a file that is replaced meanwhile. */
    @StandsIn(Files.class)
    public static DirectoryStream<Path> newDirectoryStream(Path directory) throws IOException {
        Hooks.step();
        Map<Path, Object> before = identitiesIn(directory);
        Hooks.step();
        Map<Path, Object> after = identitiesIn(directory);
        return new Listing(after.keySet().stream()
                .filter(file -> !before.containsKey(file) || before.get(file).equals(after.get(file)))
                .toList());
    }

    private static Map<Path, Object> identitiesIn(Path directory) throws IOException {
        Map<Path, Object> identities = new TreeMap<>();
        try (Stream<Path> entries = Files.list(directory)) {
            for (Path file : entries.toList()) {
                identities.put(
                        file,
                        Files.readAttributes(file, BasicFileAttributes.class).fileKey());
            }
        }
        return identities;
    }

    private static Device deviceAfterStep() {
        Hooks.step();
        return Hooks.machine().device();
    }

    private record Listing(List<Path> entries) implements DirectoryStream<Path> {
        @Override
        public Iterator<Path> iterator() {
            return entries.iterator();
        }

        @Override
        public void close() {}
    }
}
