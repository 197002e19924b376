package dev.millrace.simulator.machine;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.CopyOption;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.nio.file.attribute.FileAttribute;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** File operations: each takes a step, does the real thing and tells the {@link Device}. Flushes only tell it. */
public final class FileHooks {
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
        Hooks.step();
        return channel.write(bytes, position);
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
    public static void force(FileChannel channel, boolean metadata) {
        deviceAfterStep().flush(channel);
    }

    @StandsIn(MappedByteBuffer.class)
    public static MappedByteBuffer force(MappedByteBuffer mapping, int offset, int length) {
        deviceAfterStep().flush(mapping, offset, length);
        return mapping;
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

    /** In order of name, so that a seed replays on any file system. */
    @StandsIn(Files.class)
    public static DirectoryStream<Path> newDirectoryStream(Path directory) throws IOException {
        Hooks.step();
        try (Stream<Path> entries = Files.list(directory)) {
            return new Listing(entries.sorted().toList());
        }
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
