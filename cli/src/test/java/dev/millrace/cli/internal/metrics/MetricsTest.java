package dev.millrace.cli.internal.metrics;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.ConsumerGroup;
import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.ReadOptions;
import dev.millrace.StreamId;
import dev.millrace.Trim;
import dev.millrace.cli.StoreTest;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class MetricsTest extends StoreTest {
    @Test
    void countersAndLagAreExact() {
        MappedStream orders = appendOrders(1, 10);
        ConsumerGroup risk = orders.createGroup("risk", StreamId.MIN);
        risk.read(Name.of("a"), ReadOptions.defaults().withCount(3));
        risk.autoClaim(Name.of("b"), Duration.ZERO, StreamId.MIN, 2, false);
        orders.trim(Trim.toLength(9));

        assertThat(cli().run("metrics").ok().lines())
                .contains(
                        "# TYPE millrace_stream_appends_total counter",
                        "millrace_stream_appends_total{stream=\"orders\"} 10.0",
                        "millrace_stream_entries{stream=\"orders\"} 9.0",
                        "millrace_stream_writer_alive{stream=\"orders\"} 0.0",
                        "millrace_group_lag_entries{group=\"risk\",stream=\"orders\"} 7.0",
                        "millrace_group_pending_entries{group=\"risk\",stream=\"orders\"} 3.0",
                        "millrace_group_redeliveries_total{group=\"risk\",stream=\"orders\"} 2.0")
                .as("IDs that are not times give no lag in seconds")
                .noneMatch(line -> line.startsWith("millrace_group_lag_seconds"));
    }

    @Test
    void aNameCannotBreakOutOfItsLabel() {
        store.stream("a\"} 1\nfake{x=\"\\");

        assertThat(cli().run("metrics").ok().lines())
                .contains("millrace_stream_entries{stream=\"a\\\"} 1\\\\x0afake{x=\\\"\\\\\\\\\"} 0.0");
    }
}
