package dev.millrace;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testing.StoreFixture;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Random work on a group, through two openings of its store, checked against {@link GroupModel} after every step. */
class GroupModelTest extends StoreFixture {
    private static final int STEPS = 400;
    private static final List<Name> CONSUMERS = List.of(Name.of("a"), Name.of("b"), Name.of("c"));

    private final LogModel log = new LogModel();
    private final GroupModel model = new GroupModel(log, clock);
    private final List<StreamStore> stores = new ArrayList<>();
    private Random random;
    private MappedStream stream;
    private ConsumerGroup group;

    @ParameterizedTest
    @MethodSource("seeds")
    void aGroupFollowsRedisRules(long seed) {
        random = new Random(seed);
        reopen();
        stores.get(0).stream(Name.of("log"), SMALL_SEGMENTS).createGroup("group", StreamId.MIN);

        for (int step = 0; step < STEPS; step++) {
            StreamStore store = stores.get(random.nextInt(stores.size()));
            stream = store.stream("log");
            group = stream.group("group");
            clock.advance(random.nextInt(300));
            compare();
            step(store, CONSUMERS.get(random.nextInt(CONSUMERS.size())));
        }

        assertThat(log.appended).as("enough for several chunks").hasSizeGreaterThan(2048);
    }

    private void step(StreamStore store, Name consumer) {
        switch (random.nextInt(24)) {
            case 0, 1, 2 -> append();
            case 3, 4, 5, 6 -> read(consumer);
            case 7, 8, 9 -> acknowledgeMost();
            case 10, 11 -> claim(consumer);
            case 12, 13 -> autoClaim(consumer);
            case 14 -> history(consumer);
            case 15 -> {
                StreamId id = somePendingId();
                assertThat(group.release(id, ReleaseOptions.defaults().withForClaims(true)))
                        .isEqualTo(model.release(id));
            }
            case 16 -> {
                StreamId id = somePendingId();
                assertThat(stream.delete(id)).isEqualTo(log.delete(id));
            }
            case 17 -> log.trimOldest(stream.trim(Trim.toLength(random.nextInt(2000))));
            case 18 -> {
                model.lastDelivered = random.nextInt(8) == 0 ? StreamId.MIN : log.someId(random);
                group.setId(model.lastDelivered);
            }
            case 19 -> forget(consumer);
            case 20 -> reopen();
            default -> keepHouse(store);
        }
    }

    private void compare() {
        StreamId first = somePendingId();
        assertThat(group.pending(PendingQuery.all())).isEqualTo(model.pendingFrom(StreamId.MIN));
        assertThat(group.pending(PendingQuery.all().withRange(first, StreamId.MAX)))
                .isEqualTo(model.pendingFrom(first));
        GroupInfo info = group.info();
        assertThat(info.pending()).isEqualTo(model.pending.size());
        assertThat(info.lastDeliveredId()).isEqualTo(model.lastDelivered);
        assertThat(info.lag())
                .isEqualTo(log.live.tailMap(model.lastDelivered, false).size());
    }

    private void append() {
        try (StreamWriter writer = stream.writer()) {
            for (int left = random.nextInt(400); left > 0; left--) {
                writer.begin().put(NUMBER, left).commit();
                log.add(new Entry(writer.lastId(), Fields.of("n", Integer.toString(left))));
            }
        }
    }

    private void read(Name consumer) {
        int count = 1 + random.nextInt(600);
        boolean noAck = random.nextInt(5) == 0;

        List<Delivery> deliveries =
                group.read(consumer, ReadOptions.defaults().withCount(count).withNoAck(noAck));

        assertThat(deliveries.stream()
                        .map(delivery -> new Entry(delivery.id(), delivery.fields()))
                        .toList())
                .isEqualTo(model.read(consumer, count, noAck));
    }

    private void acknowledgeMost() {
        for (StreamId id : List.copyOf(model.pending.keySet())) {
            if (random.nextInt(10) > 0) {
                assertThat(group.ack(id)).isTrue();
                model.pending.remove(id);
            }
        }
        StreamId any = log.someId(random);
        assertThat(group.ack(any)).isEqualTo(model.pending.remove(any) != null);
    }

    private void claim(Name consumer) {
        long minIdleMillis = random.nextInt(2000);
        List<StreamId> ids =
                Stream.generate(this::somePendingId).limit(5).distinct().toList();

        List<Delivery> claimed = group.claim(consumer, Duration.ofMillis(minIdleMillis), ids, ClaimOptions.defaults());

        assertThat(idsOf(claimed))
                .isEqualTo(ids.stream()
                        .filter(id -> model.claim(consumer, minIdleMillis, id))
                        .toList());
    }

    private void autoClaim(Name consumer) {
        long minIdleMillis = random.nextInt(2000);
        StreamId start = somePendingId();
        int count = 1 + random.nextInt(20);
        List<StreamId> claimed = new ArrayList<>();
        List<StreamId> dropped = new ArrayList<>();
        StreamId next = model.pending.ceilingKey(start);
        for (int looks = 10 * count; next != null && looks > 0 && claimed.size() + dropped.size() < count; looks--) {
            if (model.claim(consumer, minIdleMillis, next)) {
                claimed.add(next);
            } else if (!log.live.containsKey(next)) {
                dropped.add(next);
            }
            next = model.pending.higherKey(next);
        }

        AutoClaim result = group.autoClaim(consumer, Duration.ofMillis(minIdleMillis), start, count, false);

        assertThat(idsOf(result.claimed())).isEqualTo(claimed);
        assertThat(result.dropped()).isEqualTo(dropped);
        assertThat(result.next()).isEqualTo(next == null ? StreamId.MIN : next);
    }

    private void history(Name consumer) {
        StreamId after = somePendingId();
        List<StreamId> own = model.heldBy(consumer).stream()
                .filter(id -> id.compareTo(after) > 0)
                .limit(10)
                .toList();
        own.stream().filter(log.live::containsKey).forEach(id -> model.claim(consumer, 0, id));

        List<Delivery> history = group.history(consumer, after, 10);

        assertThat(idsOf(history)).isEqualTo(own);
        history.forEach(delivery -> assertThat(delivery.fields()).isEqualTo(log.live.get(delivery.id())));
    }

    private void forget(Name consumer) {
        List<StreamId> own = model.heldBy(consumer);
        if (random.nextBoolean()) {
            assertThat(group.removeConsumerAndDropPending(consumer)).isEqualTo(own.size());
            own.forEach(model.pending::remove);
        } else {
            assertThat(group.removeConsumer(consumer)).isEqualTo(own.size());
            // Redis has only this kind of release.
            own.forEach(id -> group.release(id, ReleaseOptions.defaults().withForClaims(true)));
            own.forEach(model::release);
        }
    }

    private void reopen() {
        stores.forEach(StreamStore::close);
        stores.clear();
        stores.addAll(List.of(openDriven(), openDriven()));
    }

    private StreamId somePendingId() {
        StreamId any = log.someId(random);
        return random.nextInt(5) == 0 ? any : Objects.requireNonNullElse(model.pending.ceilingKey(any), any);
    }

    private static List<StreamId> idsOf(List<Delivery> deliveries) {
        return deliveries.stream().map(Delivery::id).toList();
    }
}
