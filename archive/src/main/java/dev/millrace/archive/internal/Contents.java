package dev.millrace.archive.internal;

import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The table at the end of an archive's file.
 *
 * @param previous the file before it; null for the first that was written
 * @param missed how many entries were lost between the two, before they could be archived
 */
public record Contents(
        Name stream,
        long identity,
        Part part,
        @Nullable Part previous,
        long missed,
        StreamId firstId,
        List<Name> producers,
        List<Block> blocks) {
    // Room for the largest entry.
    static final int MOST_BLOCK_BYTES = 1 << 28;

    /** One zstd frame of listpack nodes. The checksum is CRC32C, of the frame. */
    public record Block(
            long offset, int bytes, int rawBytes, int checksum, int entries, long lastOrdinal, StreamId lastId) {}

    public long entries() {
        return blocks.stream().mapToLong(Block::entries).sum();
    }

    byte[] encode() {
        PacketWriter packet =
                part.writeTo(new PacketWriter().put(stream).put(identity)).put(previous != null);
        (previous == null ? packet : previous.writeTo(packet))
                .put(missed)
                .put(firstId)
                .put(producers.size());
        producers.forEach(packet::put);
        blocks.forEach(block -> packet.put(block.offset)
                .put(block.bytes)
                .put(block.rawBytes)
                .put(Integer.toUnsignedLong(block.checksum))
                .put(block.entries)
                .put(block.lastOrdinal)
                .put(block.lastId));
        return packet.toBytes();
    }

    static Contents decode(byte[] bytes, boolean hasProducers) {
        PacketReader packet = new PacketReader(bytes);
        Contents contents = new Contents(
                packet.name(),
                packet.number(),
                Part.read(packet),
                packet.flag() ? Part.read(packet) : null,
                packet.number(),
                packet.id(),
                new ArrayList<>(),
                new ArrayList<>());
        for (int left = hasProducers ? packet.count() : 0; left > 0; left--) {
            contents.producers.add(packet.name());
        }
        while (packet.hasMore()) {
            contents.blocks.add(new Block(
                    packet.number(),
                    packet.below(MOST_BLOCK_BYTES),
                    packet.below(MOST_BLOCK_BYTES),
                    (int) packet.number(),
                    packet.below(Integer.MAX_VALUE),
                    packet.number(),
                    packet.id()));
        }
        PacketReader.require(!contents.blocks.isEmpty());
        return contents;
    }
}
