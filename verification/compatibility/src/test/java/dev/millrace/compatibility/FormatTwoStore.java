package dev.millrace.compatibility;

import dev.millrace.StreamStore;
import java.nio.file.Path;

/**
 * What {@code format-2.zip} holds: all that format 1's archive does, and each thing that only format 2 can store. Until
 * format 2 is released, a change that stores something new adds it here and writes the archive again.
 */
final class FormatTwoStore {
    private FormatTwoStore() {}

    /** Writes the store to the directory {@code args[0]} and archives it as {@code args[1]}. */
    public static void main(String[] args) throws Exception {
        Path directory = Path.of(args[0]);
        try (StreamStore store = StreamStore.open(directory, FormatOneStore.OPTIONS)) {
            FormatOneStore.write(store);
        }
        Archives.pack(directory, Path.of(args[1]));
    }
}
