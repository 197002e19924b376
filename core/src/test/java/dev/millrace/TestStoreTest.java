package dev.millrace;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;

class TestStoreTest {
    private static final Instant OPEN = Instant.parse("2026-03-02T14:30:00Z");

    @Test
    void whatTakesTimeHappensExactlyWhenTheTestSays() {
        Path directory;
        try (TestStore test = TestStore.at(OPEN)) {
            directory = test.store().directory();
            MappedStream orders = test.stream("orders");
            orders.configure(settings -> settings.withRetainAge(Duration.ofHours(1)));
            ConsumerGroup risk = orders.createGroup("risk", StreamId.MIN);
            risk.configure(settings -> settings.withIdleTimeout(Duration.ofSeconds(30))
                    .withMaxDeliveries(1)
                    .withDeadLetterStream(Name.of("dead")));
            orders.schedule(Fields.of("n", "2"), OPEN.plusSeconds(60));
            orders.producer("gateway").begin().put(Field.of("n"), 1).commit();
            assertThat(orders.length()).isZero();

            test.advance(Duration.ZERO);
            assertThat(orders.lastId()).isEqualTo(StreamId.at(OPEN));
            assertThat(risk.consumer("stuck").poll(entry -> {}, 9)).isOne();
            test.advance(Duration.ofMillis(29_999));
            assertThat(risk.pending(PendingQuery.all()).get(0).owner()).isNotNull();
            test.advance(Duration.ofMillis(1));
            assertThat(risk.consumer("next").poll(entry -> {}, 9)).isZero();
            test.advance(Duration.ZERO);
            assertThat(risk.deadLetters(StreamId.MIN, 9)).hasSize(1);

            test.restart();
            test.advance(Duration.ofSeconds(30));
            assertThat(test.stream("orders").length()).isEqualTo(2);
            test.advance(Duration.ofSeconds(3590));
            assertThat(test.stream("orders").length()).isOne();
        }
        assertThat(directory).doesNotExist();
    }
}
