package dev.millrace.torture;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.Fields;
import dev.millrace.MappedStream;
import dev.millrace.StreamStore;
import dev.millrace.internal.files.StoreDirectory;
import dev.millrace.internal.log.file.Segment;
import dev.millrace.internal.offheap.MappedRegion;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The audit of {@code bin/torture} must notice each kind of fault. */
class AuditTest {
    @TempDir(factory = InMemory.class)
    Path directory;

    private Ledger ledger;

    @BeforeEach
    void mapLedger() {
        ledger = Workload.ledgerIn(directory);
    }

    @AfterEach
    void unmapLedger() {
        ledger.close();
    }

    @Test
    void workWithoutFaultsPasses() {
        playThen(orders -> {});

        Audit.Outcome outcome = Audit.run(directory, ledger);

        assertThat(outcome.orders()).isGreaterThan(300);
        assertThat(outcome.deadLetters()).isPositive();
    }

    @Test
    void lostOrderIsFound() {
        playThen(orders -> orders.delete(orders.append(order(Ledger.Fate.COMMITTED))));
        assertAuditSays("was committed and is lost");
    }

    @Test
    void repeatedOrderIsFound() {
        playThen(orders -> {
            Fields order = order(Ledger.Fate.COMMITTED);
            orders.append(order);
            orders.append(order);
        });
        assertAuditSays("is in the stream twice");
    }

    @Test
    void refusedOrderIsFound() {
        playThen(orders -> orders.append(order(Ledger.Fate.REFUSED)));
        assertAuditSays("was aborted, refused or never sent");
    }

    @Test
    void tornOrderIsFound() {
        playThen(orders -> orders.append(Fields.of("source", "APPENDER", "number", "1", "body", "torn")));
        assertAuditSays("is torn");
    }

    @Test
    void skippedOrderIsFound() {
        playThen(orders -> orders.group(Workload.GROUP).setId(orders.lastId()));
        assertAuditSays("was skipped by its group");
    }

    @Test
    void orderDeliveredToTwoConsumersIsFound() {
        playThen(orders -> ledger.add(Ledger.Tally.FIRST_DELIVERIES, 1));
        assertAuditSays("was delivered as new twice");
    }

    @Test
    void damagedFileIsFound() throws IOException {
        playThen(orders -> {});
        Path store = Workload.storeIn(directory);
        MappedRegion region = StoreDirectory.disk(store, false, false).map(store.resolve("s1/0.seg"));
        try (Segment segment = new Segment(0, Objects.requireNonNull(region))) {
            new Harm("s1/0.seg", Harm.Kind.FLIP, segment.recordsOffset() + 10, 0).applyTo(store);
        }
        assertAuditSays("fails its checksum");
    }

    private void playThen(Consumer<MappedStream> fault) {
        Workload.create(directory);
        try (StreamStore store = StreamStore.open(Workload.storeIn(directory))) {
            Runnable writer = Part.WRITER.start(store, ledger, new SplittableRandom(1));
            IntStream.range(0, 200).forEach(round -> writer.run());
        }
        try (StreamStore store = StreamStore.open(Workload.storeIn(directory))) {
            fault.accept(store.stream(Workload.ORDERS));
        }
    }

    private Fields order(byte fate) {
        long number = ledger.nextInDoubt(Part.APPENDER);
        ledger.setFate(Part.APPENDER, number, fate);
        return Workload.fieldsOf(Part.APPENDER, number);
    }

    private void assertAuditSays(String finding) {
        assertThatThrownBy(() -> Audit.run(directory, ledger))
                .isInstanceOf(Violation.class)
                .hasMessageContaining(finding);
    }
}
