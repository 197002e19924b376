package dev.millrace.cli.internal.admin;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.Field;
import dev.millrace.Fields;
import dev.millrace.MappedStream;
import dev.millrace.Stage;
import dev.millrace.StageBuilder;
import dev.millrace.StageHandler;
import dev.millrace.StreamId;
import dev.millrace.StreamReader;
import dev.millrace.StreamStore;
import dev.millrace.Trim;
import dev.millrace.cli.StoreTest;
import dev.millrace.support.Child;
import dev.millrace.support.ChildJvm;
import dev.millrace.support.Jvm;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class ReadersTest extends StoreTest {
    private static final StageHandler COPY =
            (input, out) -> out.begin().putAll(input).commit();

    @Test
    void aReaderIsShownMovedAndRemoved() {
        MappedStream orders = appendOrders(1, 9);
        assertThat(cli().run("move-reader", "orders", "audit", "--after", "3").ok())
                .contains("after 3-0, with 6 entries");
        assertThat(cli().run("move-reader", "orders", "audit").code()).isEqualTo(2);

        assertThat(cli().run("ls", "orders").ok()).containsPattern("audit +reader +6 +6 +3-0 +-");
        assertThat(cli().run("top", "--interval", "100ms").ok()).containsPattern("audit \\(reader\\)[ -]+6 ");
        assertThat(why()).contains("reader behind", "is not running");
        try (StreamReader reader = orders.reader("audit")) {
            reader.poll(entry -> {}, 1);
            assertThat(cli().run("metrics").ok())
                    .contains(
                            "millrace_reader_lag_entries{kind=\"reader\",reader=\"audit\",stream=\"orders\"} 5.0",
                            "millrace_reader_alive{kind=\"reader\",reader=\"audit\",stream=\"orders\"} 1.0");
            assertThat(why()).contains("stands still after 4-0");
            assertThat(cli().run("remove-reader", "orders", "audit").error()).contains("Close it");
        }
        orders.trim(Trim.toLength(2));
        orders.configure(settings -> settings.withMaxBacklog(2));
        assertThat(why()).contains("has missed 3 entries", "move-reader orders audit --oldest", "backlog limit");

        assertThat(cli().run("move-reader", "orders", "audit", "--end").ok()).contains("with 0 entries");
        assertThat(why()).contains("nothing is wrong", "The reader 'audit' has 0 entries");
        cli().run("remove-reader", "orders", "audit").ok();
        assertThat(cli().run("remove-reader", "orders", "audit").error()).contains("has no reader");
    }

    @Test
    void aStageIsMovedInBothItsStoresAndItsOutputsShowTheirInputs() {
        MappedStream orders = appendOrders(1, 3);
        String other = scratch.resolve("other").toString();
        try (StreamStore broker = StreamStore.open(Path.of(other))) {
            try (Stage stage = broker.stream("fills").stage("copy", orders)) {
                stage.poll(COPY, 1);
            }
            assertThat(cli().run("move-reader", "orders", "copy", "--end").error())
                    .contains("move-stage");
            assertThat(cli().run("move-stage", "orders", "copy", "orders", "--end")
                            .error())
                    .contains("its own output");
            assertThat(cli().run("move-stage", "orders", "copy", "--end").error())
                    .contains("Give its OUTPUT");
            cli().run("move-stage", "orders", "copy", "fills", "--output-dir", other, "--after", "2-0")
                    .ok();
            broker.stream("fills").stage("copy", orders).poll(COPY, 9);
        }

        assertThat(cli().run("tail", "fills", "--origin", "--dir", other)
                        .ok()
                        .lines()
                        .map(line -> line.split(" ", 2)[1]))
                .containsExactly("@producer=copy @number=1 px=1", "@producer=copy @number=3 px=3");
    }

    @Test
    void aStageWithSeveralInputsIsListedShowsItsErrorOnceAndIsMovedInOne() {
        MappedStream orders = appendOrders(1, 3);
        MappedStream prices = store.stream("prices");
        StreamId bad = prices.append(Fields.of("px", "bad\u001b[2J"));
        prices.append(Fields.of("px", "4"));
        StageBuilder risk = store.stage("risk").from(orders, prices).to(store.stream("fills"), store.stream("rejects"));
        StageHandler parsing = (input, out) -> out.begin()
                .put(Field.of("px"), Long.parseLong(input.getString(Field.of("px"))))
                .commit();
        try (Stage stage = risk.open()) {
            assertThatThrownBy(() -> stage.poll(parsing, 9)).isInstanceOf(NumberFormatException.class);
            assertThat(why())
                    .contains("CRITICAL: stage error", "The stage 'risk' has failed")
                    .containsOnlyOnce("NumberFormatException")
                    .doesNotContain("\u001b", "stands still");
        }
        assertThat(cli().run("ls").ok()).containsPattern("risk +orders, prices +fills, rejects");
        assertThat(cli().run("move-stage", "fills", "risk", "--end").error()).contains("has no stage 'risk'");

        assertThat(cli().run("move-stage", "prices", "risk", "--after", bad.toString())
                        .ok())
                .contains("1 entry to read");

        try (Stage stage = risk.open()) {
            stage.poll(parsing, 9);
            assertThat(store.stream("fills").length()).isEqualTo(4);
            assertThat(why()).contains("nothing is wrong").doesNotContain("of 'stage:");
        }
    }

    @Test
    void aDeadStageIsNamed() {
        appendOrders(1, 3);
        new ChildJvm(Jvm.command(Dies.class, directory)).awaitKilled();

        assertThat(why()).contains("CRITICAL: dead reader", "The stage 'copy' of 'orders'", "2 entries to read");
    }

    static final class Dies {
        public static void main(String[] arguments) {
            StreamStore store = StreamStore.open(Path.of(arguments[0]));
            store.stream("fills").stage("copy", store.stream("orders")).poll(COPY, 1);
            Child.die();
        }
    }

    private String why() {
        return cli().run("why", "--interval", "10ms").out().replaceAll("\\s+", " ");
    }
}
