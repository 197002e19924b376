package dev.millrace;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.millrace.support.ChildJvm;
import dev.millrace.testing.GroupFixture;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;

class TakeoverTest extends GroupFixture {
    @Test
    void onlyADeadConsumersEntriesGoToTheLivingAndOnlyIfTheGroupAsks() {
        fill(stream, 5);
        ChildJvm hoarder = start(Hoarder.class);
        assertThat(hoarder.await("holding")).isEqualTo("5");
        GroupConsumer survivor = group.consumer("survivor");

        hoarder.pause();
        group.configure(settings -> settings.withTakeoverOnDeath(true));
        assertNothingComesTo(survivor);

        group.configure(settings -> settings.withTakeoverOnDeath(false));
        hoarder.kill();
        assertNothingComesTo(survivor);

        group.configure(settings -> settings.withTakeoverOnDeath(true));
        keepHouseUntil(store, "they are released", () -> group.pendingSummary().released() == 5);
        assertThat(take(survivor)).isEqualTo(numbers(1, 5));
        assertThat(group.pending(PendingQuery.all()))
                .extracting(PendingEntry::deliveries)
                .containsOnly(2L);
    }

    @Test
    void aStuckWorkerLosesItsEntriesAndIsToldWhenItAcknowledgesLate() {
        fill(stream, 2);
        ChildJvm hoarder = start(Hoarder.class);
        assertThat(hoarder.await("holding")).isEqualTo("2");
        group.configure(settings -> settings.withIdleTimeout(Duration.ofHours(1)));
        GroupConsumer survivor = group.consumer("survivor");
        // Only now, since its syncer may be stopped with the group's lock.
        hoarder.pause();

        clock.update(System.currentTimeMillis() + Duration.ofHours(1).toMillis());
        keepHouseUntil(store, "they are released", () -> group.pendingSummary().released() == 2);
        assertThat(take(survivor)).containsExactly(1L, 2L);

        hoarder.resume();
        hoarder.go();
        assertThat(hoarder.await("acknowledged")).isEqualTo("false");
        assertThat(survivor.ack(1)).isTrue();
    }

    @Test
    void theIdleTimeOutCoversClientsThatAreNotAttached() {
        group.configure(settings -> settings.withIdleTimeout(Duration.ofSeconds(30)));
        fill(stream, 1);
        group.read(Name.of("client"), ReadOptions.defaults());

        clock.advance(29_999);
        assertNothingComesTo(group.consumer("watcher"));
        clock.advance(1);
        keepHouseUntil(store, "it is released", () -> group.pendingSummary().released() == 1);

        assertThat(group.read(Name.of("other"), ReadOptions.defaults()))
                .extracting(Delivery::id, Delivery::earlierDeliveries)
                .containsExactly(tuple(stream.lastId(), 1L));
    }

    /** Gives the housekeeper, which looks every 20 ms, several chances to go wrong. */
    private void assertNothingComesTo(GroupConsumer consumer) {
        for (int round = 0; round < 4; round++) {
            LockSupport.parkNanos(25_000_000);
            keepHouse(store);
            assertThat(take(consumer)).isEmpty();
        }
    }
}
