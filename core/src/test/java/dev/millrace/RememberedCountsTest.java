package dev.millrace;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.internal.log.LogCursor;
import dev.millrace.internal.store.handle.StreamHandle;
import dev.millrace.testing.StoreFixture;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Counts go on from what a process has found before, whoever has changed the stream since. */
class RememberedCountsTest extends StoreFixture {
    @ParameterizedTest
    @ValueSource(ints = {32 << 10, 1 << 20})
    void theyAgreeWithAWalkOverEveryEntry(int segmentBytes) {
        Random random = new Random(segmentBytes);
        StreamStore changer = openDriven();
        MappedStream stream = changer.stream(
                Name.of("orders"),
                StreamSettings.defaults().withMaxSegmentBytes(segmentBytes).withNodeMaxEntries(5));
        MappedStream onlooker = openDriven().stream("orders");
        fill(stream, 12_000);
        for (int round = 0; round < 150; round++) {
            switch (random.nextInt(4)) {
                case 0 -> fill(stream, 1 + random.nextInt(random.nextBoolean() ? 9 : 2000));
                case 1 ->
                    stream.trim(Trim.toLength(
                            Math.max(0, stream.length() - random.nextInt(random.nextBoolean() ? 9 : 2000))));
                default -> someEntries(stream, random).forEach(entry -> stream.delete(entry.id()));
            }
            clock.advance(1);
            keepHouse(changer);

            assertThat(List.of(onlooker.length(), onlooker.info().nodes()))
                    .as("round %d", round)
                    .isEqualTo(entriesAndNodes(stream));
        }
        assertThat(onlooker.info().indexNodes())
                .isEqualTo(openDriven().stream("orders").info().indexNodes());
    }

    private List<Entry> someEntries(MappedStream stream, Random random) {
        int count = 1 + random.nextInt(15);
        return random.nextInt(4) == 0
                ? stream.reverseRange(StreamId.MAX, StreamId.MIN, count)
                : stream.range(
                        new StreamId(random.nextLong(START_MILLIS, clock.time() + 1), random.nextInt(2000)),
                        StreamId.MAX,
                        count);
    }

    private static List<Long> entriesAndNodes(MappedStream stream) {
        return ((StreamHandle) stream).ref().call(open -> {
            long entries = 0;
            Set<Long> masters = new HashSet<>();
            try (LogCursor cursor = open.log().borrowCursor()) {
                for (cursor.seekOrdinal(open.log().firstLive()); cursor.load(); cursor.advance()) {
                    if (cursor.isLive()) {
                        entries++;
                        masters.add(cursor.node().masterOrdinal());
                    }
                }
            }
            return List.of(entries, (long) masters.size());
        });
    }
}
