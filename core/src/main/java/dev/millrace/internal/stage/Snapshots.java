package dev.millrace.internal.stage;

import dev.millrace.DamagedStoreException;
import dev.millrace.EntryHandler;
import dev.millrace.Field;
import dev.millrace.Fields;
import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.StreamSettings;
import dev.millrace.StreamStore;
import dev.millrace.Trim;
import dev.millrace.internal.codec.Checked;
import dev.millrace.internal.codec.PacketWriter;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ThreadLocalRandom;
import org.agrona.ErrorHandler;
import org.agrona.LangUtil;

/**
 * A stage's snapshots, in an ordinary stream. Each is some entries with the fields {@code snapshot} and {@code part}, and then one with
 * {@code snapshot} and {@code head}. The first field is a random number, since two machines may be writing at once.
 *
 * @param journal the identity of the stage's journal. Snapshots that name another are of an earlier stage of this name.
 */
public record Snapshots(StreamStore store, Name stage, long journal) {
    private static final Field TOKEN = Field.of("snapshot");
    private static final Field PART = Field.of("part");
    private static final Field HEAD = Field.of("head");
    private static final int PART_BYTES = 256 << 10;
    // One to fall back on.
    private static final int KEPT = 2;
    // Small, so that a trim gives the space back.
    private static final StreamSettings SETTINGS = StreamSettings.defaults().withMaxSegmentBytes(4 << 20);

    /** A whole snapshot, in the entries from {@code first} to {@code last}. */
    public record Stored(Snapshot snapshot, long token, StreamId first, StreamId last, long checksum) {}

    private Name name() {
        return StageJournal.streamName(stage, "snapshots");
    }

    /** When the stage opens, since the disk may be full by its first snapshot. */
    public MappedStream createStream() {
        return store.stream(name(), SETTINGS);
    }

    /** The latest step first. Damage goes to {@code damage}, and hides only what lies between its first and its last place. */
    public List<Stored> list(ErrorHandler damage) {
        Map<StreamId, Stored> found = new TreeMap<>(Comparator.reverseOrder());
        EntryHandler heads = entry -> {
            Stored stored = entry.indexOf(HEAD) < 0
                    ? null
                    : Checked.read(
                            entry.getBytes(HEAD),
                            head -> new Stored(
                                    Snapshot.read(head), head.number(), head.id(), entry.id(), head.number()));
            if (stored != null && stored.snapshot.bookmark().journal() == journal) {
                found.put(stored.last, stored);
            }
        };
        try {
            store.findStream(name()).ifPresent(all -> all.range(StreamId.MIN, StreamId.MAX, Integer.MAX_VALUE, heads));
        } catch (DamagedStoreException e) {
            damage.onError(e);
            try {
                store.stream(name()).reverseRange(StreamId.MAX, StreamId.MIN, Integer.MAX_VALUE, heads);
            } catch (DamagedStoreException fromTheOtherSide) {
                // It has been reported.
            }
        }
        return found.values().stream()
                .sorted(Comparator.comparingLong(stored -> -stored.snapshot.step()))
                .toList();
    }

    byte[] read(Stored stored) throws IOException {
        ByteArrayOutputStream parts = new ByteArrayOutputStream();
        store.stream(name()).range(stored.first, stored.last, Integer.MAX_VALUE, entry -> {
            if (entry.indexOf(PART) >= 0 && entry.getLong(TOKEN) == stored.token) {
                parts.writeBytes(entry.getBytes(PART));
            }
        });
        byte[] body = parts.toByteArray();
        if (checksumOf(body, body.length) != stored.checksum) {
            throw new IOException("Some of its entries are missing or damaged.");
        }
        return body;
    }

    private static long checksumOf(byte[] body, int length) {
        return Integer.toUnsignedLong(Checked.checksum(body, length));
    }

    /** Adds one, and trims all but the latest. A damaged stream is replaced by one that has just this snapshot. */
    void add(Snapshot snapshot, byte[] body, int length, boolean syncs) {
        try {
            MappedStream stream = createStream();
            append(stream, snapshot, body, length, syncs);
            list(LangUtil::rethrowUnchecked).stream()
                    .limit(KEPT)
                    .map(Stored::first)
                    .min(Comparator.naturalOrder())
                    .ifPresent(oldest -> stream.trim(Trim.before(oldest)));
        } catch (DamagedStoreException e) {
            Name fresh = StageJournal.streamName(stage, "new-snapshots");
            store.deleteStream(fresh);
            append(store.stream(fresh, SETTINGS), snapshot, body, length, syncs);
            store.renameStream(fresh, name());
        }
    }

    private static void append(MappedStream stream, Snapshot snapshot, byte[] body, int length, boolean syncs) {
        long token = ThreadLocalRandom.current().nextLong(Long.MAX_VALUE);
        StreamId first = null;
        for (int at = 0; first == null || at < length; at += PART_BYTES) {
            StreamId id =
                    stream.append(entry(token, PART, Arrays.copyOfRange(body, at, Math.min(length, at + PART_BYTES))));
            first = first == null ? id : first;
        }
        PacketWriter head = snapshot.writeTo(new PacketWriter()).put(token).put(first);
        stream.append(entry(token, HEAD, Checked.toBytes(head.put(checksumOf(body, length)))));
        if (syncs) {
            stream.sync();
        }
    }

    private static Fields entry(long token, Field field, byte[] value) {
        return Fields.ofBytes(List.of(
                TOKEN.toBytes(), Long.toString(token).getBytes(StandardCharsets.UTF_8), field.toBytes(), value));
    }
}
