package dev.millrace;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testing.KeyedFixture;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.NavigableSet;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.LongStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Random operations on an ordered and filtered group, against the rule: only a key's oldest unsettled entry is ever out. */
class OrderedModelTest extends KeyedFixture {
    private final List<String> keys = new ArrayList<>(List.of("none"));
    private final NavigableSet<Long> unsettled = new TreeSet<>();
    private final NavigableSet<Long> out = new TreeSet<>();
    private final Set<Long> gone = new HashSet<>();
    private long cursor = 1;

    @ParameterizedTest
    @MethodSource("seeds")
    void theGroupAgreesWithTheRule(long seed) {
        Random random = new Random(seed);
        stream.configure(unused -> SMALL_SEGMENTS);
        group.configure(settings -> settings.withOrderBy(KEY).withFilter(KEY, "k[0-5]"));
        for (int step = 0; step < 1500; step++) {
            long some = keys.size() - 1L - random.nextInt(Math.min(keys.size(), 40));
            Long held = out.isEmpty() ? null : List.copyOf(out).get(random.nextInt(out.size()));
            int choice = random.nextInt(100);
            if (choice < 15) {
                int first = keys.size();
                random.ints(1 + random.nextInt(6), 0, 8).forEach(key -> keys.add("k" + key));
                append(keys.size() - first, i -> keys.get(first + i));
            } else if (choice < 55 && held != null) {
                ack(held);
                out.remove(held);
                unsettled.remove(held);
            } else if (choice < 60 && held != null) {
                group.release(id(held), ReleaseOptions.defaults());
                out.remove(held);
            } else if (choice >= 60 && choice < 63 && some > 0) {
                stream.delete(id(some));
                gone.add(some);
            } else if (choice == 63 && some > 30) {
                stream.trim(Trim.before(id(some - 20)));
                LongStream.range(1, some - 20).forEach(gone::add);
            } else if (choice == 64 && some > 0 && !gone.contains(some)) {
                group.setId(id(some));
                cursor = some + 1;
                unsettled.tailSet(cursor).clear();
                out.tailSet(cursor).clear();
            } else if (choice == 65) {
                clock.advance(2000);
                keepHouse(store);
            } else {
                readAndCompare();
            }
        }
        assertThat(StreamStore.verify(directory).problems()).isEmpty();
    }

    private void readAndCompare() {
        // A dropped entry's successor may need another call.
        List<Long> delivered = new ArrayList<>(read());
        delivered.addAll(read());
        for (; cursor < keys.size(); cursor++) {
            if (keys.get((int) cursor).compareTo("k6") < 0 && !gone.contains(cursor)) {
                unsettled.add(cursor);
            }
        }
        Set<String> busy = new HashSet<>();
        List<Long> expected = new ArrayList<>();
        for (long number : List.copyOf(unsettled)) {
            String key = keys.get((int) number);
            if (!busy.contains(key) && gone.contains(number) && !out.contains(number)) {
                unsettled.remove(number);
            } else if (busy.add(key) && out.add(number)) {
                expected.add(number);
            }
        }
        assertThat(delivered).containsExactlyInAnyOrderElementsOf(expected);
        assertThat(group.info())
                .extracting(GroupInfo::pending, GroupInfo::lag)
                .containsExactly((long) out.size(), (long) unsettled.size() - out.size());
    }
}
