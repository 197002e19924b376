package dev.millrace.cluster.internal.peers;

import dev.millrace.internal.offheap.Disk;
import io.aeron.logbuffer.FrameDescriptor;
import io.aeron.protocol.DataHeaderFlyweight;
import java.io.BufferedInputStream;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.zip.CRC32C;
import org.agrona.BitUtil;
import org.agrona.CloseHelper;

/**
 * Aeron's files of a member that may be running, as a kill would have left them. Aeron's own backup needs a leader, and
 * answers anyone.
 *
 * <p>An election can cut the end off a recording, so its newest segments are read at once. Older ones are only opened, which saves
 * them from a purge. Whatever cuts, purges or adds a recording changes an index, and then the copy starts again.
 */
final class LogCopy implements AutoCloseable {
    private static final int ATTEMPTS = 20;
    private static final int CHANGING_SEGMENTS = 2;
    private static final Path ARCHIVE = Path.of(Card.DIRECTORY, "archive");
    private static final List<Path> INDEXES = Stream.of(
                    "genesis", "consensus/node-state.dat", "consensus/recording.log", "archive/archive.catalog")
            .map(name -> Path.of(Card.DIRECTORY, name))
            .toList();

    /** A file has its content, and then zeros up to {@code length}. */
    record Part(Path name, long length, InputStream content) {}

    final List<Part> parts = new ArrayList<>();

    private LogCopy() {}

    static LogCopy of(Disk disk, Path store) throws IOException {
        for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
            LogCopy copy = new LogCopy();
            boolean isWhole = false;
            try {
                isWhole = copy.capture(disk, store);
            } catch (NoSuchFileException purged) {
                // The next listing lacks it.
            } finally {
                if (!isWhole) {
                    copy.close();
                }
            }
            if (isWhole) {
                return copy;
            }
        }
        throw new Refused("That member's log keeps changing. Try again when it is less busy.");
    }

    private boolean capture(Disk disk, Path store) throws IOException {
        Object[] indexes = readIndexes(disk, store);
        for (int i = 0; i < indexes.length; i++) {
            if (indexes[i] instanceof byte[] content) {
                parts.add(new Part(INDEXES.get(i), 0, new ByteArrayInputStream(content)));
            }
        }
        for (List<String> newestFirst : disk.list(store.resolve(ARCHIVE)).stream()
                .filter(name -> name.matches("[0-9]+-[0-9]+\\.rec"))
                .sorted(Comparator.comparing(String::length)
                        .thenComparing(Comparator.naturalOrder())
                        .reversed())
                .collect(Collectors.groupingBy(name -> name.substring(0, name.indexOf('-'))))
                .values()) {
            for (int age = 0; age < newestFirst.size(); age++) {
                Path name = ARCHIVE.resolve(newestFirst.get(age));
                Path file = store.resolve(name);
                parts.add(new Part(
                        name,
                        Files.size(file),
                        age < CHANGING_SEGMENTS ? wholeFrames(file) : Files.newInputStream(file)));
            }
        }
        return Arrays.deepEquals(indexes, readIndexes(disk, store));
    }

    /** A member that has yet to start Aeron lacks some. */
    private static Object[] readIndexes(Disk disk, Path store) {
        return INDEXES.stream()
                .map(name -> disk.read(store.resolve(name), 0, Integer.MAX_VALUE))
                .toArray();
    }

    private static InputStream wholeFrames(Path segment) throws IOException {
        int length = lengthOfWholeFrames(segment);
        try (InputStream content = Files.newInputStream(segment)) {
            byte[] frames = new byte[length];
            return new ByteArrayInputStream(frames, 0, content.readNBytes(frames, 0, length));
        }
    }

    /** Up to the first that is absent or half written. The archive keeps a frame's checksum in place of its session. */
    static int lengthOfWholeFrames(Path segment) throws IOException {
        byte[] head = new byte[DataHeaderFlyweight.HEADER_LENGTH];
        DataHeaderFlyweight header = new DataHeaderFlyweight(ByteBuffer.wrap(head));
        int length = 0;
        try (InputStream frames = new BufferedInputStream(Files.newInputStream(segment), 1 << 16)) {
            while (frames.readNBytes(head, 0, head.length) == head.length && header.frameLength() >= head.length) {
                int frameBytes = BitUtil.align(header.frameLength(), FrameDescriptor.FRAME_ALIGNMENT);
                CRC32C checksum = new CRC32C();
                checksum.update(frames.readNBytes(frameBytes - head.length));
                if (header.headerType() != DataHeaderFlyweight.HDR_TYPE_PAD
                        && header.sessionId() != (int) checksum.getValue()) {
                    break;
                }
                length += frameBytes;
            }
        }
        return length;
    }

    @Override
    public void close() {
        parts.forEach(part -> CloseHelper.quietClose(part.content));
    }
}
