package dev.millrace.cli.internal.admin;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.millrace.ConsumerGroup;
import dev.millrace.Field;
import dev.millrace.GroupConsumer;
import dev.millrace.GroupSettings;
import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.StreamSettings;
import dev.millrace.cli.StoreTest;
import dev.millrace.internal.settings.Setting;
import dev.millrace.internal.settings.Settings;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ConfigTest extends StoreTest {
    private MappedStream orders;
    private ConsumerGroup risk;

    @BeforeEach
    void createGroup() {
        orders = appendOrders(1, 3);
        risk = orders.createGroup("risk", StreamId.MIN);
    }

    @Test
    void changesReachAnOpenStore() {
        cli().run("config", "orders", "retain-bytes=1.5GiB", "max-backlog=500", "keep-unacknowledged=on")
                .ok();
        cli().run(
                        "config",
                        "orders",
                        "--group",
                        "risk",
                        "backoff=100ms..2m",
                        "max-deliveries=3",
                        "dead-letter-stream=failed")
                .ok();

        assertThat(orders.settings())
                .extracting(StreamSettings::retainBytes, StreamSettings::maxBacklog, StreamSettings::keepUnacknowledged)
                .containsExactly(1_610_612_736L, 500L, true);
        assertThat(risk.settings())
                .extracting(GroupSettings::firstBackoff, GroupSettings::longestBackoff, GroupSettings::deadLetterStream)
                .containsExactly(Duration.ofMillis(100), Duration.ofMinutes(2), Optional.of(Name.of("failed")));
        assertThat(cli().run("config", "orders", "--group=risk").ok())
                .containsPattern("backoff +100ms\\.\\.2m ")
                .containsPattern("takeover +on ");
    }

    @Test
    void everySettingOfTheApiIsListedAndTakesWhatItShows() {
        assertCovers(StreamSettings.defaults(), Settings.OF_STREAM);
        assertCovers(GroupSettings.defaults(), Settings.OF_GROUP);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            retain-agee=1d                | Did you mean 'retain-age'?
            takeover=on                   | --group
            retain-age                    | Give a value
            retain-age=7                  | '7' is not a duration
            retain-entries=-1             | not a count
            max-entry-bytes=4GiB          | too large
            lane-capacity=0               | Cannot set lane-capacity
            no-delete=on retain-entries=5 | Retention
            """)
    void aBadAssignmentChangesNothing(String assignments, String message) {
        assertThat(cli().run(("config orders max-backlog=9 " + assignments).split(" ", -1))
                        .error())
                .contains(message);

        assertThat(orders.settings().maxBacklog()).isZero();
    }

    @Test
    void aStreamIsCreatedOnlyOnRequest() {
        assertThat(cli().run("config", "audit", "no-delete=on").error()).contains("no stream 'audit'");
        assertThat(cli().run("config", "orders", "--group", "rsik").error()).contains("Did you mean 'risk'?");

        cli().run("config", "audit", "no-delete=on", "--create").ok();

        assertThat(store.findStream("audit").orElseThrow().settings().noDelete())
                .isTrue();
    }

    @Test
    void deadLettersAreListedAndRedriven() {
        assertThat(cli().run("dead-letters", "orders", "risk").error()).contains("no dead-letter stream");
        cli().run("config", "orders", "--group", "risk", "dead-letter-stream=failed")
                .ok();
        GroupConsumer worker = risk.consumer("worker-1");
        worker.poll(entry -> worker.reject(entry, "bad\033price"), 3);

        await().atMost(Duration.ofMinutes(1))
                .until(() -> risk.info().deadLetters() == 3 && risk.info().pending() == 0);
        List<String> lines =
                cli().run("dead-letters", "orders", "risk").ok().lines().toList();
        assertThat(lines).hasSize(3).first().asString().contains("entry 1-0", "bad\\x1bprice", "{px=1}");

        String first = lines.get(0).split(" ", 2)[0];
        assertThat(cli().run("redrive", "orders", "risk", first).ok()).isEqualTo("Redrove 1 entry.\n");
        assertThat(cli().run("redrive", "orders", "risk", first).error()).contains("no dead letter " + first);
        assertThat(cli().run("redrive", "orders", "risk", "--all").ok()).isEqualTo("Redrove 2 entries.\n");
        assertThat(cli().run("dead-letters", "orders", "risk").ok()).isEmpty();
        assertThat(risk.pendingSummary().released()).isEqualTo(3);
    }

    private static <S> void assertCovers(S defaults, List<Setting<S>> settings) {
        assertThat(Arrays.stream(defaults.getClass().getMethods())
                        .filter(method -> method.getName().startsWith("with")))
                .hasSameSizeAs(settings);
        for (Setting<S> setting : settings) {
            assertThat(setting.change().apply(defaults, setting.show().apply(defaults)))
                    .isEqualTo(defaults);
        }
    }

    @Test
    void aFilterKeepsTheCommasThatAreEscapedOrInBrackets() {
        cli().run("config", "orders", "--group", "risk", "order-by=account", "filter=symbol=ES*,[a,b]?,x\\,y=z")
                .ok();

        assertThat(risk.settings().filterPatterns()).containsExactly("ES*", "[a,b]?", "x\\,y=z");
        assertThat(risk.settings().orderBy()).contains(Field.of("account"));
        assertThat(cli().run("config", "orders", "--group", "risk", "filter=ES*")
                        .error())
                .contains("symbol=ES*,NQ*");
    }

    @Test
    void theEnginesErrorsSpellSettingsAsTheCommandDoes() {
        assertThat(cli().run("config", "orders", "--group", "risk", "max-deliveries=3")
                        .error())
                .contains("max-deliveries needs");
        assertThat(cli().run("config", "maxBacklog").error()).contains("'maxBacklog'");
    }
}
