package dev.millrace.archive.internal;

import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdCompressCtx;
import dev.millrace.EntryView;
import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.internal.log.EntryWindow;
import dev.millrace.internal.log.file.EntryTags;
import dev.millrace.internal.offheap.record.NodeCursor;
import dev.millrace.internal.offheap.record.NodeEncoder;
import dev.millrace.internal.offheap.record.NodeWriter;
import dev.millrace.internal.offheap.record.RecordLayout;
import dev.millrace.internal.offheap.record.ShapeTable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.zip.CRC32C;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;

/** Writes a stream's files, one at a time. Each has a temporary name until it is whole and on the device. For one thread. */
public final class PartWriter implements AutoCloseable {
    // A seek decompresses one block, and a larger one would hardly compress better.
    private static final int BLOCK_BYTES = 256 << 10;
    private static final int FILE_BYTES = 64 << 20;
    // While a block is built, its table of shapes has the room below this.
    static final int RECORDS_OFFSET = 16 << 10;
    private static final int MOST_TAG_BYTES = 32;
    private static final int LEVEL = 3;
    private static final int MOST_PRODUCER_BYTES = 512 << 10;

    private final Path directory;
    private final Path temporary;
    private final ZstdCompressCtx zstd = new ZstdCompressCtx().setLevel(LEVEL);
    private final NodeEncoder encoder = new NodeEncoder();
    private final NodeWriter records = new NodeWriter();
    private final CRC32C crc = new CRC32C();
    private final Scratch nodes = new Scratch();
    private final Scratch frame = new Scratch();
    private final List<Contents.Block> blocks = new ArrayList<>();
    private final Map<Name, Integer> producers = new LinkedHashMap<>();
    private final EntryTags.Builder tags = new EntryTags.Builder();
    private final Privacy privacy;
    private @Nullable FileChannel channel;
    private int producerBytes;
    private long rawBytes;

    private int entries;
    private long firstOrdinal;
    private StreamId firstId = StreamId.MIN;
    private long lastOrdinal;

    public PartWriter(Path directory, Privacy privacy) {
        this.privacy = privacy;
        this.directory = directory;
        this.temporary = directory.resolve(".unfinished");
    }

    public boolean isEmpty() {
        return entries == 0 && blocks.isEmpty();
    }

    /** Whether this entry belongs in the next file. Quiet days share one, until it has a block. */
    public boolean isCompleteBefore(EntryView entry) {
        return !isEmpty()
                && (rawBytes >= FILE_BYTES
                        || producerBytes >= MOST_PRODUCER_BYTES
                        || (!blocks.isEmpty()
                                && entry.idMillis() != records.lastMillis()
                                && Part.dayOf(entry.idMillis()) != Part.dayOf(records.lastMillis())));
    }

    public void add(EntryView entry) throws IOException {
        NodeCursor source = ((EntryWindow) entry).node();
        encoder.begin(BLOCK_BYTES);
        int bytes = source.fields().mostBytes() + MOST_TAG_BYTES;
        int room = encoder.mostBytesWith(bytes);
        if (entries > 0 && records.offset() + room > BLOCK_BYTES) {
            writeBlock();
        }
        if (isEmpty()) {
            firstOrdinal = entry.ordinal();
            firstId = entry.id();
        }
        if (entries == 0) {
            nodes.withRoomFor(Math.max(RECORDS_OFFSET + room, BLOCK_BYTES));
            nodes.buffer.setMemory(0, RECORDS_OFFSET, (byte) 0);
            records.start(nodes.buffer, RECORDS_OFFSET, RECORDS_OFFSET);
        }
        if (entry.ordinal() != records.nextOrdinal()) {
            records.closeNode();
            records.follow(entry.ordinal() - 1, 0, 0);
        }
        if (!encoder.hasRoomFor(bytes)) {
            encoder.moveTo(nodes.buffer, records.offset(), nodes.buffer.capacity());
        }
        Name producer = source.tagsLength() == 0 ? null : entry.producer().orElse(null);
        if (producer != null) {
            tags.clear().add(EntryTags.ORIGIN, numberOf(producer), entry.producerNumber());
            encoder.putTags(tags.bytes(), tags.length());
        }
        encoder.putAll(source.fields());
        int start = records.offset();
        if (records.append(encoder, entry.idMillis(), entry.idSequence())) {
            // The block has a checksum, and this one would not compress.
            nodes.buffer.putInt(start + RecordLayout.CHECKSUM_OFFSET, 0);
        }
        lastOrdinal = entry.ordinal();
        entries++;
    }

    private int numberOf(Name producer) {
        Integer number = producers.get(producer);
        if (number == null) {
            number = producers.size() + 1;
            producers.put(producer, number);
            producerBytes += producer.toBytes().length + Integer.BYTES;
        }
        return number;
    }

    private void writeBlock() throws IOException {
        int shapeBytes = records.shapeBytes();
        int start = RECORDS_OFFSET - shapeBytes - Integer.BYTES;
        nodes.buffer.putBytes(start + Integer.BYTES, nodes.buffer, ShapeTable.OFFSET, shapeBytes);
        nodes.buffer.putInt(start, shapeBytes);
        int length = records.offset() - start;
        int bound = (int) Zstd.compressBound(length);
        ByteBuffer compressed = frame.withRoomFor(bound);
        compressed.limit(zstd.compressDirectByteBuffer(compressed, 0, bound, nodes.bytes, start, length));
        blocks.add(new Contents.Block(
                open().position(),
                compressed.limit(),
                length,
                PartFile.checksumOf(compressed, crc),
                entries,
                lastOrdinal,
                new StreamId(records.lastMillis(), records.lastSequence())));
        write(compressed);
        rawBytes += length;

        entries = 0;
    }

    private FileChannel open() throws IOException {
        if (channel == null) {
            Files.deleteIfExists(temporary);
            channel = privacy.open(temporary);
        }
        return channel;
    }

    private void write(ByteBuffer bytes) throws IOException {
        while (bytes.hasRemaining()) {
            open().write(bytes);
        }
    }

    /** Returns once the file, which must not be empty, and its name are on the device. */
    public Contents finish(Name stream, long identity, @Nullable Part previous, long missed) throws IOException {
        if (entries > 0) {
            writeBlock();
        }
        Part part = new Part(
                firstOrdinal, lastOrdinal, blocks.get(blocks.size() - 1).lastId());
        Contents contents = new Contents(
                stream,
                identity,
                part,
                previous,
                missed,
                firstId,
                List.copyOf(producers.keySet()),
                List.copyOf(blocks));
        ByteBuffer table = ByteBuffer.wrap(contents.encode());
        ByteBuffer trailer = ByteBuffer.allocate(PartFile.TRAILER_BYTES)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putInt(table.limit())
                .putInt(PartFile.checksumOf(table, crc))
                .putLong(PartFile.MAGIC);
        write(table);
        write(trailer.flip());
        open().force(true);
        privacy.directory(directory.resolve(part.day()));
        Files.move(temporary, part.in(directory));
        flushNames(directory, part);
        discard();
        return contents;
    }

    public static void flushNames(Path directory, Part part) throws IOException {
        flush(directory.resolve(part.day()));
        flush(directory);
    }

    public static void flush(Path path) throws IOException {
        try (FileChannel names = FileChannel.open(path)) {
            names.force(true);
        }
    }

    /** Forgets the file that it has begun. */
    public void discard() {
        CloseHelper.quietCloseAll(channel, () -> Files.deleteIfExists(temporary));
        channel = null;
        blocks.clear();
        producers.clear();
        producerBytes = 0;
        rawBytes = 0;

        entries = 0;
    }

    @Override
    public void close() {
        discard();
        zstd.close();
    }
}
