package dev.millrace.internal.text;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.util.SplittableRandom;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DoubleTextTest {
    private static final long SEED = Long.getLong("seed", 19);
    private static final int RANDOM_VALUES = Integer.getInteger("doubles", 50_000);

    /** JDK 17 gives other digits for the first five. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "2.0E23",
                "1.0E23",
                "8.41E21",
                "2.82879384806159E17",
                "9.9E-324",
                "4.9E-324",
                "1.5E-323",
                "2.2250738585072014E-308",
                "-1.7976931348623157E308",
                "0.30000000000000004",
                "-6012.25",
                "0.001",
                "9.999999999999998E-4",
                "9999999.999999998",
                "1.0E7",
                "100.0",
                "0.0",
                "-0.0",
                "NaN",
                "-Infinity"
            })
    void aDoubleHasThisTextOnEveryJdk(String text) {
        assertThat(ValueText.of(Double.parseDouble(text))).hasToString(text);
    }

    @Test
    void everyTextReadsBackAsItsDouble() {
        assertThat(values().filter(value -> Double.compare(Double.parseDouble(textOf(value)), value) != 0))
                .as("seed " + SEED)
                .isEmpty();
    }

    @Test
    void everyTextIsThatOfALaterJdk() {
        assumeTrue(Runtime.version().feature() >= 19, "Double.toString gives the fewest digits only from JDK 19 on");

        assertThat(values().filter(value -> !textOf(value).equals(Double.toString(value))))
                .as("seed " + SEED)
                .isEmpty();
    }

    @Test
    void itAllocatesNothing() {
        double[] values = values().limit(20_000).toArray();
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        ValueText.of(Math.PI);

        long before = threads.getCurrentThreadAllocatedBytes();
        for (double value : values) {
            ValueText.of(value);
        }

        // Linking a call for the first time takes a few bytes.
        assertThat(threads.getCurrentThreadAllocatedBytes() - before).isLessThan(values.length);
    }

    private static String textOf(double value) {
        return ValueText.of(value).toString();
    }

    /** Each power of two and of ten, the smallest doubles, random bits and random short decimals, all with their neighbours. */
    private static DoubleStream values() {
        SplittableRandom random = new SplittableRandom(SEED);
        DoubleStream edges = IntStream.rangeClosed(-1074, 1024)
                .mapToObj(power -> DoubleStream.of(
                        Math.scalb(1.0, power), Double.parseDouble("1e" + power / 3), power * Double.MIN_VALUE))
                .flatMapToDouble(each -> each);
        DoubleStream seeded = IntStream.range(0, RANDOM_VALUES)
                .mapToDouble(i -> i % 2 == 0
                        ? Double.longBitsToDouble(random.nextLong())
                        : Double.parseDouble(
                                (random.nextLong() >> random.nextInt(64)) + "e" + random.nextInt(-30, 30)));
        return DoubleStream.concat(edges, seeded)
                .flatMap(value -> DoubleStream.of(Math.nextDown(value), value, Math.nextUp(value)));
    }
}
