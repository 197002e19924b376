package dev.millrace.internal.store;

import dev.millrace.ConsumerGroup;
import dev.millrace.Doorbell;
import dev.millrace.EntryBuilder;
import dev.millrace.EntryHandler;
import dev.millrace.EntryView;
import dev.millrace.Field;
import dev.millrace.GapException;
import dev.millrace.GroupConsumer;
import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.StoreFullException;
import dev.millrace.StreamId;
import dev.millrace.StreamProducer;
import dev.millrace.StreamReader;
import dev.millrace.StreamSettings;
import dev.millrace.StreamStore;
import dev.millrace.StreamWriter;
import dev.millrace.Trim;
import dev.millrace.internal.store.handle.Sleeper;
import java.nio.ByteBuffer;
import java.util.function.BooleanSupplier;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Traffic that takes every branch of the hot paths. The compiler leaves out a branch that it has never seen taken, and
 * taking it later stops the thread and has the method compiled again.
 */
final class WarmUpTraffic {
    private static final Field DATA = Field.of("data");
    private static final Field PRICE = Field.of("price");
    private static final Field INSTRUMENT = Field.of("instrument");
    private static final int[] SIZES = {64, 8, 24, 40, 100, 128, 256, 1024, 4, 3000};
    private static final int BURST = 300;
    private static final int RUN = 8;
    private static final StreamSettings USUAL = StreamSettings.defaults().withRetainBytes(8 << 20);

    private final StreamStore writing;
    private final StreamStore reading;
    private final UnsafeBuffer direct = new UnsafeBuffer(ByteBuffer.allocateDirect(4096));
    private final UnsafeBuffer heap = new UnsafeBuffer(new byte[4096]);
    private final byte[] array = new byte[16];
    // Of three classes. With fewer, the compiled polls would expect one of these and be thrown away at the caller's.
    private final EntryHandler[] handlers = {entry -> read(entry), entry -> read(entry), entry -> read(entry)};
    private @Nullable GroupConsumer acknowledging;
    private long turn;

    @SuppressWarnings("unused") // Keeps the reads from being dropped.
    private long digest;

    WarmUpTraffic(StreamStore writing, StreamStore reading) {
        this.writing = writing;
        this.reading = reading;
    }

    /** Briefly, so that each has been seen before anything is compiled. */
    void takeEveryBranch() {
        for (int pass = 0; pass < 2; pass++) {
            flow(USUAL, 1, 2, upTo(40));
            flow(
                    USUAL.withNodeMaxEntries(0)
                            .withNodeMaxBytes(0)
                            .withMaxBacklog(100_000)
                            .withWakeSleepers(true),
                    1,
                    2,
                    upTo(600));
            flow(USUAL.withMaxSegmentBytes(32 << 10), 1, 1, upTo(1500));
        }
        spreadOverTime();
    }

    /** Mostly the usual entry, which the compiled code should favour. */
    void keepUpWhile(BooleanSupplier wanted) {
        flow(USUAL.withNodeMaxEntries(16), BURST, 16, () -> turn % 256 != 0 || wanted.getAsBoolean());
    }

    private BooleanSupplier upTo(int turns) {
        long end = turn + turns;
        return () -> turn < end;
    }

    /** One run of entries in {@code variedOneIn} is of the other kinds. */
    private void flow(StreamSettings settings, int burst, int variedOneIn, BooleanSupplier goesOn) {
        Name name = Name.of("scratch");
        MappedStream written = writing.stream(name, settings);
        MappedStream read = reading.stream(name);
        ConsumerGroup group = read.createGroup(name, StreamId.MIN);
        try (StreamWriter writer = written.writer();
                StreamProducer producer = written.producer(name);
                StreamReader reader = read.readerAfter(StreamId.MIN);
                GroupConsumer consumer = group.consumer(name);
                Doorbell bell = group.doorbell()) {
            take(reader, consumer);
            while (goesOn.getAsBoolean() && !Thread.currentThread().isInterrupted()) {
                try {
                    append(writer, producer, turn % 1024 == 0 ? burst : 1, variedOneIn);
                } catch (StoreFullException smallTmpfs) {
                    writer.abortBatch();
                    written.trim(Trim.toLength(0));
                    written.sync();
                }
                take(reader, consumer);
                if (settings.wakeSleepers()) {
                    ring(bell, writer);
                }
                if (turn % 4096 == 0) {
                    // As after a restart, so that checksums are checked.
                    reader.seekAfter(writer.lastIdMillis() - 1, 0);
                }
            }
        }
        writing.deleteStream(name);
    }

    private void append(StreamWriter writer, StreamProducer producer, int count, int variedOneIn) {
        long run = turn / RUN;
        for (int i = 0; i < count; i++) {
            if (run % variedOneIn == 0 && count == 1) {
                appendVaried(writer, producer, run / variedOneIn);
            } else {
                appendUsual(writer);
            }
        }
    }

    /** The index takes other branches when its IDs are far apart, as they are in a day and are not in a burst. */
    private void spreadOverTime() {
        Name name = Name.of("spread");
        try (StreamWriter writer = writing.stream(
                        name, StreamSettings.defaults().withNodeMaxEntries(1))
                .writer()) {
            for (int i = 0; i < 20_000; i++) {
                writer.beginAt(writer.lastIdMillis() + (i % 4096 == 0 ? 1 << 17 : i % 3))
                        .put(PRICE, i)
                        .commit();
            }
        }
        writing.deleteStream(name);
    }

    private void appendUsual(StreamWriter writer) {
        writer.begin().put(DATA, direct, 0, SIZES[0]).commit();
    }

    private void appendVaried(StreamWriter writer, StreamProducer producer, long shape) {
        int size = SIZES[(int) (shape / 8 % SIZES.length)];
        switch ((int) (shape % 8)) {
            case 0 -> writer.begin().put(DATA, heap, 0, size).tryCommit();
            case 1 ->
                writer.begin()
                        .put(PRICE, turn << (shape % 61))
                        .put(INSTRUMENT, "ESZ6")
                        .put(DATA, array)
                        .commit();
            case 2 ->
                writer.begin().put(PRICE, turn % 200 - 50).put(INSTRUMENT, 'B').commit();
            case 3 -> {
                EntryBuilder entry = writer.begin();
                entry.claim(DATA, size).putInt(0, size);
                entry.shrinkClaim(Integer.BYTES).commit();
            }
            case 4 -> {
                writer.beginBatch();
                appendUsual(writer);
                appendUsual(writer);
                writer.commitBatch();
            }
            case 5 -> {
                producer.begin().put(DATA, direct, 0, size).tryCommit();
                writer.drain();
            }
            case 6 ->
                writer.beginAt(writer.lastIdMillis() + (shape == 6 ? 200 : 0))
                        .put(DATA, direct, 0, size)
                        .commit();
            default -> writer.begin().put(DATA, direct, 0, size).commit();
        }
    }

    private void take(StreamReader reader, GroupConsumer consumer) {
        EntryHandler handler = handlers[(int) (++turn % handlers.length)];
        acknowledging = null;
        try {
            while (reader.poll(handler, 64) > 0) {
                Thread.onSpinWait();
            }
        } catch (GapException overtakenByRetention) {
            reader.seekToEnd();
        }
        acknowledging = consumer;
        // Now and then for long enough that the consumer counts as spinning when the next entry comes.
        for (int emptyPolls = turn % 16 == 0 ? 70 : 1; emptyPolls > 0; ) {
            emptyPolls -= consumer.poll(handler, 64) == 0 ? 1 : 0;
        }
    }

    private void read(EntryView entry) {
        digest += entry.idMillis() + entry.idSequence() + entry.fieldCount();
        if (entry.indexOf(PRICE) < 0) {
            digest += entry.value(DATA).getByte(0);
        } else {
            digest += entry.getLong(PRICE) + entry.value(INSTRUMENT).getByte(0);
        }
        GroupConsumer consumer = acknowledging;
        if (consumer != null && entry.ordinal() % 65_536 == 300 && entry.deliveryCount() == 1) {
            consumer.release(entry);
        } else if (consumer != null) {
            consumer.ack(entry);
        }
    }

    /** The append comes between the bell's asking and its sleeping, so the sleep ends at once. */
    private void ring(Doorbell bell, StreamWriter writer) {
        bell.reset();
        bell.idle();
        for (long startNs = System.nanoTime(); System.nanoTime() - startNs <= Sleeper.SPIN_NS; ) {
            Thread.onSpinWait();
        }
        bell.idle();
        appendUsual(writer);
        bell.idle();
    }
}
