package dev.millrace.compatibility;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.EntryBuilder;
import dev.millrace.Field;
import dev.millrace.Fields;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.DayOfWeek;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.SplittableRandom;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.agrona.concurrent.UnsafeBuffer;

/** The calls that build an entry, and the text that 0.2.0 stored for them, which only the JDK works out here. */
record RandomEntry(List<Put> puts) {
    static final List<Field> NAMES = Stream.of("id", "price", "", "größe", "@type", "a b", "n".repeat(200))
            .map(Field::of)
            .toList();

    private static final int KINDS = 12;
    private static final DateTimeFormatter TIME = DateTimeFormatter.ofPattern(
                    "uuuu-MM-dd'T'HH:mm:ss.SSSSSSSSS'Z'", Locale.ROOT)
            .withZone(ZoneOffset.UTC);
    private static final double[] DOUBLES = {
        0.0, -0.0, 0.001, 9.9e-4, 1e7, 9_999_999.0, 0.1 + 0.2, Double.MAX_VALUE, Double.MIN_VALUE, Double.NaN, -1 / 0.0
    };
    private static final List<String> TEXTS = List.of(
            "", "\0", "a\0", "\u007f", "ESZ6", "12345678", "123456789", "007", "-0", "é", "\uD83D\uDE00", "\uD800");
    private static final int[] LENGTHS = {0, 1, 8, 127, 245, 2030, 4060, 65_520};

    record Put(Field field, ByteBuffer text, BiConsumer<EntryBuilder, Field> call) {}

    /** Most follow one of a few patterns, so that their shapes recur and widen. The others have names that never repeat. */
    static RandomEntry next(SplittableRandom random) {
        boolean recurs = random.nextInt(8) > 0;
        SplittableRandom pattern = recurs ? new SplittableRandom(random.nextInt(8)) : random.split();
        int count = 1 + pattern.nextInt(recurs || random.nextInt(4) > 0 ? 9 : 300);
        // Some stop early, or repeat a name.
        return new RandomEntry(IntStream.range(0, random.nextInt(5) == 0 ? 1 + random.nextInt(count) : count)
                .mapToObj(index -> put(
                        recurs ? NAMES.get(pattern.nextInt(NAMES.size())) : Field.of(bytes(random, random.nextInt(9))),
                        pattern.nextInt(KINDS),
                        pattern.nextInt(19),
                        random))
                .toList());
    }

    private static Put put(Field name, int kind, int scale, SplittableRandom random) {
        long edge = (1L << ((8 << random.nextInt(4)) - 1)) - random.nextInt(2);
        long number =
                random.nextBoolean() ? random.nextLong() >> random.nextInt(64) : random.nextBoolean() ? edge : ~edge;
        double real = random.nextBoolean() ? DOUBLES[random.nextInt(DOUBLES.length)] : random.nextInt() / 1000.0;
        char character = "B\0é\u20AC\uDC00".charAt(random.nextInt(5));
        DayOfWeek day = DayOfWeek.of(1 + random.nextInt(7));
        int length = LENGTHS[random.nextInt(random.nextInt(12) == 0 ? LENGTHS.length : 4)] + random.nextInt(3) * 7;
        String text = random.nextInt(4) > 0 ? TEXTS.get(random.nextInt(TEXTS.size())) : "x".repeat(length);
        byte[] bytes = bytes(random, length);
        return switch (kind) {
            case 0, 1 -> put(name, Long.toString(number), (entry, field) -> entry.put(field, number));
            case 2 ->
                put(
                        name,
                        BigDecimal.valueOf(number, scale).toPlainString(),
                        (entry, field) -> entry.putDecimal(field, number, scale));
            case 3 -> put(name, Double.toString(real), (entry, field) -> entry.putDouble(field, real));
            case 4 ->
                put(name, TIME.format(Instant.EPOCH.plusNanos(number)), (entry, field) -> entry.putTime(field, number));
            case 5 -> put(name, Boolean.toString(number < 0), (entry, field) -> entry.put(field, number < 0));
            case 6 -> put(name, String.valueOf(character), (entry, field) -> entry.put(field, character));
            case 7 -> put(name, day.name(), (entry, field) -> entry.put(field, day));
            case 8, 9 -> put(name, text, (entry, field) -> entry.put(field, text));
            default -> new Put(name, ByteBuffer.wrap(bytes), putBytes(bytes, random.nextInt(3)));
        };
    }

    private static Put put(Field name, String text, BiConsumer<EntryBuilder, Field> call) {
        return new Put(name, ByteBuffer.wrap(text.getBytes(UTF_8)), call);
    }

    private static BiConsumer<EntryBuilder, Field> putBytes(byte[] bytes, int way) {
        return switch (way) {
            case 0 -> (entry, field) -> entry.put(field, bytes);
            case 1 -> (entry, field) -> entry.put(field, new UnsafeBuffer(bytes), 0, bytes.length);
            default ->
                (entry, field) -> {
                    // What is cut off must not pass for the next record.
                    var claim = entry.claim(field, bytes.length + 64);
                    claim.setMemory(0, claim.capacity(), (byte) 0x19);
                    claim.putBytes(0, bytes);
                    entry.shrinkClaim(bytes.length);
                };
        };
    }

    private static byte[] bytes(SplittableRandom random, int length) {
        byte[] bytes = new byte[length];
        random.nextBytes(bytes);
        return bytes;
    }

    void commitTo(EntryBuilder entry) {
        puts.forEach(put -> put.call.accept(entry, put.field));
        entry.commit();
    }

    @SuppressWarnings("ByteBufferBackingArray") // Each buffer is a whole array.
    Fields text() {
        List<byte[]> namesAndValues = new ArrayList<>();
        puts.forEach(put -> namesAndValues.addAll(List.of(put.field.toBytes(), put.text.array())));
        return Fields.ofBytes(namesAndValues);
    }

    /** With one value of this field, at the end, in place of any that it had. */
    RandomEntry with(Field name, long value) {
        Put last = put(name, Long.toString(value), (entry, field) -> entry.put(field, value));
        return new RandomEntry(Stream.concat(puts.stream().filter(put -> !put.field.equals(name)), Stream.of(last))
                .toList());
    }
}
