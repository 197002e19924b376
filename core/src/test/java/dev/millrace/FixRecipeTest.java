package dev.millrace;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.millrace.support.Await;
import dev.millrace.testing.StoreFixture;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The guide's recipe for a FIX session takes each order once, through resets, resends and restarts, or says that it cannot. */
class FixRecipeTest extends StoreFixture {
    private static final long HEARTBEAT = 0;

    /** The recipe. */
    private final class Gateway implements AutoCloseable {
        final StreamStore store = openDriven();
        final MappedStream orders = store.stream("orders");
        StreamProducer session;

        Gateway(long resetAtMillis) {
            session = orders.producer(Name.of("fix-acme"), resetAtMillis);
        }

        void onReset(long resetAtMillis) {
            session.close();
            session = orders.producer(Name.of("fix-acme"), resetAtMillis);
        }

        long resendFrom() {
            return session.lastAccepted() + 1;
        }

        void onOrder(long msgSeqNum, boolean possDup, long order) {
            long result = session.begin(msgSeqNum).put(NUMBER, order).commit();
            if (result == EntryBuilder.DUPLICATE
                    && (!possDup || session.acceptanceOf(msgSeqNum) == Acceptance.SKIPPED)) {
                throw new IllegalStateException("MsgSeqNum " + msgSeqNum + " is too low. Log the session out.");
            }
        }

        List<Long> sequenced() {
            try (Sequencer sequencer = orders.sequencer()) {
                Await.until("the lane is empty", () -> sequencer.doWork() == 0);
            }
            return numbersIn(orders);
        }

        @Override
        public void close() {
            store.close();
        }
    }

    @Test
    void tenOrdersAfterAResetAtNoonAreTaken() {
        Gateway gateway = new Gateway(START_MILLIS);
        numbers(1, 10).forEach(number -> gateway.onOrder(number, false, number));
        // Nor does a writer that never drains keep the old numbering from ending.
        StreamWriter idle = gateway.orders.writer();
        gateway.onReset(START_MILLIS + TimeUnit.HOURS.toMillis(4));
        idle.close();
        numbers(1, 10).forEach(number -> gateway.onOrder(number, false, 10 + number));

        assertThat(gateway.sequenced()).isEqualTo(numbers(1, 20));
    }

    @Test
    void aMissedResetAnOvertakenOrderAndAnOlderSessionAreErrors() {
        Gateway gateway = new Gateway(START_MILLIS);
        gateway.onOrder(1, false, 1);
        gateway.onOrder(3, false, 3);

        assertThatIllegalStateException().isThrownBy(() -> gateway.onOrder(1, false, 4));
        assertThatIllegalStateException().isThrownBy(() -> gateway.onOrder(2, true, 2));
        assertThatIllegalArgumentException().isThrownBy(() -> gateway.onReset(START_MILLIS - 1));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void eachOrderIsThereOnce(long seed) {
        Random random = new Random(seed);
        // What the counterparty has sent since the reset, by MsgSeqNum, and the time that the FIX engine has stored.
        List<Long> sent = new ArrayList<>();
        long resetAtMillis = START_MILLIS;
        long orders = 0;
        Gateway gateway = new Gateway(resetAtMillis);
        for (int step = 0; step < 120; step++) {
            int choice = random.nextInt(20);
            if (choice < 14) {
                sent.add(choice < 3 ? HEARTBEAT : ++orders);
                deliver(gateway, sent, sent.size(), false);
            } else if (choice < 16) {
                deliver(gateway, sent, 1 + random.nextInt(sent.size() + 1), true);
            } else if (choice == 16) {
                assertThat(gateway.sequenced()).isEqualTo(numbers(1, orders));
            } else if (choice == 17) {
                sent.clear();
                gateway.onReset(++resetAtMillis);
            } else {
                gateway.close();
                if (choice == 18) {
                    // The engine has stored a reset, and stopped before it told anyone.
                    sent.clear();
                    resetAtMillis++;
                }
                for (int missed = random.nextInt(4); missed > 0; missed--) {
                    sent.add(++orders);
                }
                gateway = new Gateway(resetAtMillis);
                deliver(gateway, sent, gateway.resendFrom(), true);
            }
        }
        assertThat(gateway.sequenced()).isEqualTo(numbers(1, orders));
    }

    private static void deliver(Gateway gateway, List<Long> sent, long from, boolean possDup) {
        for (int msgSeqNum = (int) from; msgSeqNum <= sent.size(); msgSeqNum++) {
            if (sent.get(msgSeqNum - 1) != HEARTBEAT) {
                gateway.onOrder(msgSeqNum, possDup, sent.get(msgSeqNum - 1));
            }
        }
    }
}
