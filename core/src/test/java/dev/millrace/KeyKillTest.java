package dev.millrace;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.support.Await;
import dev.millrace.support.Child;
import dev.millrace.support.Crew;
import dev.millrace.support.Effort;
import dev.millrace.support.Thorough;
import dev.millrace.testing.ChildStore;
import dev.millrace.testing.StoreFixture;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/**
 * A writer, and a process that only keeps house, are killed at random while they index, set aside and trim. An entry's keys follow from
 * its ordinal, so the right answers do too. Some entries of the busiest symbol are deleted once they have been found.
 */
@Thorough
class KeyKillTest extends StoreFixture {
    private static final Field SYMBOL = Field.of("symbol");
    private static final Field ORDER = Field.of("order");
    private static final int SYMBOLS = 40;
    private static final long RETAINED = 60_000;

    /** Each symbol is half as busy as the one before, so the later ones are found only among the kept entries. */
    private static int symbolOf(long ordinal) {
        return ordinal <= SYMBOLS ? (int) ordinal - 1 : Long.numberOfTrailingZeros(ordinal);
    }

    private static long latestOf(int symbol, long last) {
        long step = 2L << symbol;
        long latest = Math.floorDiv(last - step / 2, step) * step + step / 2;
        return latest > SYMBOLS ? latest : symbol + 1;
    }

    @Test
    void everyAnswerIsRightThroughKillsDeletesAndRetention() {
        MappedStream stream =
                open(StoreOptions.defaults().withLockTimeout(Await.DEADLINE).withCallerHousekeeping(true)).stream(
                        Name.of("quotes"),
                        StreamSettings.defaults()
                                .withMaxSegmentBytes(256 << 10)
                                .withRetainEntries(RETAINED)
                                .withKeepLatest(SYMBOL)
                                .withIndex(ORDER));
        Crew crew = new Crew(2, index -> start(Member.class, index));
        Random random = new Random(Long.getLong("millrace.seed", 27));
        Follower follower = new Follower(stream.latestReader(SYMBOL));
        int kills = Effort.of(3, 8, 200);
        for (int kill = 0; kill < kills; kill++) {
            crew.awaitRunning();
            long goal = stream.lastOrdinal() + 100_000 + random.nextInt(100_000);
            Follower joiner = new Follower(stream.latestReader(SYMBOL));
            Await.until("more has been written", () -> {
                crew.requireAlive();
                follower.poll(1 + random.nextInt(5));
                checkLookUps(stream, random);
                return stream.lastOrdinal() >= goal;
            });
            long last = stream.lastOrdinal();
            joiner.poll(Integer.MAX_VALUE);
            joiner.requireAllUpTo(last);
            joiner.reader.close();
            crew.killOne(random);
        }
        crew.requireAlive();
        crew.killAll();

        for (int round = 0; round < 2; round++) {
            follower.poll(Integer.MAX_VALUE);
        }
        follower.requireAllUpTo(stream.lastOrdinal());
        assertThat(stream.length()).isLessThan(stream.lastOrdinal());
        assertThat(bytesOnDisk("/latest")).isPositive();
        assertThat(bytesOnDisk("\\.run")).isPositive();
        assertThat(StreamStore.verify(directory).problems()).isEmpty();
    }

    private static void checkLookUps(MappedStream stream, Random random) {
        long before = stream.lastOrdinal();
        if (before < SYMBOLS) {
            return;
        }
        int symbol = 1 + random.nextInt(SYMBOLS - 1);
        long latest = numberOf(stream.latest(SYMBOL, "S" + symbol).orElseThrow());
        assertThat(symbolOf(latest)).isEqualTo(symbol);
        assertThat(latest).isBetween(latestOf(symbol, before), latestOf(symbol, stream.lastOrdinal()));

        long order = (before - random.nextInt((int) Math.min(before, RETAINED))) / 4 - 1;
        List<Entry> found = stream.find(ORDER, String.valueOf(order));
        List<Long> left =
                new ArrayList<>(found.stream().map(KeyKillTest::numberOf).toList());
        if (order * 4 > Math.max(SYMBOLS, stream.lastOrdinal() - RETAINED)) {
            // Only the odd ones, which are of the first symbol, are ever deleted.
            assertThat(left).contains(order * 4, order * 4 + 2).isSorted();
            assertThat(left)
                    .isSubsetOf(
                            LongStream.range(order * 4, order * 4 + 4).boxed().toList());
            Entry doomed = found.get(1);
            if (numberOf(doomed) % 2 == 1 && stream.delete(doomed.id())) {
                assertThat(stream.find(ORDER, String.valueOf(order))).doesNotContain(doomed);
            }
        }
    }

    private static long numberOf(Entry entry) {
        return Long.parseLong(entry.fields().get("n").orElseThrow());
    }

    private static final class Follower {
        private final StreamReader reader;
        private final long[] seen = new long[SYMBOLS];

        Follower(StreamReader reader) {
            this.reader = reader;
        }

        void poll(int limit) {
            reader.poll(
                    entry -> {
                        long number = entry.getLong(NUMBER);
                        assertThat(entry.getString(SYMBOL)).isEqualTo("S" + symbolOf(number));
                        assertThat(number).isEqualTo(entry.ordinal()).isGreaterThan(seen[symbolOf(number)]);
                        seen[symbolOf(number)] = number;
                    },
                    limit);
        }

        void requireAllUpTo(long last) {
            for (int symbol = 0; symbol < SYMBOLS; symbol++) {
                assertThat(seen[symbol]).as(Arrays.toString(seen)).isGreaterThanOrEqualTo(latestOf(symbol, last));
            }
        }
    }

    static final class Member {
        public static void main(String[] arguments) {
            MappedStream stream = ChildStore.open(arguments[0]).stream("quotes");
            StreamWriter writer = arguments[1].equals("0") ? stream.writer() : null;
            Child.say("running");
            while (true) {
                long last = stream.lastOrdinal();
                for (long ordinal = last + 1; writer != null && ordinal <= last + 200; ordinal++) {
                    writer.begin()
                            .put(NUMBER, ordinal)
                            .put(SYMBOL, "S" + symbolOf(ordinal))
                            .put(ORDER, ordinal / 4)
                            .commit();
                }
                LockSupport.parkNanos(writer == null ? 100_000_000 : 1_000_000);
            }
        }
    }
}
