package dev.millrace.torture.cluster;

import dev.millrace.Field;
import java.nio.MappedByteBuffer;
import java.nio.file.Path;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.agrona.IoUtil;
import org.agrona.concurrent.UnsafeBuffer;

/** What was sent, confirmed and handled, in a mapped file that outlives every process and does not rest on the engine. */
@SuppressWarnings("EnumOrdinal") // The file lasts for one run.
final class Books {
    static final int MACHINES = 3;
    /** An order's predecessor is the one that its producer sent this many earlier. */
    static final int KEYS_EACH = 60;

    static final int MOST_APPENDS = 500_000;
    static final String ORDERS = "orders";
    static final String APPENDS = "appends";
    static final String GROUP = "risk";
    static final Field MACHINE = Field.of("machine");
    static final Field NUMBER = Field.of("n");
    static final Field KEY = Field.of("key");

    /** In place of a time in {@link Column#APPEND_MILLIS}. */
    static final long REFUSED = -1;

    /** Each machine has one of each. */
    enum Word {
        ALLOWED,
        ACCEPTED,
        APPENDS_BEGUN,
        OUT_OF_ORDER,
        LOGGED_AND_REPEATED,
        FENCED
    }

    /** Each has a long for every number of every machine. */
    enum Column {
        MILLIS,
        SEQUENCE,
        HANDLED,
        LOGGED_UNDER,
        APPEND_MILLIS,
        APPEND_SEQUENCE
    }

    private static final int WORDS_BYTES = 4096;

    private final UnsafeBuffer buffer;
    private final int rows;

    private Books(MappedByteBuffer mapped) {
        buffer = new UnsafeBuffer(mapped);
        rows = (buffer.capacity() - WORDS_BYTES) / (MACHINES * Column.values().length * Long.BYTES);
    }

    static Books create(Path directory, int ordersEach) {
        return new Books(IoUtil.mapNewFile(
                directory.resolve("books").toFile(),
                WORDS_BYTES
                        + (Math.max(ordersEach, MOST_APPENDS) + 1L) * MACHINES * Column.values().length * Long.BYTES,
                false));
    }

    static Books open(Path directory) {
        return new Books(IoUtil.mapExistingFile(directory.resolve("books").toFile(), "the books"));
    }

    private static int offsetOf(Word word, int machine) {
        return (word.ordinal() * MACHINES + machine) * Long.BYTES;
    }

    private int offsetOf(Column column, int machine, long number) {
        return WORDS_BYTES
                + ((column.ordinal() * MACHINES + machine) * rows + Objects.checkIndex((int) number, rows))
                        * Long.BYTES;
    }

    long get(Word word, int machine) {
        return buffer.getLongVolatile(offsetOf(word, machine));
    }

    long sum(Word word) {
        return IntStream.range(0, MACHINES)
                .mapToLong(machine -> get(word, machine))
                .sum();
    }

    void set(Word word, int machine, long value) {
        buffer.putLongVolatile(offsetOf(word, machine), value);
    }

    long increment(Word word, int machine) {
        return buffer.getAndAddLong(offsetOf(word, machine), 1) + 1;
    }

    long get(Column column, int machine, long number) {
        return buffer.getLongVolatile(offsetOf(column, machine, number));
    }

    void set(Column column, int machine, long number, long value) {
        buffer.putLongVolatile(offsetOf(column, machine, number), value);
    }

    void increment(Column column, int machine, long number) {
        buffer.getAndAddLong(offsetOf(column, machine, number), 1);
    }

    boolean areHandled(int machine, long first, long last) {
        return LongStream.rangeClosed(first, last).allMatch(number -> get(Column.HANDLED, machine, number) > 0);
    }

    long repeats() {
        return IntStream.range(0, MACHINES)
                .mapToLong(machine -> LongStream.rangeClosed(1, get(Word.ACCEPTED, machine))
                        .map(number -> Math.max(0, get(Column.HANDLED, machine, number) - 1))
                        .sum())
                .sum();
    }
}
