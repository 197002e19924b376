package dev.millrace.cli.internal.view;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.Name;
import dev.millrace.ReadOptions;
import dev.millrace.StreamId;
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
