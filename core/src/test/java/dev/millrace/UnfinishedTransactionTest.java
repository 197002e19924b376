package dev.millrace;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testing.StoreFixture;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class UnfinishedTransactionTest extends StoreFixture {
    private static final Name ORDERS = Name.of("orders");

    @Test
    void stalledTransactionHoldsUpNoOtherKey() {
        StreamStore store =
                open(StoreOptions.defaults().withCallerHousekeeping(true).withLockTimeout(Duration.ofMillis(200)));
        MappedStream orders = store.stream(ORDERS);
        store.stream("other");
        StoreTransaction steps = store.transaction();
        steps.append(ORDERS, Fields.of("f", "v"), AppendOptions.defaults(), null);
        steps.reserve(List.of());
        steps.commit();

        StreamWriter stalled = orders.writer();
        try (stalled) {
            assertRefused(MillraceException.Reason.OUTCOME_UNKNOWN, steps::close, "Do not send it again");
            assertThat(store.findStream("other")).isPresent();
            assertThat(store.values().get(Name.of("mark"))).isEmpty();
            assertThat(failures).as("attempts that waited for the writer").isEmpty();
        }
        assertThat(store.findStream(ORDERS).orElseThrow().length()).isOne();
    }
}
