package dev.millrace.simulator.machine;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SplittableRandom;
import org.agrona.IoUtil;
import org.jspecify.annotations.Nullable;

/**
 * Keeps track of what has been flushed under one directory. It promises what POSIX does and no more: flushing a file
 * does not store its name, and flushing a directory does not store its files.
 */
final class Device implements AutoCloseable {
    sealed interface Node permits StoredFile, StoredDirectory {}

    private final Path root;
    private final StoredDirectory top;
    private final List<StoredFile> files = new ArrayList<>();
    private final IdentityHashMap<FileChannel, Node> channels = new IdentityHashMap<>();
    private final IdentityHashMap<ByteBuffer, Node> mappings = new IdentityHashMap<>();

    /** Creates {@code root} with this content, all of it flushed. */
    Device(Path root, Image image) {
        this.root = root;
        try {
            top = restore(root, image);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private StoredDirectory restore(Path path, Image image) throws IOException {
        Files.createDirectory(path);
        Map<String, Node> content = new HashMap<>();
        for (Map.Entry<String, byte[]> each : image.files().entrySet()) {
            StoredFile file = StoredFile.restore(path.resolve(each.getKey()), each.getValue());
            files.add(file);
            content.put(each.getKey(), file);
        }
        for (Map.Entry<String, Image> each : image.directories().entrySet()) {
            content.put(each.getKey(), restore(path.resolve(each.getKey()), each.getValue()));
        }
        StoredDirectory directory = new StoredDirectory();
        directory.change(names -> names.putAll(content));
        directory.flush();
        return directory;
    }

    /** The chance that one change to a file or directory survives. All and none are likely, as they are in life. */
    static double survival(SplittableRandom random) {
        return random.nextInt(3) / 2.0;
    }

    Path root() {
        return root;
    }

    void opened(Path path, FileChannel channel) throws IOException {
        if (!path.normalize().startsWith(root)) {
            return;
        }
        Node node = find(path);
        if (node == null) {
            StoredFile created = StoredFile.track(path);
            files.add(created);
            name(path, created);
            node = created;
        }
        channels.put(channel, node);
    }

    void mapped(FileChannel channel, MappedByteBuffer mapping) {
        mappings.put(mapping, Objects.requireNonNull(channels.get(channel)));
    }

    void flush(FileChannel channel, boolean fails) {
        Node node = channels.get(channel);
        if (node instanceof StoredFile file) {
            file.flush(0, Integer.MAX_VALUE, fails);
        } else if (node instanceof StoredDirectory directory && !fails) {
            directory.flush();
        }
    }

    void dirtied(FileChannel channel, long position, int length) {
        if (channels.get(channel) instanceof StoredFile file) {
            file.dirtied((int) position, length);
        }
    }

    void dirtied(ByteBuffer mapping, int offset) {
        ((StoredFile) Objects.requireNonNull(mappings.get(mapping))).dirtied(offset, 1);
    }

    void flush(MappedByteBuffer mapping, int offset, int length, boolean fails) {
        ((StoredFile) Objects.requireNonNull(mappings.get(mapping))).flush(offset, length, fails);
    }

    void createdDirectory(Path path) {
        name(path, new StoredDirectory());
    }

    void linked(Path link, Path existing) {
        name(link, Objects.requireNonNull(find(existing)));
    }

    void renamed(Path from, Path to) {
        if (!parentOf(from).equals(parentOf(to))) {
            Hooks.unknown("a rename between directories");
        }
        Node node = Objects.requireNonNull(find(from));
        if (node.equals(find(to))) {
            // POSIX leaves both names of one file as they are.
            return;
        }
        parentOf(to).change(names -> {
            names.remove(nameOf(from));
            names.put(nameOf(to), node);
        });
    }

    void unlinked(Path path) {
        parentOf(path).change(names -> names.remove(nameOf(path)));
    }

    void writeBackOneFile(SplittableRandom random) {
        if (!files.isEmpty()) {
            files.get(random.nextInt(files.size())).writeBack(random);
        }
    }

    Image afterPowerLoss(SplittableRandom random) {
        return top.afterPowerLoss(random);
    }

    private void name(Path path, Node node) {
        parentOf(path).change(names -> names.put(nameOf(path), node));
    }

    private @Nullable Node find(Path path) {
        Path normal = path.normalize();
        return normal.equals(root) ? top : parentOf(normal).find(nameOf(normal));
    }

    private StoredDirectory parentOf(Path path) {
        return (StoredDirectory) Objects.requireNonNull(find(Objects.requireNonNull(path.getParent())));
    }

    private static String nameOf(Path path) {
        return String.valueOf(path.getFileName());
    }

    /** Also unmaps what dead actors left mapped. */
    @Override
    public void close() {
        mappings.keySet().forEach(IoUtil::unmap);
        files.forEach(StoredFile::close);
        IoUtil.delete(root.toFile(), false);
    }
}
