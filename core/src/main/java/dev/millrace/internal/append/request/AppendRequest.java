package dev.millrace.internal.append.request;

import dev.millrace.AppendOptions;
import dev.millrace.EntryBuilder;
import dev.millrace.Fields;
import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.intent.Journal;
import dev.millrace.internal.log.file.EntryTags;
import dev.millrace.internal.log.file.StepWords;
import dev.millrace.internal.offheap.record.NodeCursor;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * What an append asks for besides its fields.
 *
 * @param id the ID's parts that the caller chose: none, the millisecond, or both
 * @param key null for an append that is not idempotent
 * @param step the number of the transaction's step that it makes, or 0
 * @param source the record that the fields are the text of, if any
 */
@SuppressWarnings("ArrayRecordComponent")
public record AppendRequest(
        long[] id, @Nullable Key key, long step, @Nullable Record source) {
    /** Appends nothing. It is answered as a repeat, or refused as an entry would be for the backlog. */
    public static final AppendRequest PROBE = new AppendRequest(new long[0], null, -1, null);

    // Thousands are kept on the heap for each producer.
    private static final int MOST_KEY_BYTES = 512;

    public AppendRequest(long[] id, @Nullable Key key) {
        this(id, key, 0, null);
    }

    /** An idempotency key and the producer name that scopes it. */
    public record Key(Name producer, Name value) {
        static @Nullable Key of(NodeCursor entry) {
            byte[] producer = entry.tagsLength() == 0 ? null : EntryTags.find(entry, EntryTags.PRODUCER);
            byte[] value = producer == null ? null : EntryTags.find(entry, EntryTags.KEY);
            return producer == null || value == null ? null : new Key(Name.of(producer), Name.of(value));
        }
    }

    public static AppendRequest of(Fields fields, AppendOptions options) {
        long[] id = options.id()
                .map(explicit -> new long[] {explicit.millis(), explicit.sequence()})
                .or(() -> options.idMillis().map(millis -> new long[] {millis}))
                .orElse(new long[0]);
        Name producer = options.producer().orElse(null);
        if (producer == null) {
            return new AppendRequest(id, null);
        }
        if (id.length > 0) {
            throw new IllegalArgumentException("An idempotent append needs an automatic ID. Drop the ID or the key.");
        }
        Name key = options.idempotencyKey().orElseGet(() -> digestOf(fields));
        if (Math.max(producer.toBytes().length, key.toBytes().length) > MOST_KEY_BYTES) {
            throw new MillraceException(
                    MillraceException.Reason.TOO_LARGE,
                    "An idempotency key, and its producer's name, can each have %d bytes. Send a hash of a longer one."
                            .formatted(MOST_KEY_BYTES));
        }
        return new AppendRequest(id, new Key(producer, key));
    }

    public static AppendRequest of(Record source) {
        return new AppendRequest(new long[0], null, 0, source);
    }

    /** The request that a relay lane's entry carries. */
    public static AppendRequest of(NodeCursor entry) {
        return new AppendRequest(EntryTags.varints(entry, EntryTags.ID), Key.of(entry), StepWords.stepOf(entry), null);
    }

    /** This request as part of whichever step the thread is making. */
    public AppendRequest within(Journal journal) {
        long current = journal.stepOfThread();
        return current == 0 ? this : new AppendRequest(id, key, current, source);
    }

    /** Adds the fields, with their types if those are known. */
    public EntryBuilder putFields(Fields fields, EntryBuilder entry) {
        return source == null ? entry.putAll(fields) : entry.putAll(source);
    }

    /** Adds what tells a repeat: the step and the idempotency key. */
    public void addKeyTo(EntryTags.Builder tags) {
        if (step != 0) {
            tags.add(EntryTags.STEP, step);
        }
        if (key != null) {
            tags.add(EntryTags.PRODUCER, key.producer).add(EntryTags.KEY, key.value);
        }
    }

    /** As a cluster's log has it. */
    public PacketWriter writeTo(PacketWriter command) {
        command.put(id).put(key != null);
        return key == null ? command : command.put(key.producer).put(key.value);
    }

    public void addIdTo(EntryTags.Builder tags) {
        if (id.length == 1) {
            tags.add(EntryTags.ID, id[0]);
        } else if (id.length == 2) {
            tags.add(EntryTags.ID, id[0], id[1]);
        }
    }

    /** The first 16 bytes of SHA-256 over the sorted pairs, each as name length, value length, name and value. */
    private static Name digestOf(Fields fields) {
        MessageDigest digest;
        try {
            digest = MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException everyJvmHasIt) {
            throw new IllegalStateException(everyJvmHasIt);
        }
        IntStream.range(0, fields.size())
                .mapToObj(i -> {
                    byte[] name = fields.name(i);
                    byte[] value = fields.value(i);
                    return ByteBuffer.allocate(2 * Integer.BYTES + name.length + value.length)
                            .putInt(name.length)
                            .putInt(value.length)
                            .put(name)
                            .put(value)
                            .array();
                })
                .sorted(Arrays::compareUnsigned)
                .forEachOrdered(digest::update);
        return Name.of(Arrays.copyOf(digest.digest(), 16));
    }
}
