package dev.millrace.torture.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.StreamStore;
import dev.millrace.gateway.CommandSession;
import dev.millrace.gateway.Reply;
import dev.millrace.torture.Violation;
import dev.millrace.torture.cluster.Deliveries.Move;
import java.nio.file.Path;
import java.util.function.Function;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The checks of a queue and of a lock must catch what a cluster could get wrong. */
class DeliveriesTest {
    private long nowNs;
    private final Deliveries deliveries = new Deliveries("q", () -> nowNs);
    private StreamStore store;
    private Function<String, Reply> honest;

    @BeforeEach
    void open(@TempDir Path directory) {
        store = StreamStore.open(directory);
        CommandSession session = CommandSession.on(store);
        honest = command -> command.startsWith("WAIT") ? new Reply.Int(1) : session.execute(command.split(" ", -1));
        behindItsBack("XGROUP CREATE q g 0 MKSTREAM");
        deliveries.make(Move.ADD, 0, 0, honest);
    }

    @AfterEach
    void close() {
        store.close();
    }

    private void behindItsBack(String command) {
        assertThat(honest.apply(command)).isNotInstanceOf(Reply.Failure.class);
    }

    private void make(Move move, int machine) {
        deliveries.make(move, 0, machine, honest);
    }

    private static void assertCaught(ThrowingCallable step, String problem) {
        assertThatThrownBy(step).isInstanceOf(Violation.class).hasMessageContaining(problem);
    }

    @Test
    void aForgottenKeyIsCaught() {
        make(Move.ADD, 1);
        behindItsBack("XCFGSET q IDMP-DURATION 7");

        assertCaught(() -> make(Move.ADD, 1), "is a second copy");
    }

    @Test
    void aLostDeliveryIsCaught() {
        make(Move.READ, 0);
        behindItsBack("XGROUP DELCONSUMER q g c");

        assertCaught(() -> make(Move.ACK, 1), "is pending, but was not found");
    }

    @Test
    void aDeliveryToNobodyIsCaught() {
        behindItsBack("XREADGROUP GROUP g c STREAMS q >");

        assertCaught(() -> make(Move.AUTOCLAIM, 1), "was pending before it was delivered");
    }

    @Test
    void aLostSettlementIsCaughtAtOnceOnItsMemberAndElsewhereAfterALease() {
        make(Move.READ, 0);
        make(Move.ACK, 0);
        behindItsBack("XGROUP SETID q g 0");

        make(Move.READ, 1);
        assertCaught(() -> make(Move.CLAIM, 0), "came again");
        nowNs += Deliveries.LEASE_NS;
        assertCaught(() -> make(Move.CLAIM, 1), "came again");
    }

    @Test
    void aSecondWinnerOfALockIsCaught() {
        Locks locks = new Locks();
        locks.contend(1, honest);
        locks.contend(1, honest);
        behindItsBack("DEL lock:1");

        assertCaught(() -> locks.contend(1, honest), "lock 1 is held by attempt-1");
    }
}
