package dev.millrace.internal.index;

import dev.millrace.DamagedStoreException;
import dev.millrace.Field;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.files.DamageLog;
import dev.millrace.internal.files.FileHeader;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.offheap.MappedRegion;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * A file with the newest entry of each key below some ordinal. It never changes, and is replaced whole. The kept entries are one, with
 * the entries themselves. The <i>heads</i> are another, with only their ordinals.
 *
 * <pre>
 * file   | header | row | row | ...             facts: the stream's identity, field, kept from, below, number of rows
 * row    | length | key | ordinal | entry, if any | CRC32C of the key to the entry |        as in a packet
 * </pre>
 */
record KeyTable(MappedRegion region) implements AutoCloseable {
    /** Null if there is none, or it is of an earlier time for which the stream kept entries. */
    static @Nullable KeyTable map(StreamLog log, Path file, Field field) {
        MappedRegion region =
                FileHeader.KEY_TABLE.map(log.store().disk(), file, log.control().identity());
        if (region != null
                && (FileHeader.fact(region.buffer(), 1) != Key.hashOf(field)
                        || FileHeader.fact(region.buffer(), 2) != new IndexWords(log).keptFrom())) {
            region.close();
            return null;
        }
        return region == null ? null : new KeyTable(region);
    }

    long below() {
        return FileHeader.fact(region.buffer(), 3);
    }

    long rows() {
        return FileHeader.fact(region.buffer(), 4);
    }

    /** Offers its rows from this ordinal on. It throws at a damaged one. */
    void addTo(Newest newest, long from) {
        addTo(newest, from, (file, offset, problem, id) -> {
            throw new DamagedStoreException(file, offset, problem);
        });
    }

    /** As above, and goes on past damage. */
    void addTo(Newest newest, long from, DamageLog damage) {
        ByteBuffer bytes = region.newByteBuffer();
        CRC32C crc = new CRC32C();
        Key probe = new Key();
        boolean isLost = false;
        for (int offset = FileHeader.BYTES; offset < bytes.capacity(); ) {
            PacketReader rest = readerAt(offset);
            try {
                PacketReader row = rest.part();
                crc.reset();
                crc.update(bytes.clear().position(row.offset()).limit(rest.offset()));
                PacketReader.require(row.hasMore() && rest.number() == crc.getValue());
                probe.read(row);
                long ordinal = row.number();
                if (ordinal >= from) {
                    newest.offer(probe, ordinal).offset = offset;
                }
                offset = rest.offset();
                isLost = false;
            } catch (IllegalArgumentException unsound) {
                if (!isLost) {
                    damage.report(region.path(), offset, "the latest entry of a key fails its checksum");
                }
                offset++;
                isLost = true;
            }
        }
    }

    /** The entry of a row that {@link #addTo} found. */
    PacketReader entryOf(Newest.Row found) {
        PacketReader row = readerAt(found.offset).part();
        row.skip(row.count());
        row.number();
        return row;
    }

    private PacketReader readerAt(int offset) {
        return new PacketReader(region.buffer(), offset, region.buffer().capacity() - offset);
    }

    @Override
    public void close() {
        region.close();
    }

    static final class Writer {
        private final NewFile file;
        private final long[] facts;
        private final PacketWriter row = new PacketWriter();
        private final PacketWriter framed = new PacketWriter();
        private final CRC32C crc = new CRC32C();

        Writer(StreamLog log, NewFile file, Field field, long keptFrom, long below) {
            this.file = file;
            this.facts = new long[] {log.control().identity(), Key.hashOf(field), keptFrom, below, 0};
        }

        /** Returns the packet to which the entry may be added, before {@link #endRow}. */
        PacketWriter beginRow(Newest.Row newest) {
            return newest.key.write(row.clear()).put(newest.ordinal);
        }

        void endRow() {
            crc.reset();
            crc.update(row.buffer().byteArray(), 0, row.length());
            framed.clear().put(row.buffer(), 0, row.length()).put(crc.getValue());
            file.put(framed.buffer(), framed.length());
            facts[facts.length - 1]++;
        }

        Path finish() {
            return file.finish(FileHeader.KEY_TABLE, facts);
        }
    }
}
