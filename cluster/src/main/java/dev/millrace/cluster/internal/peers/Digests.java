package dev.millrace.cluster.internal.peers;

import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.log.LogCursor;
import dev.millrace.internal.log.file.SettingsCodec;
import dev.millrace.internal.node.Replies;
import dev.millrace.internal.replica.Replica;
import dev.millrace.internal.replica.ReplicaStream;
import java.util.zip.CRC32C;

/** A member's side of a {@link Comparison}. */
final class Digests {
    static final int BLOCK = 1 << 16;
    static final int BLOCKS_AT_ONCE = 64;
    /** In place of the digest of a block that was trimmed while it was read. */
    static final long TRIMMED = -1;

    private Digests() {}

    static PacketWriter streams(Replica replica) {
        PacketWriter reply = Replies.result();
        for (long identity : replica.identities()) {
            try (ReplicaStream stream = replica.pin(identity)) {
                if (stream != null) {
                    reply.put(identity)
                            .put(stream.name())
                            .put(SettingsCodec.encode(stream.log().settings()))
                            .put(stream.log().firstLive())
                            .put(stream.log().lastOrdinal());
                }
            }
        }
        return reply;
    }

    /** A checksum for each block of entries in a range. */
    static PacketWriter of(Replica replica, PacketReader question) {
        PacketWriter reply = Replies.result();
        try (ReplicaStream stream = replica.pin(question.number())) {
            long first = question.number();
            long last = question.number();
            for (int block = 0; block < BLOCKS_AT_ONCE && first <= last; block++, first += BLOCK) {
                reply.put(stream == null ? TRIMMED : digest(stream, first, Math.min(last, first + BLOCK - 1)));
            }
        }
        return reply;
    }

    private static long digest(ReplicaStream stream, long first, long last) {
        CRC32C crc = new CRC32C();
        PacketWriter entry = new PacketWriter();
        LogCursor cursor = stream.cursor();
        for (cursor.seekOrdinal(first); cursor.load() && cursor.ordinal() <= last; cursor.advance()) {
            if (!cursor.isDeleted()) {
                entry.clear()
                        .put(cursor.ordinal())
                        .put(cursor.node().millis())
                        .put(cursor.node().sequence())
                        .put(cursor.view().hashFields(0));
                crc.update(entry.buffer().byteArray(), 0, entry.length());
            }
        }
        return first < stream.log().firstLive() ? TRIMMED : crc.getValue();
    }
}
