package dev.millrace.torture;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.EntryBuilder;
import dev.millrace.Field;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Seeded entries with the values and shapes that are most likely to be read wrongly. */
final class CCorpus {
    static final int INTEGER = 1;
    static final int DOUBLE = 2;
    static final int TIME = 3;
    static final int BOOLEAN = 4;
    static final int TEXT = 6;
    static final int BYTES = 7;
    static final int DECIMAL = 32;

    /** Those that the driver has handles for. */
    static final List<String> NAMES = Stream.concat(
                    Stream.of("", "n", "prix €", "a b\n\u001b[2J", "long".repeat(40), "@type"),
                    IntStream.range(0, 20).mapToObj(index -> "f" + index))
            .toList();

    private static final long[] EDGES = {0, 1 << 7, 1 << 15, 1L << 31, 1L << 53, Long.MIN_VALUE};
    private static final double[] DOUBLES = {-0.0, Double.NaN, Double.NEGATIVE_INFINITY, Double.MIN_VALUE, 0.1, 1e22};
    private static final String[] TEXTS = {"", "a", "ESZ6", "eight ch", "nine char", "nul\0", "é€\uD83D\uDE00", "-0.50"
    };
    // Around those at which ends widen, and at which a head becomes long.
    private static final int[] LENGTHS = {0, 1, 8, 230, 250, 2010, 4090, 65_510};

    /** The content is a {@code Long} or a {@code byte[]}. */
    record Value(String name, int type, Object content) {
        void putInto(EntryBuilder entry) {
            Field field = Field.of(name);
            switch (type) {
                case INTEGER -> entry.put(field, number());
                case DOUBLE -> entry.putDouble(field, Double.longBitsToDouble(number()));
                case TIME -> entry.putTime(field, number());
                case BOOLEAN -> entry.put(field, number() != 0);
                case TEXT -> entry.put(field, new String((byte[]) content, UTF_8));
                case BYTES -> entry.put(field, (byte[]) content);
                default -> entry.putDecimal(field, number(), type - DECIMAL);
            }
        }

        long number() {
            return (Long) content;
        }
    }

    private CCorpus() {}

    static List<List<Value>> of(long seed, int entries, int shapes, boolean hasLarge) {
        SplittableRandom random = new SplittableRandom(seed);
        List<List<Value>> corpus = new ArrayList<>();
        while (corpus.size() < entries) {
            long shape = seed + random.nextInt(shapes);
            for (int run = random.nextInt(1, 5); run > 0; run--) {
                corpus.add(entry(new SplittableRandom(shape), random, hasLarge));
            }
        }
        return corpus;
    }

    private static List<Value> entry(SplittableRandom shape, SplittableRandom random, boolean hasLarge) {
        int[] types = {INTEGER, DOUBLE, TIME, BOOLEAN, TEXT, BYTES, DECIMAL, DECIMAL + 18, DECIMAL + shape.nextInt(19)};
        List<Value> values = new ArrayList<>();
        for (int left = shape.nextInt(1, shape.nextInt(8) == 0 ? 40 : 7); left > 0; left--) {
            String name = shape.nextInt(10) == 0 ? "once" + shape.nextLong() : NAMES.get(shape.nextInt(NAMES.size()));
            int type = types[shape.nextInt(types.length)];
            values.add(new Value(name, type, content(type, random, hasLarge && left == 1)));
        }
        return values;
    }

    private static Object content(int type, SplittableRandom random, boolean mayBeLarge) {
        if (type == BYTES) {
            int most = mayBeLarge ? LENGTHS.length : 4;
            byte[] bytes = new byte[LENGTHS[random.nextInt(most)] + random.nextInt(2) * random.nextInt(32)];
            random.nextBytes(bytes);
            return bytes;
        }
        return switch (type) {
            case TEXT -> TEXTS[random.nextInt(TEXTS.length)].getBytes(UTF_8);
            case BOOLEAN -> (long) random.nextInt(2);
            case DOUBLE ->
                Double.doubleToLongBits(
                        random.nextBoolean()
                                ? DOUBLES[random.nextInt(DOUBLES.length)]
                                : Double.longBitsToDouble(random.nextLong()));
            default -> EDGES[random.nextInt(EDGES.length)] * (random.nextBoolean() ? 1 : -1) + random.nextInt(-1, 2);
        };
    }

    /** What the driver prints after an entry's ID: the first value of each name. */
    static String printed(List<Value> entry) {
        return IntStream.range(0, NAMES.size())
                .boxed()
                .flatMap(handle -> entry.stream()
                        .filter(value -> value.name.equals(NAMES.get(handle)))
                        .limit(1)
                        .map(value -> " " + handle + ":" + (value.content instanceof Long ? value.type + ":" : "")
                                + CDriver.word(value.content)))
                .collect(Collectors.joining());
    }
}
