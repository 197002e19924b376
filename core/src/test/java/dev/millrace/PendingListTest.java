package dev.millrace;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceException.Reason;
import dev.millrace.support.ChildJvm;
import dev.millrace.testing.StoreFixture;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** The pending list costs what is pending. */
class PendingListTest extends StoreFixture {
    private static final int ONE_IN = 10_000;

    @Test
    void stragglersKeepTheFilesSmallAndStayUsableAfterTheirEntriesAreTrimmed() {
        // Even the short run would take 32 MB if slots were kept.
        int entries = LONG_RUN ? 20_000_000 : 1_000_000;
        StreamStore store = open(StoreOptions.defaults().withClock(clock).withCallerHousekeeping(true));
        MappedStream stream = store.stream(
                Name.of("orders"),
                StreamSettings.defaults()
                        .withMaxSegmentBytes(1 << 20)
                        .withRetainEntries(50_000)
                        .withKeepUnacknowledged(false));
        ConsumerGroup group = stream.createGroup("risk", StreamId.MIN);
        GroupConsumer consumer = group.consumer("worker");
        List<StreamId> stragglers = new ArrayList<>();
        long most = 0;

        for (int sent = 0; sent < entries; sent += ONE_IN) {
            fill(stream, ONE_IN);
            consumer.poll(
                    entry -> {
                        if (entry.ordinal() % ONE_IN == 1) {
                            stragglers.add(entry.id());
                        } else {
                            consumer.ack(entry);
                        }
                    },
                    ONE_IN);
            clock.advance(100);
            keepHouse(store);
            most = Math.max(most, bytesOnDisk("/g\\d+/.*"));
        }

        System.out.printf(
                "%d entries: the group's files peaked at %d bytes, and end at %d%n",
                entries, most, bytesOnDisk("/g\\d+/.*"));
        assertThat(most).isLessThan(16 << 20);
        assertThat(stragglers).hasSize(entries / ONE_IN);
        assertThat(stream.info().firstEntry().id()).isGreaterThan(stragglers.get(stragglers.size() - 20));
        assertThat(group.pending(PendingQuery.all()))
                .extracting(PendingEntry::id)
                .isEqualTo(stragglers);

        StreamId newest = stragglers.remove(stragglers.size() - 1);
        assertThat(claim(group, newest)).extracting(Delivery::id).containsExactly(newest);
        assertThat(group.ack(newest)).isTrue();
        // As in Redis, claiming a record whose entry is gone drops it.
        StreamId trimmed = stragglers.remove(1);
        assertThat(claim(group, trimmed)).isEmpty();
        assertThat(group.ack(trimmed)).isFalse();
        Collections.shuffle(stragglers, new Random(1));
        assertThat(stragglers).allMatch(consumer::ack);
        assertThat(group.info().pending()).isZero();
    }

    private static List<Delivery> claim(ConsumerGroup group, StreamId id) {
        return group.claim(Name.of("other"), Duration.ZERO, List.of(id), ClaimOptions.defaults());
    }

    @Test
    void removingAKilledConsumerReleasesItsEntries() {
        MappedStream stream = open().stream("orders");
        ConsumerGroup group = stream.createGroup("risk", StreamId.MIN);
        group.configure(settings -> settings.withTakeoverOnDeath(false));
        fill(stream, 3);
        ChildJvm hoarder = start(Hoarder.class);
        hoarder.await("holding");
        assertRefused(Reason.ROLE_HELD, () -> group.removeConsumer(Name.of("hoarder")), "process " + hoarder.pid());
        hoarder.kill();

        assertThat(group.removeConsumer(Name.of("hoarder"))).isEqualTo(3);

        assertThat(group.consumers()).isEmpty();
        assertThat(take(group.consumer("heir"))).isEqualTo(numbers(1, 3));
    }

    @Test
    void consumerNumbersAreReusedAndInheritNothing() {
        MappedStream stream = openDriven().stream("orders");
        ConsumerGroup group = stream.createGroup("risk", StreamId.MIN);
        try (GroupConsumer first = group.consumer("first")) {
            first.recordError("an old error");
        }
        group.removeConsumer(Name.of("first"));

        for (int i = 0; i <= ConsumerGroup.MAX_CONSUMERS; i++) {
            assertThat(group.createConsumer(Name.of("pod-" + i))).isTrue();
            group.removeConsumer(Name.of("pod-" + i));
        }

        group.createConsumer(Name.of("last"));
        assertThat(group.consumers())
                .containsExactly(new ConsumerInfo(Name.of("last"), 0, START_MILLIS, -1, null, null));
    }
}
