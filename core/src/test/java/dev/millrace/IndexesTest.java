package dev.millrace;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.support.Thorough;
import dev.millrace.testing.GroupFixture;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What is indexed or remembered, so that it need not be scanned, agrees with a scan. */
class IndexesTest extends GroupFixture {
    @ParameterizedTest
    @MethodSource("seeds")
    void dueEntriesComeInOrderOfDueTimeThroughPackingAndRewinds(long seed) {
        Random random = new Random(seed);
        GroupConsumer consumer = group.consumer("worker");
        Map<Long, Long> dueAt = new HashMap<>();
        Consumer<EntryView> postponeSome = entry -> {
            long delay = 1L + random.nextInt(3000);
            if (random.nextInt(3) == 0 && consumer.release(entry, delay)) {
                dueAt.put(entry.ordinal(), clock.time() + delay);
            } else {
                consumer.ack(entry);
            }
        };
        fill(stream, 70_000);
        consumer.poll(postponeSome::accept, Integer.MAX_VALUE);

        while (!dueAt.isEmpty()) {
            clock.advance(random.nextInt(900));
            keepHouse(store);
            if (random.nextInt(4) == 0) {
                group.setId(stream.lastId());
            }
            List<Long> expected = dueAt.keySet().stream()
                    .filter(ordinal -> dueAt.get(ordinal) <= clock.time())
                    .sorted(Comparator.<Long, Long>comparing(dueAt::get).thenComparing(ordinal -> ordinal))
                    .toList();
            List<Long> delivered = new ArrayList<>();
            int limit = 1 + random.nextInt(100);
            for (int idle = 0; idle < 3; ) {
                idle = consumer.poll(
                                        entry -> {
                                            delivered.add(entry.ordinal());
                                            dueAt.remove(entry.ordinal());
                                            postponeSome.accept(entry);
                                        },
                                        limit)
                                == 0
                        ? idle + 1
                        : 0;
            }
            assertThat(delivered).isEqualTo(expected);
        }
        assertThat(group.info().pending()).isZero();
    }

    @ParameterizedTest(name = "with CLAIM: {0}")
    @ValueSource(booleans = {false, true})
    void aReadTakesReleasedEntriesInOrderOfRelease(boolean claims) {
        group.configure(settings -> settings.withTakeoverOnDeath(true));
        fill(stream, 2000);
        List<StreamId> ids = group.read(Name.of("first"), ReadOptions.defaults()).stream()
                .map(Delivery::id)
                .collect(Collectors.toCollection(ArrayList::new));
        Collections.shuffle(ids, new Random(1));
        for (StreamId id : ids) {
            clock.advance(1);
            group.release(id, ReleaseOptions.defaults());
        }
        ReadOptions ten = ReadOptions.defaults().withCount(10);

        assertThat(Stream.generate(() ->
                                group.read(Name.of("second"), claims ? ten.withClaimIdle(Duration.ofHours(1)) : ten))
                        .limit(201)
                        .flatMap(List::stream)
                        .map(Delivery::id))
                .isEqualTo(ids);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    @Thorough
    void theWriterGetsExactlyTheRoomThatAcknowledgementsMake(long seed) {
        Random random = new Random(seed);
        int limit = 50_000;
        stream.configure(settings -> settings.withMaxBacklog(limit));
        GroupConsumer consumer = group.consumer("worker");
        List<StreamStore> openings = List.of(store, openDriven());
        List<Long> held = new ArrayList<>();

        for (int round = 0; round < 30; round++) {
            try (StreamWriter writer =
                    openings.get(round / 10 % 2).stream("orders").writer()) {
                while (writer.begin().put(NUMBER, 0).tryCommit() > 0) {
                    // Up to the limit.
                }
            }
            assertThat(group.info().pending() + group.info().lag()).isEqualTo(limit);
            consumer.poll(entry -> held.add(entry.ordinal()), random.nextInt(limit));
            for (int acks = Math.min(held.size(), 1 << random.nextInt(16)); acks > 0; acks--) {
                Collections.swap(held, random.nextInt(held.size()), held.size() - 1);
                consumer.ack(held.remove(held.size() - 1));
            }
            clock.advance(1500);
            keepHouse(store);
        }
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void theLengthStaysExactWithDeletesInManySegments(long seed) {
        Random random = new Random(seed);
        MappedStream log = store.stream(Name.of("log"), SMALL_SEGMENTS);
        fill(log, 60_000);
        List<StreamId> live = log.range(StreamId.MIN, StreamId.MAX, Integer.MAX_VALUE).stream()
                .map(Entry::id)
                .collect(Collectors.toCollection(ArrayList::new));
        MappedStream elsewhere = openDriven().stream("log");

        for (int round = 0; round < 40; round++) {
            for (int deletes = 1 << random.nextInt(9); deletes > 0; deletes--) {
                log.delete(live.remove(random.nextInt(live.size())));
            }
            if (random.nextInt(4) == 0) {
                live.subList(0, random.nextInt(3000)).clear();
                log.trim(Trim.toLength(live.size()));
                keepHouse(store);
            }
            assertThat(elsewhere.length()).isEqualTo(live.size());
            try (StreamStore fresh = StreamStore.openReadOnly(directory)) {
                assertThat(fresh.stream("log").length()).isEqualTo(live.size());
            }
        }
    }
}
