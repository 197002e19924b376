package dev.millrace;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceException.Reason;
import dev.millrace.internal.store.Stores;
import dev.millrace.support.Await;
import dev.millrace.support.Child;
import dev.millrace.support.ChildJvm;
import dev.millrace.support.Effort;
import dev.millrace.testing.ChildStore;
import dev.millrace.testing.StoreFixture;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import org.agrona.concurrent.Agent;
import org.junit.jupiter.api.Test;

/** An application that holds a writer, and never drains, keeps nobody else from appending. */
class UndrainedWriterTest extends StoreFixture {
    private static final Field OWN = Field.of("own");

    @Test
    void everyOtherWayInWorksBesideAWriterInAnotherProcess() {
        ChildJvm holder = start(Blocks.class);
        holder.await("holding");
        StreamStore store = open();
        MappedStream orders = store.stream("orders");

        orders.append(Fields.of("n", "2"));
        StreamProducer desk = closeLater(orders.producer("desk"));
        assertThat(desk.awaitSequenced(desk.begin().put(NUMBER, 3).commit(), Await.DEADLINE))
                .isPresent();
        orders.schedule(Fields.of("n", "4"), Instant.now().plusMillis(30));
        Await.until("the scheduled entry is there", () -> orders.lastOrdinal() == 4);

        MappedStream source = store.stream("source");
        ConsumerGroup risk = source.createGroup("risk", StreamId.MIN);
        risk.configure(settings -> settings.withDeadLetterStream(orders.name()));
        source.append(Fields.of("n", "5"));
        GroupConsumer worker = closeLater(risk.consumer("worker"));
        worker.poll(entry -> worker.reject(entry, "bad"), 1);
        Await.until("the dead letter is there", () -> orders.lastOrdinal() == 5);

        holder.go();
        assertThat(holder.await("then"))
                .as("its own last ID, and its next ordinal")
                .isEqualTo("true 6");
        assertThat(numbersIn(orders)).isEqualTo(numbers(1, 6));
        assertThat(orders.liveWriter().map(RoleHolder::pid)).contains(holder.pid());
    }

    static final class Blocks {
        public static void main(String[] arguments) {
            StreamWriter writer = ChildStore.open(arguments[0]).stream("orders").writer();
            writer.begin().put(NUMBER, 1).commit();
            StreamId own = writer.lastId();
            EntryBuilder open = writer.begin().put(NUMBER, 6);
            Child.awaitGo("holding");
            Child.awaitGo("then " + own.equals(writer.lastId()) + " " + open.commit());
        }
    }

    @Test
    void theWritersOwnThreadCanAppendWithNoHousekeeper() {
        MappedStream orders = openDriven().stream("orders");
        StreamWriter writer = orders.writer();
        for (long number = 1; number < 20; number += 2) {
            assertThat(writer.begin().put(NUMBER, number).commit()).isEqualTo(number);
            StreamId own = orders.lastId();
            assertThat(orders.append(Fields.of("n", Long.toString(number + 1)))).isGreaterThan(own);
            assertThat(writer.lastId()).isEqualTo(own);
        }
        assertThat(numbersIn(orders)).isEqualTo(numbers(1, 20));
    }

    @Test
    void aWriterThatHasStoppedDrainingIsDrainedFor() {
        MappedStream orders = open().stream("orders");
        StreamProducer desk = orders.producer("desk");
        orders.writer().drain();
        assertThat(desk.awaitSequenced(desk.begin().put(NUMBER, 1).commit(), Await.DEADLINE))
                .isPresent();
    }

    @Test
    void aLargeEntryOrABatchIsLeftAloneAndTheWritersNextCallDrains() {
        StreamStore store = openDriven();
        MappedStream orders = store.stream("orders");
        StreamProducer desk = orders.producer("desk");
        StreamWriter writer = orders.writer();

        EntryBuilder open = writer.begin();
        open.put(NUMBER, 1).claim(OWN, 8000);
        desk.begin().put(NUMBER, 2).commit();
        Stores.catchUp(store);
        assertThat(open.commit()).isEqualTo(1);

        writer.beginBatch();
        writer.begin().put(NUMBER, 3).commit();
        desk.begin().put(NUMBER, 5).commit();
        Stores.catchUp(store);
        writer.begin().put(NUMBER, 4).commit();
        assertThat(writer.commitBatch()).isEqualTo(4);

        assertThat(writer.begin().put(NUMBER, 6).commit()).isEqualTo(6);
        assertThat(numbersIn(orders)).isEqualTo(numbers(1, 6));
    }

    @Test
    void othersOvertakeAnOpenEntryUnlessItHasBeenGivenItsId() {
        StreamStore store = openDriven();
        MappedStream orders = store.stream("orders");
        StreamWriter writer = orders.writer();
        for (long number = 1; number < 400; number += 2) {
            EntryBuilder open = writer.begin().put(NUMBER, number + 1);
            orders.append(Fields.of("other", "shape", "n", Long.toString(number)));
            assertThat(open.put(OWN, "later").commit()).isEqualTo(number + 1);
        }

        StreamProducer desk = orders.producer("desk");
        StreamId given = new StreamId(START_MILLIS + 5, 0);
        EntryBuilder open = writer.begin(given).put(NUMBER, 401);
        desk.begin().put(NUMBER, 402).commit();
        Stores.catchUp(store);
        assertThat(open.commit()).isEqualTo(401);
        assertThat(writer.lastId()).isEqualTo(given);

        writer.beginAt(START_MILLIS + 6).abort();
        orders.append(Fields.of("n", "403"));
        assertThat(numbersIn(orders)).isEqualTo(numbers(1, 403));
    }

    @Test
    void aWriterWhoseIdHasBeenOvertakenLearnsTheNewOne() {
        MappedStream orders = openDriven().stream("orders");
        StreamWriter writer = orders.writer();
        writer.begin(5, 0).put(NUMBER, 1).commit();
        StreamId other = orders.append(Fields.of("n", "2"));

        assertRefused(Reason.ID_TOO_SMALL, () -> writer.begin(5, 1), other.toString());
        assertThat(writer.lastId()).isEqualTo(other);
    }

    @Test
    void aWriterThatGivesOldIdsCanKeepOthersWaiting() {
        StreamStore store = openDriven();
        MappedStream orders = store.stream("orders");
        StreamWriter writer = orders.writer();
        writer.drainOnlyWhenAsked();
        orders.producer("desk").begin().put(NUMBER, 3).commit();
        orders.schedule(Fields.of("n", "2"), Instant.EPOCH);
        Stores.catchUp(store);

        writer.begin(5, 0).put(NUMBER, 1).commit();
        assertThat(writer.drain()).isEqualTo(2);
        assertThat(numbersIn(orders)).isEqualTo(numbers(1, 3));
    }

    @Test
    void anOpenWriterLetsTheCallersHousekeeperIdle() throws Exception {
        StreamStore store = openDriven();
        store.stream("orders").writer();
        Agent housekeeper = store.housekeeper();
        for (int round = 0; round < 3; round++) {
            housekeeper.doWork();
        }
        assertThat(housekeeper.doWork()).isZero();
    }

    /** The writer is by turns busy and idle, so its handle is both alerted and borrowed. */
    @Test
    void ordinalsIdsAndBatchesStayRightWhileOthersAppend() {
        MappedStream orders = open().stream(Name.of("orders"), SMALL_SEGMENTS);
        StreamWriter writer = orders.writer();
        int count = Effort.of(150, 1000, 20_000);
        CompletableFuture<?> others = CompletableFuture.allOf(
                onItsOwnThread(() -> numbers(1, count).forEach(n -> orders.append(Fields.of("n", n.toString())))),
                onItsOwnThread(() -> {
                    MappedStream elsewhere = open().stream("orders");
                    StreamProducer desk = elsewhere.producer("desk");
                    for (long n = 1; n <= count; n++) {
                        assertThat(desk.awaitSequenced(
                                        desk.begin().put(NUMBER, -n).commit(), Await.DEADLINE))
                                .isPresent();
                    }
                }));

        Map<Long, StreamId> ownIds = new HashMap<>();
        Map<Long, Integer> batchSizes = new HashMap<>();
        long written = 0;
        for (Random random = new Random(1); !others.isDone(); ) {
            int size = random.nextInt(4);
            long ordinal = size == 0 ? writer.begin().put(OWN, ++written).commit() : 0;
            if (size > 0) {
                writer.beginBatch();
                for (int i = 0; i < size; i++) {
                    writer.begin().put(OWN, ++written).commit();
                }
                ordinal = writer.commitBatch();
            }
            LockSupport.parkNanos(random.nextInt(20) == 0 ? 100_000 : 0);
            ownIds.put(ordinal, writer.lastId());
            batchSizes.put(ordinal, Math.max(1, size));
        }
        others.join();

        List<Long> foreign = new ArrayList<>();
        long[] own = {0, 0};
        orders.range(StreamId.MIN, StreamId.MAX, Integer.MAX_VALUE, entry -> {
            if (entry.indexOf(OWN) < 0) {
                assertThat(own[1]).as("entries of a batch that this one splits").isZero();
                foreign.add(entry.getLong(NUMBER));
                return;
            }
            assertThat(entry.getLong(OWN)).isEqualTo(++own[0]);
            if (++own[1] == batchSizes.getOrDefault(entry.ordinal(), 0)) {
                assertThat(entry.id()).isEqualTo(ownIds.remove(entry.ordinal()));
                own[1] = 0;
            }
        });
        assertThat(ownIds).isEmpty();
        assertThat(own[0]).isEqualTo(written);
        assertThat(foreign.stream().filter(n -> n > 0)).isEqualTo(numbers(1, count));
        assertThat(foreign.stream().filter(n -> n < 0).map(n -> -n)).isEqualTo(numbers(1, count));
    }

    private static CompletableFuture<Void> onItsOwnThread(Runnable task) {
        return CompletableFuture.runAsync(task, runner -> new Thread(runner).start());
    }
}
