package dev.millrace.stress;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import dev.millrace.ClaimOptions;
import dev.millrace.ConsumerGroup;
import dev.millrace.EntryView;
import dev.millrace.Field;
import dev.millrace.GroupConsumer;
import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.StoreOptions;
import dev.millrace.StreamId;
import dev.millrace.StreamSettings;
import dev.millrace.StreamStore;
import dev.millrace.StreamWriter;
import dev.millrace.SyncMode;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLongArray;
import org.jspecify.annotations.Nullable;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.II_Result;
import org.openjdk.jcstress.infra.results.ZZI_Result;
import org.openjdk.jcstress.infra.results.ZZ_Result;

/** Races on pending slots, through the public API, in a real store whose housekeeper trims and packs meanwhile. */
public final class SlotRaces {
    private static final Duration MINUTE = Duration.ofMinutes(1);

    private SlotRaces() {}

    /** One for each forked JVM: a store is far too dear to make for each trial. Each trial has entries of its own. */
    private static final class Shared {
        static final Field NUMBER = Field.of("n");
        static final ConsumerGroup GROUP;
        static final GroupConsumer FIRST;
        static final GroupConsumer SECOND;
        private static final StreamWriter WRITER;
        // An ordinal, at that ordinal modulo the length, once it has been delivered.
        private static final AtomicLongArray DELIVERED = new AtomicLongArray(1 << 20);

        static {
            Path directory = Path.of(
                    System.getProperty("java.io.tmpdir"),
                    "millrace-" + ProcessHandle.current().pid());
            MappedStream stream =
                    StreamStore.open(directory, StoreOptions.defaults().withSyncMode(SyncMode.NEVER)).stream(
                            Name.of("races"), StreamSettings.defaults().withRetainEntries(1 << 20));
            WRITER = stream.writer();
            GROUP = stream.createGroup("group", StreamId.MIN);
            FIRST = GROUP.consumer("first");
            SECOND = GROUP.consumer("second");
            // Past the replay of their own entries, which are none.
            FIRST.poll(entry -> {}, 1);
            SECOND.poll(entry -> {}, 1);
        }

        static synchronized StreamId append() {
            WRITER.begin().put(NUMBER, 0).commit();
            return WRITER.lastId();
        }

        /** An entry that the first consumer has held since 1970. */
        static synchronized StreamId appendIdle() {
            StreamId id = append();
            FIRST.poll(entry -> {}, 1);
            GROUP.claim(
                    Name.of("first"),
                    Duration.ZERO,
                    List.of(id),
                    ClaimOptions.defaults().withDeliveredAtMillis(0));
            return id;
        }

        /** Takes and acknowledges one entry. Returns 1 if nobody had it before, 2 if somebody did, and 0 for none. */
        static int deliver(GroupConsumer consumer) {
            int[] outcome = {0};
            consumer.poll(entry -> outcome[0] = acknowledgeNew(consumer, entry) ? 1 : 2, 1);
            return outcome[0];
        }

        static boolean acknowledgeNew(GroupConsumer consumer, EntryView entry) {
            long before = DELIVERED.getAndSet((int) (entry.ordinal() % DELIVERED.length()), entry.ordinal());
            return consumer.ack(entry) && before != entry.ordinal();
        }

        static boolean claim(String consumer, StreamId id) {
            return !GROUP.claim(
                            Name.of(consumer),
                            MINUTE,
                            List.of(id),
                            ClaimOptions.defaults().withIdsOnly(true))
                    .isEmpty();
        }
    }

    @JCStressTest
    @Outcome(id = "1, 1", expect = ACCEPTABLE, desc = "Each got an entry of its own")
    @Outcome(expect = FORBIDDEN, desc = "An entry was delivered twice (2) or skipped (0)")
    @State
    public static class Deliver {
        public Deliver() {
            Shared.append();
            Shared.append();
        }

        @Actor
        public void first(II_Result result) {
            result.r1 = Shared.deliver(Shared.FIRST);
        }

        @Actor
        public void second(II_Result result) {
            result.r2 = Shared.deliver(Shared.SECOND);
        }
    }

    @JCStressTest
    @Outcome(id = "4, 0", expect = ACCEPTABLE, desc = "The two runs had the four entries between them")
    @Outcome(expect = FORBIDDEN, desc = "An entry was skipped, or delivered twice")
    @State
    public static class DeliverRuns {
        private final AtomicInteger once = new AtomicInteger();
        private final AtomicInteger again = new AtomicInteger();

        public DeliverRuns() {
            for (int i = 0; i < 4; i++) {
                Shared.append();
            }
        }

        private void takeTwo(GroupConsumer consumer) {
            consumer.poll(entry -> (Shared.acknowledgeNew(consumer, entry) ? once : again).incrementAndGet(), 2);
        }

        @Actor
        public void first() {
            takeTwo(Shared.FIRST);
        }

        @Actor
        public void second() {
            takeTwo(Shared.SECOND);
        }

        @Arbiter
        public void count(II_Result result) {
            result.r1 = once.get();
            result.r2 = again.get();
        }
    }

    @JCStressTest
    @Outcome(
            id = {"true, false", "false, true"},
            expect = ACCEPTABLE,
            desc = "One acknowledgement counted")
    @Outcome(expect = FORBIDDEN, desc = "Both did, or neither")
    @State
    public static class AcknowledgeInARun {
        private volatile @Nullable StreamId inHand;

        public AcknowledgeInARun() {
            Shared.append();
        }

        @Actor
        public void owner(ZZ_Result result) {
            Shared.FIRST.poll(
                    entry -> {
                        inHand = entry.id();
                        result.r1 = Shared.FIRST.ack(entry);
                    },
                    1);
        }

        @Actor
        public void anyone(ZZ_Result result) {
            StreamId id = inHand;
            while (id == null) {
                id = inHand;
            }
            result.r2 = Shared.GROUP.ack(id);
        }
    }

    @JCStressTest
    @Outcome(
            id = {"true, false", "false, true"},
            expect = ACCEPTABLE,
            desc = "One acknowledgement counted")
    @Outcome(expect = FORBIDDEN, desc = "Both did, or neither")
    @State
    public static class AcknowledgeTwice {
        private final StreamId id = Shared.appendIdle();

        @Actor
        public void owner(ZZ_Result result) {
            result.r1 = Shared.FIRST.ack(id);
        }

        @Actor
        public void anyone(ZZ_Result result) {
            result.r2 = Shared.GROUP.ack(id);
        }
    }

    @JCStressTest
    @Outcome(id = "true, false, 0", expect = ACCEPTABLE, desc = "Acknowledged in time, and gone")
    @Outcome(id = "false, true, 1", expect = ACCEPTABLE, desc = "Claimed: the old owner is told, and it stays pending")
    @Outcome(expect = FORBIDDEN, desc = "Both believe that it was theirs, or the record was lost")
    @State
    public static class AcknowledgeOrClaim {
        private final StreamId id = Shared.appendIdle();

        @Actor
        public void owner(ZZI_Result result) {
            result.r1 = Shared.FIRST.ack(id);
        }

        @Actor
        public void rival(ZZI_Result result) {
            result.r2 = Shared.claim("second", id);
        }

        @Arbiter
        public void stillPending(ZZI_Result result) {
            result.r3 = Shared.GROUP.ack(id) ? 1 : 0;
        }
    }

    @JCStressTest
    @Outcome(
            id = {"true, false, 1", "false, true, 1"},
            expect = ACCEPTABLE,
            desc = "One claim won")
    @Outcome(expect = FORBIDDEN, desc = "Both did, or neither, or the record was lost")
    @State
    public static class ClaimTwice {
        private final StreamId id = Shared.appendIdle();

        @Actor
        public void one(ZZI_Result result) {
            result.r1 = Shared.claim("second", id);
        }

        @Actor
        public void another(ZZI_Result result) {
            result.r2 = Shared.claim("third", id);
        }

        @Arbiter
        public void stillPending(ZZI_Result result) {
            result.r3 = Shared.GROUP.ack(id) ? 1 : 0;
        }
    }
}
