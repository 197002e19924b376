package dev.millrace.internal.append.request;

import dev.millrace.DamagedStoreException;
import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.internal.codec.Checked;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.offheap.Varints;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * The bytes of a stream's file {@code keys}, a {@link Checked} record: the last ordinal replayed and the keys ever added,
 * then for each key its ordinal, ID, producer and value.
 */
public final class KeyFile {
    static final int MOST_EMPTY_BYTES = 2 * Varints.MOST_BYTES + Checked.CHECKSUM_BYTES;

    public record Row(long ordinal, StreamId id, AppendRequest.Key key) {}

    public record Saved(long replayedUpTo, long added, List<Row> rows) {}

    private KeyFile() {}

    static int mostBytesOf(AppendRequest.Key key) {
        return 3 * Varints.MOST_BYTES + bytesOf(key.producer()) + bytesOf(key.value());
    }

    private static int bytesOf(Name name) {
        int length = name.toBytes().length;
        return Varints.sizeOf(length) + length;
    }

    public static byte[] encode(Saved saved) {
        PacketWriter packet = new PacketWriter().put(saved.replayedUpTo).put(saved.added);
        saved.rows.forEach(row ->
                packet.put(row.ordinal).put(row.id).put(row.key.producer()).put(row.key.value()));
        return Checked.toBytes(packet);
    }

    static Saved decode(Path path, byte[] file) {
        Saved saved = Checked.read(file, KeyFile::decode);
        if (saved == null) {
            throw new DamagedStoreException(path, 0, "the idempotency keys fail their checksum");
        }
        return saved;
    }

    private static Saved decode(PacketReader packet) {
        Saved saved = new Saved(packet.number(), packet.number(), new ArrayList<>());
        while (packet.hasMore()) {
            saved.rows.add(new Row(packet.number(), packet.id(), new AppendRequest.Key(packet.name(), packet.name())));
        }
        return saved;
    }
}
