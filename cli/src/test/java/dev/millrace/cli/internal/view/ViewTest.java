package dev.millrace.cli.internal.view;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.Decimal;
import dev.millrace.Fields;
import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.Nanos;
import dev.millrace.ReadOptions;
import dev.millrace.StreamId;
import dev.millrace.StreamSettings;
import dev.millrace.StreamWriter;
import dev.millrace.TypeInfo;
import dev.millrace.cli.StoreTest;
import dev.millrace.cli.internal.snapshot.Change;
import dev.millrace.cli.internal.snapshot.StoreSnapshot;
import dev.millrace.internal.text.Units;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ViewTest extends StoreTest {
    @BeforeEach
    void fill() {
        appendOrders(1, 1_200)
                .createGroup("risk", StreamId.MIN)
                .read(Name.of("worker-1"), ReadOptions.defaults().withCount(3));
    }

    @Test
    void lsShowsStreamsAndThenOneInDetail() {
        assertThat(cli().run("ls").ok())
                .containsPattern("orders +1,200 +[\\d.]+ .iB +1 +none +1200-0\n")
                .doesNotContain("risk");
        assertThat(cli().run("ls", "orders").ok())
                .containsPattern("risk +1,197 +3 +3-0\n")
                .containsPattern("worker-1 +risk +3 ");
    }

    @Test
    void lsShowsEachTypeAndItsFields() {
        record Order(
                long id,
                String symbol,
                @Decimal(4) long price,
                @Nanos long time,
                boolean buys,
                double fee) {}
        record Heartbeat() {}
        MappedStream mixed =
                store.stream(Name.of("mixed"), StreamSettings.defaults().withMaxSegmentBytes(32 << 10));
        mixed.append(new Order(1, "ESZ6", 1, 1, true, 1));
        try (StreamWriter writer = mixed.writer()) {
            // These hide the first order from the look at the latest entries.
            for (int i = 0; i < 10_000; i++) {
                writer.append(new Heartbeat());
            }
        }
        mixed.append(Fields.of("@type", "Order", "id", "2"));
        mixed.append(Fields.of("@type", "Halt\u001b[2J", "why\n", "news"));
        mixed.append(Fields.of("note", "no type"));

        assertThat(cli().run("ls", "mixed").ok()).endsWith("""

                TYPE         FIELD    STORED AS
                -            note     bytes
                Halt\\x1b[2J  why\\x0a  bytes
                Heartbeat
                Order        id       bytes, integer
                Order        symbol   text
                Order        price    decimal(4)
                Order        time     time
                Order        buys     boolean
                Order        fee      double
                """);
    }

    @Test
    void lsSaysWhenItLeavesTypesOut() {
        for (int i = 0; i <= TypeInfo.MOST; i++) {
            store.stream("types").append(Fields.of("@type", "T" + i));
            store.stream("fields").append(Fields.of("f" + i, "1"));
        }

        assertThat(cli().run("ls", "types").ok())
                .contains("T256\n", "stops at 256")
                .doesNotContain("T0\n");
        assertThat(cli().run("ls", "fields").ok())
                .contains("f256 ", "stops at 256")
                .doesNotContain("f0 ");
    }

    @Test
    void topPrintsOnePlainTableOffATerminal() {
        assertThat(cli().run("top", "--interval=100ms").ok())
                .hasLineCount(3)
                .containsPattern("\norders +1,200 +0 ")
                .containsPattern("\n  risk +- +0 +- +1,197 +3 ");
    }

    @Test
    void theScreenShowsRatesAndTrendsWithinEightyColumns() {
        store.stream("a-stream-with-a-name-that-is-much-too-long-for-any-narrow-terminal");
        Dashboard dashboard = new Dashboard(Units::shortCount);
        long last = 1_200;
        for (int appends : new int[] {0, 100, 700}) {
            StoreSnapshot before = StoreSnapshot.of(store);
            appendOrders(last + 1, last + appends);
            last += appends;
            dashboard.update(new Change<>(before, StoreSnapshot.of(store), 2));
        }

        List<String> screen = dashboard.screen(80, 24, 0);

        assertThat(screen)
                .allMatch(line -> line.length() <= 80)
                .anyMatch(line -> line.matches("orders +2,000 +350 .* ▁▂█"));
        assertThat(dashboard.screen(80, 7, 1)).hasSize(7).last().asString().contains("2-3 of 3");
    }
}
