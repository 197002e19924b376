package dev.millrace;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.support.Child;
import dev.millrace.testing.GroupFixture;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class RetryTest extends GroupFixture {
    @Test
    void aReleasedEntryComesBackAfterItsDelayWhileOthersFlow() {
        fill(stream, 2);
        GroupConsumer first = group.consumer("first");
        GroupConsumer second = group.consumer("second");
        first.poll(entry -> assertThat(first.release(entry, 5000)).isTrue(), 1);

        clock.advance(4999);
        assertThat(take(second)).containsExactly(2L);
        assertThat(second.claim(4999, entry -> {}, 9))
                .as("nor can it be claimed early")
                .isZero();

        clock.advance(1);
        assertThat(take(second)).containsExactly(1L);
        assertThat(first.ack(1)).isFalse();
    }

    @Test
    void theGroupsBackOffDoublesUpToItsLongest() {
        group.configure(settings -> settings.withBackoff(Duration.ofMillis(10), Duration.ofMillis(50)));
        fill(stream, 1);
        GroupConsumer consumer = group.consumer("worker");
        List<Long> deliveredAt = new ArrayList<>();

        for (; clock.time() <= START_MILLIS + 200; clock.advance(1)) {
            consumer.poll(
                    entry -> {
                        deliveredAt.add(clock.time() - START_MILLIS);
                        consumer.release(entry);
                    },
                    9);
        }

        assertThat(deliveredAt).containsExactly(0L, 10L, 30L, 70L, 120L, 170L);
    }

    @Test
    void anEntryThatKeepsFailingDoesNotCrowdOutNewOnes() {
        fill(stream, 10);
        GroupConsumer consumer = group.consumer("worker");
        EntryHandler failsOnTheFirst =
                entry -> assertThat(entry.ordinal() == 1 ? consumer.release(entry, 0) : consumer.ack(entry))
                        .isTrue();

        for (int poll = 0; poll < 30; poll++) {
            consumer.poll(failsOnTheFirst, 1);
        }

        assertThat(group.info()).extracting(GroupInfo::lag, GroupInfo::pending).containsExactly(0L, 1L);
    }

    @Test
    void aDelayOutlastsTheKillOfItsWorkerAndAReopening() {
        fill(stream, 1);
        store.close();
        start(Postponer.class).awaitKilled();
        GroupConsumer restarted = openDriven().stream("orders").group("risk").consumer("worker");

        clock.update(System.currentTimeMillis());
        assertThat(take(restarted)).isEmpty();
        clock.advance(Duration.ofHours(1).toMillis());
        assertThat(take(restarted)).containsExactly(1L);
    }

    static final class Postponer {
        public static void main(String[] arguments) {
            GroupConsumer consumer = openGroup(arguments[0]).consumer("worker");
            consumer.poll(
                    entry -> {
                        consumer.release(entry, Duration.ofHours(1).toMillis());
                        Child.die();
                    },
                    1);
        }
    }
}
