package dev.millrace.compatibility;

import dev.millrace.DamagedStoreException;
import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.StreamStore;
import dev.millrace.Trim;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.Stream;
import java.util.zip.CRC32C;

/**
 * Damages one segment in a copy of the store {@code 0.2.0-records}, and says what a user then gets. Whether that is damage or a
 * power loss depends on where it falls. 0.2.0 ran this to write the outcomes beside the store, so its output must never change.
 */
final class Harm {
    static final Name STREAM = Name.of("varied");

    private static final int PAGE_BYTES = 4096;
    // From there on, some files have their index, which an upgrade makes afresh.
    private static final int RECORDS_END = 24_000;

    private Harm() {}

    /** The seed 0 does no harm. */
    static String outcome(Path original, Path scratch, int seed, Consumer<Path> upgrade) throws IOException {
        Path store = scratch.resolve("store");
        try (Stream<Path> files = Files.walk(original)) {
            for (Path file : files.toList()) {
                Files.copy(file, store.resolve(original.relativize(file).toString()));
            }
        }
        String harm = seed == 0 ? "none" : strike(store.resolve("s1"), new Random(seed * 7919L));
        upgrade.accept(store);
        boolean isSound = StreamStore.verify(store).isSound();
        if (!isSound) {
            StreamStore.salvage(store, scratch.resolve("salvaged"));
        }
        return "%s: %s, %s"
                .formatted(
                        harm,
                        isSound ? "sound" : "salvaged",
                        read(isSound ? store : scratch.resolve("salvaged"), isSound));
    }

    private static String strike(Path stream, Random random) throws IOException {
        Path file = stream.resolve(random.nextInt(6) + ".seg");
        byte[] bytes = Files.readAllBytes(file);
        int kind = random.nextInt(12);
        int at = kind == 0 ? random.nextInt(16, 104) : random.nextInt(RECORDS_END);
        if (kind <= 5) {
            bytes[at] ^= (byte) (1 << random.nextInt(Byte.SIZE));
        } else if (kind <= 9) {
            at &= -PAGE_BYTES;
            Arrays.fill(bytes, at, at + PAGE_BYTES, (byte) 0);
        }
        Files.write(file, kind == 10 ? Arrays.copyOf(bytes, at) : bytes);
        if (kind == 11) {
            Files.delete(file);
        }
        String what = kind <= 5 ? "bit flipped" : kind <= 9 ? "page lost" : kind == 10 ? "cut" : "deleted";
        return "%s %s at %d".formatted(file.getFileName(), what, at);
    }

    private static String read(Path directory, boolean withNodes) {
        try (StreamStore store = StreamStore.open(directory, FormatOneStore.OPTIONS)) {
            MappedStream stream = store.stream(STREAM);
            return entriesOf(stream) + ", and of another " + entriesOf(store.stream("growing"))
                    + (withNodes ? ", " + nodesOf(stream) : "");
        } catch (DamagedStoreException e) {
            return "unreadable";
        }
    }

    private static String entriesOf(MappedStream stream) {
        List<String> entries = stream.range(StreamId.MIN, StreamId.MAX, Integer.MAX_VALUE).stream()
                .map(entry -> entry.id() + " " + entry.fields().toMap())
                .toList();
        return entries.size() + " entries " + checksumOf(entries);
    }

    /** An approximate trim takes whole nodes. */
    private static String nodesOf(MappedStream stream) {
        List<Long> trimmed = new ArrayList<>();
        for (long length = stream.length(); length >= 0; length--) {
            trimmed.add(stream.trim(Trim.toLength(length).approximately()));
        }
        return trimmed.stream().filter(count -> count > 0).count() + " nodes " + checksumOf(trimmed);
    }

    private static String checksumOf(List<?> items) {
        CRC32C crc = new CRC32C();
        crc.update(items.toString().getBytes(StandardCharsets.UTF_8));
        return Long.toHexString(crc.getValue());
    }
}
