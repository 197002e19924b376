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
import org.junit.jupiter.api.Test;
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
    void summariesAndTheLongestIdleAgreeWithTheListWhoeverElseCounts(long seed) {
        Random random = new Random(seed);
        fill(stream, 6000);
        List<ConsumerGroup> openings = List.of(
                group,
                openDriven().stream("orders").group("risk"),
                closeLater(StreamStore.openReadOnly(directory)).stream("orders").group("risk"));
        GroupConsumer attached = group.consumer("attached");
        List<PendingEntry> list = List.of();

        for (int round = 0; round < 60; round++) {
            clock.advance(random.nextInt(700));
            Name consumer = Name.of("c" + random.nextInt(3));
            List<StreamId> some = random.ints(list.isEmpty() ? 0 : 1 + random.nextInt(40), 0, Math.max(1, list.size()))
                    .mapToObj(list::get)
                    .map(PendingEntry::id)
                    .toList();
            switch (random.nextInt(9)) {
                case 0, 1 -> attached.poll(entry -> attached.ack(entry.ordinal() % 3 == 0 ? 0 : entry.ordinal()), 900);
                case 2 -> group.read(consumer, ReadOptions.defaults().withCount(300));
                case 3 -> some.forEach(group::ack);
                case 4 -> group.claim(consumer, Duration.ZERO, some, ClaimOptions.defaults());
                case 5 -> some.forEach(id -> group.release(id, ReleaseOptions.defaults()));
                case 6 -> some.stream().limit(1).forEach(group::setId);
                case 7 -> keepHouse(store);
                default -> assertLongestIdleAreClaimed(list, consumer, 1 + random.nextInt(50));
            }

            list = group.pending(PendingQuery.all());
            Map<Name, Long> held = list.stream()
                    .filter(entry -> entry.owner() != null)
                    .collect(Collectors.groupingBy(PendingEntry::owner, Collectors.counting()));
            assertThat(openings.get(random.nextInt(3)).pendingSummary())
                    .isEqualTo(new PendingSummary(
                            list.size(),
                            list.stream().filter(entry -> entry.owner() == null).count(),
                            list.isEmpty() ? null : list.get(0).id(),
                            list.isEmpty() ? null : list.get(list.size() - 1).id(),
                            held));
        }
    }

    @Test
    void aClaimingReadGetsPastRecordsWhoseEntriesAreGone() {
        fill(stream, 40);
        List<Delivery> all = group.read(Name.of("first"), ReadOptions.defaults());
        for (int released : new int[] {0, 35}) {
            clock.advance(1);
            group.release(all.get(released).id(), ReleaseOptions.defaults());
        }
        stream.trim(Trim.toLength(10));

        assertThat(group.read(
                        Name.of("second"), ReadOptions.defaults().withCount(2).withClaimIdle(Duration.ZERO)))
                .extracting(Delivery::id)
                .containsExactly(all.get(35).id(), all.get(30).id());
    }

    private void assertLongestIdleAreClaimed(List<PendingEntry> list, Name consumer, int count) {
        List<StreamId> expected = list.stream()
                .filter(entry -> entry.owner() != null)
                .sorted(Comparator.comparingLong(PendingEntry::deliveredAtMillis))
                .limit(count)
                .map(PendingEntry::id)
                .toList();
        int released =
                (int) list.stream().filter(entry -> entry.owner() == null).count();
        ReadOptions claim = ReadOptions.defaults().withClaimIdle(Duration.ZERO);
        if (!expected.isEmpty()) {
            assertThat(group.read(consumer, claim.withCount(released + expected.size())).stream()
                            .skip(released)
                            .map(Delivery::id))
                    .isEqualTo(expected);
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
