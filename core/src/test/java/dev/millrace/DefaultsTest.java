package dev.millrace;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.millrace.internal.group.consumer.GroupSupervisor;
import dev.millrace.internal.store.Stores;
import dev.millrace.internal.store.handle.StreamHandle;
import dev.millrace.internal.text.Units;
import dev.millrace.support.Await;
import dev.millrace.support.ChildJvm;
import dev.millrace.testing.StoreFixture;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Nothing is lost, stranded or reordered by a program that sets nothing. */
class DefaultsTest extends StoreFixture {
    private static final Name ORDERS = Name.of("orders");
    private static final Name WORKER = Name.of("worker");
    private static final Field KEY = Field.of("key");

    private static List<String> read(ConsumerGroup group) {
        return group.read(WORKER, ReadOptions.defaults()).stream()
                .map(delivery -> delivery.id().toString())
                .toList();
    }

    private static ConsumerGroup groupOf(MappedStream stream, int entries) {
        for (int i = 1; i <= entries; i++) {
            stream.append(Fields.of("key", "a"), AppendOptions.defaults().withId(new StreamId(i, 0)));
        }
        return stream.createGroup("risk", StreamId.MIN);
    }

    @Test
    void retentionWaitsForAGroup() {
        StreamStore store = openDriven();
        MappedStream stream = store.stream(ORDERS, StreamSettings.defaults().withRetainEntries(10));
        GroupConsumer consumer = stream.createGroup("risk", StreamId.MIN).consumer(WORKER);
        fill(stream, 1000);
        Stores.catchUp(store);

        assertThat(consumer.poll(consumer::ack, 2000)).isEqualTo(1000);
        Stores.catchUp(store);
        assertThat(stream.length()).isEqualTo(10);
    }

    @Test
    void aDeadWorkersReplacementHandlesEveryEntryOfAnOrderedGroup() {
        ConsumerGroup group = groupOf(open().stream(ORDERS), 100);
        group.configure(settings -> settings.withOrderBy(KEY));
        ChildJvm doomed = start(Doomed.class);
        doomed.await("holding");
        doomed.kill();

        GroupConsumer heir = group.consumer("heir");
        List<Long> handled = new ArrayList<>();
        Await.until("all are handled", () -> {
            heir.poll(entry -> handled.add(heir.ack(entry) ? entry.ordinal() : 0), 100);
            return handled.size() == 100;
        });
        assertThat(handled).isEqualTo(numbers(1, 100));
    }

    static final class Doomed {
        public static void main(String[] args) throws InterruptedException {
            StreamStore store = StreamStore.open(Path.of(args[0]));
            store.stream(ORDERS).group("risk").consumer("doomed").poll(entry -> {}, 1);
            System.out.println("holding");
            Thread.sleep(Await.DEADLINE.toMillis());
        }
    }

    @Test
    void anIdleConsumerAsksForNoExtraRoundsOfTheHousekeeper() {
        StreamHandle stream = (StreamHandle) openDriven().stream(ORDERS);
        GroupConsumer consumer = groupOf(stream, 1).consumer(WORKER);
        GroupSupervisor supervisor = stream.ref()
                .call(open -> new GroupSupervisor(open.groups().all().get(0)));
        assertThat(supervisor.supervise(true)).isFalse();

        consumer.poll(consumer::ack, 1);
        assertThat(supervisor.supervise(true)).isTrue();

        clock.advance(1000);
        consumer.poll(consumer::ack, 1);
        assertThat(supervisor.supervise(true)).isFalse();
    }

    @Test
    void aKeyWaitsForItsDeadLetter() {
        StreamStore store = openDriven();
        ConsumerGroup group = groupOf(store.stream(ORDERS), 2);
        group.configure(settings -> settings.withOrderBy(KEY).withDeadLetterStream(Name.of("dead")));
        try (GroupConsumer consumer = group.consumer("picky")) {
            consumer.poll(entry -> consumer.reject(entry, "no such account"), 1);
        }
        Stores.catchUp(store);
        assertThat(read(group)).isEmpty();

        assertThat(group.redriveAll()).isEqualTo(1);
        assertThat(read(group)).containsExactly("1-0");
    }

    @Test
    void aReadHandsOutWhatJavaReleasesAndLeavesWhatIsForClaims() {
        ConsumerGroup group = groupOf(openDriven().stream(ORDERS), 3);
        group.configure(settings -> settings.withTakeoverOnDeath(false));
        assertThat(read(group)).hasSize(3);
        group.release(new StreamId(1, 0), ReleaseOptions.defaults().withForClaims(true));
        assertThat(group.hasDue()).isFalse();

        group.release(new StreamId(2, 0), ReleaseOptions.defaults());
        assertThat(group.hasDue()).isTrue();
        assertThat(read(group)).containsExactly("2-0");

        assertThat(group.removeConsumer(WORKER)).isEqualTo(2);
        assertThat(read(group)).containsExactly("2-0", "3-0");

        List<Long> polled = new ArrayList<>();
        group.consumer("attached").poll(entry -> polled.add(entry.ordinal()), 10);
        assertThat(polled).containsExactly(1L);
    }

    @Test
    void aReleaseByIdWaitsForTheBackoffWhichDoubles() {
        ConsumerGroup group = groupOf(openDriven().stream(ORDERS), 1);
        group.configure(settings -> settings.withBackoff(Duration.ofSeconds(1), Duration.ofSeconds(3)));
        assertThat(read(group)).hasSize(1);

        for (long wait : new long[] {1000, 2000, 3000, 3000}) {
            group.release(new StreamId(1, 0), ReleaseOptions.defaults().withForClaims(true));
            clock.advance(wait - 1);
            assertThat(read(group)).isEmpty();
            clock.advance(1);
            assertThat(read(group)).containsExactly("1-0");
        }
        group.release(new StreamId(1, 0), ReleaseOptions.defaults().withUncounted(true));
        assertThat(read(group)).containsExactly("1-0");
    }

    @Test
    void aLoopTellsTheErrorHandlerOfEntriesThatWereTrimmed() {
        MappedStream stream = openDriven().stream(ORDERS);
        ConsumerGroup group = stream.createGroup("risk", StreamId.MIN);
        fill(stream, 1000);
        stream.trim(Trim.toLength(100));

        assertThat(new ConsumerLoop(group, WORKER, entry -> {}).doWork()).isPositive();

        assertThat(failures.remove(0))
                .isInstanceOfSatisfying(
                        GapException.class, gap -> assertThat(gap.missed()).isEqualTo(900));
    }

    @Test
    void aStreamThatLacksAProtectionIsRefusedAndLeftAsItIs() {
        StreamStore store = openDriven();
        StreamSettings bare = StreamSettings.defaults().withKeepUnacknowledged(false);
        store.stream(ORDERS, bare);

        assertThatIllegalStateException()
                .isThrownBy(() -> store.stream(ORDERS, StreamSettings.defaults().withNoDelete(true)))
                .withMessageContaining("'orders' exists without noDelete,");
        assertThatIllegalStateException()
                .isThrownBy(() ->
                        store.stream(ORDERS, bare.withKeepUnacknowledged(true).withMaxBacklog(5)))
                .withMessageContaining("without keepUnacknowledged and maxBacklog,");
        // A default that nobody asked for does not shut a program out of an older stream.
        assertThat(store.stream(ORDERS, StreamSettings.defaults().withRetainEntries(5))
                        .settings())
                .isEqualTo(bare);
    }

    @Test
    void tenThousandKeysAreKeptForAProducer() {
        MappedStream stream = openDriven().stream(ORDERS);
        for (int i = 0; i < 20_000; i++) {
            stream.append(
                    Fields.of("n", "1"),
                    AppendOptions.defaults().withIdempotencyKey(WORKER, Name.of("k" + i % 10_000)));
        }
        assertThat(stream.length()).isEqualTo(10_000);
    }

    @Test
    void aCapitalMIsNotMinutes() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Units.parseDuration("6M"))
                .withMessageContaining("months or minutes");
        assertThat(Units.parseDuration("6m")).isEqualTo(Duration.ofMinutes(6));
    }
}
