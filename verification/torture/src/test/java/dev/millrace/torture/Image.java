package dev.millrace.torture;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.agrona.IoUtil;

/** The files of a store, held on the heap. It leaves the content of {@code lock} alone, as every tool must. */
record Image(NavigableMap<String, ByteBuffer> files) {
    static Image of(Path store) throws IOException {
        NavigableMap<String, ByteBuffer> files = new TreeMap<>();
        try (Stream<Path> tree = Files.walk(store)) {
            for (Path file : tree.filter(Files::isRegularFile).toList()) {
                if (!file.endsWith("lock")) {
                    files.put(store.relativize(file).toString(), ByteBuffer.wrap(Files.readAllBytes(file)));
                }
            }
        }
        return new Image(files);
    }

    @SuppressWarnings("ByteBufferBackingArray") // Each buffer is a whole array.
    byte[] bytesOf(String file) {
        return files.get(file).array().clone();
    }

    /** Puts the files back. An existing lock file stays, so the store that they came from is not taken for a copy. */
    Path writeTo(Path store) throws IOException {
        Files.createDirectories(store);
        try (Stream<Path> children = Files.list(store)) {
            children.filter(child -> !child.endsWith("lock")).forEach(child -> IoUtil.delete(child.toFile(), false));
        }
        for (String file : files.keySet()) {
            Files.createDirectories(store.resolve(file).getParent());
            Files.write(store.resolve(file), bytesOf(file));
        }
        if (!Files.exists(store.resolve("lock"))) {
            Files.createFile(store.resolve("lock"));
        }
        return store;
    }
}
