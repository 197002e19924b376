package dev.millrace;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.millrace.testing.GroupFixture;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A group's policies hold however an entry is asked for. */
class EveryPathTest extends GroupFixture {
    private static final Name HOLDER = Name.of("holder");
    private static final Name CLAIMER = Name.of("claimer");

    @Test
    void noClaimGoesBeyondMaxInFlight() {
        fill(stream, 10);
        List<StreamId> ids = group.read(HOLDER, ReadOptions.defaults()).stream()
                .map(Delivery::id)
                .toList();
        group.ack(ids.get(9));
        group.configure(settings -> settings.withMaxInFlight(3));

        assertThat(autoClaim(CLAIMER, 9)).hasSize(3);
        assertThat(group.claim(
                        CLAIMER,
                        Duration.ZERO,
                        ids.subList(3, 10),
                        ClaimOptions.defaults().withForce(true)))
                .isEmpty();
        assertThat(group.read(Name.of("reader"), ReadOptions.defaults().withClaimIdle(Duration.ZERO)))
                .hasSize(3);
        assertThat(group.consumer("attached").claim(0, entry -> {}, 9)).isEqualTo(3);
        assertThat(group.info().pending()).isEqualTo(9);
    }

    @Test
    void racingClaimsNeverExceedMaxDeliveries() {
        limitDeliveries(3);
        fill(stream, 5000);
        List<StreamId> ids = group.read(HOLDER, ReadOptions.defaults()).stream()
                .map(Delivery::id)
                .toList();
        Map<StreamId, Integer> claims = new ConcurrentHashMap<>();

        List<CompletableFuture<Void>> racers = IntStream.range(0, 4)
                .mapToObj(racer -> CompletableFuture.runAsync(
                        () -> {
                            for (StreamId id : ids) {
                                for (int again = 0; again < 3; again++) {
                                    group.claim(
                                                    Name.of("racer" + racer),
                                                    Duration.ZERO,
                                                    List.of(id),
                                                    ClaimOptions.defaults())
                                            .forEach(claimed -> claims.merge(id, 1, Integer::sum));
                                }
                            }
                        },
                        task -> new Thread(task).start()))
                .toList();
        racers.forEach(CompletableFuture::join);

        assertThat(claims).hasSize(5000);
        assertThat(claims.values()).allMatch(count -> count <= 2);
    }

    @ParameterizedTest(name = "maxDeliveries {0}")
    @ValueSource(ints = {1, 2, 3})
    void anEntryThatKillsItsWorkerTakesNoNeighbourWithIt(int most) {
        limitDeliveries(most);
        group.configure(settings -> settings.withTakeoverOnDeath(true));
        fill(stream, 10);
        Set<Fields> handled = new HashSet<>();
        Fields poison = Fields.of("n", "4");

        for (int life = 0; life < 30; life++) {
            List<Delivery> taken = group.read(HOLDER, ReadOptions.defaults().withCount(10));
            if (taken.stream().noneMatch(delivery -> poison.equals(delivery.fields()))) {
                taken.stream()
                        .filter(delivery -> group.ack(delivery.id()))
                        .map(Delivery::fields)
                        .forEach(handled::add);
            }
            group.removeConsumer(HOLDER);
        }

        keepHouseUntil(store, "the letter is sent", () -> group.info().pending() == 0);
        assertThat(group.deadLetters(StreamId.MIN, 99))
                .extracting(DeadLetter::fields)
                .containsExactly(poison);
        assertThat(handled).hasSize(9);
    }

    @ParameterizedTest(name = "the handler clears the flag: {0}")
    @ValueSource(booleans = {false, true})
    void anInterruptStopsTheLoopAtOnceAndChargesNothing(boolean clearsFlag) {
        limitDeliveries(1);
        fill(stream, 60);

        group.consume("worker", entry -> {
            if (entry.ordinal() == 3) {
                Thread.currentThread().interrupt();
            }
            if (clearsFlag ? Thread.interrupted() : Thread.currentThread().isInterrupted()) {
                throw new IllegalStateException(clearsFlag ? new InterruptedException() : null);
            }
        });

        assertThat(Thread.interrupted()).isTrue();
        assertThat(group.info()).extracting(GroupInfo::pending, GroupInfo::lag).containsExactly(1L, 57L);
        assertThat(take(group.consumer("next"))).isEqualTo(numbers(3, 60));
    }

    @Test
    void aLoopThatDiesOfAnErrorIsTakenOver() {
        group.configure(settings -> settings.withTakeoverOnDeath(true));
        fill(stream, 3);
        group.read(HOLDER, ReadOptions.defaults());

        assertThatThrownBy(() -> group.consume("holder", entry -> {
                    throw new StackOverflowError();
                }))
                .isInstanceOf(StackOverflowError.class);

        assertThat(take(group.consumer("colleague"))).containsExactly(1L, 2L, 3L);
    }

    @Test
    void anotherThreadsInterruptIsAnOrdinaryFailure() {
        limitDeliveries(1);
        fill(stream, 2);

        int handled = new ConsumerLoop(group, HOLDER, entry -> {
                    throw new CompletionException(new InterruptedException());
                })
                .doWork();

        assertThat(handled).isEqualTo(2);
        assertThat(Thread.interrupted()).isFalse();
    }

    @Test
    void anInterruptLeavesAloneAnEntryThatAnotherHasClaimed() {
        fill(stream, 1);

        group.consume("slow", entry -> {
            autoClaim(CLAIMER, 1);
            throw new IllegalStateException(new InterruptedException());
        });

        assertThat(Thread.interrupted()).isTrue();
        assertThat(group.pending(PendingQuery.all()))
                .extracting(PendingEntry::owner, PendingEntry::deliveries)
                .containsExactly(tuple(CLAIMER, 2L));
    }

    @Test
    void maxInFlightHoldsForOneNameAcrossProcesses() {
        group.configure(settings -> settings.withMaxInFlight(4));
        fill(stream, 20);
        ConsumerGroup elsewhere = openDriven().stream("orders").group("risk");
        ReadOptions one = ReadOptions.defaults().withCount(1);

        group.read(HOLDER, one);
        elsewhere.read(HOLDER, one);
        group.read(HOLDER, one);
        try (GroupConsumer attached = elsewhere.consumer(HOLDER)) {
            assertThat(take(attached)).hasSize(4);
        }

        assertThat(group.read(HOLDER, one)).isEmpty();
        elsewhere.ack(group.pendingSummary().lowest());
        assertThat(group.read(HOLDER, ReadOptions.defaults())).hasSize(1);
    }

    @Test
    void anEntryThatKeepsFailingDoesNotKeepADelayedOneFromReads() {
        group.configure(settings -> settings.withTakeoverOnDeath(true));
        fill(stream, 2);
        GroupConsumer consumer = group.consumer("worker");
        consumer.poll(entry -> consumer.release(entry, entry.ordinal() - 1), 2);
        Set<StreamId> seen = new HashSet<>();

        for (int read = 0; read < 4; read++) {
            clock.advance(1);
            group.read(HOLDER, ReadOptions.defaults().withCount(1)).forEach(delivery -> {
                seen.add(delivery.id());
                group.release(delivery.id(), ReleaseOptions.defaults());
            });
        }

        assertThat(seen).hasSize(2);
    }

    private void limitDeliveries(int most) {
        group.configure(settings -> settings.withMaxDeliveries(most).withDeadLetterStream(Name.of("dead")));
    }

    private List<Delivery> autoClaim(Name consumer, int count) {
        return group.autoClaim(consumer, Duration.ZERO, StreamId.MIN, count, false)
                .claimed();
    }
}
