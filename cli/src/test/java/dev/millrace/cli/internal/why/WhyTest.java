package dev.millrace.cli.internal.why;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.millrace.ConsumerGroup;
import dev.millrace.Field;
import dev.millrace.Fields;
import dev.millrace.GroupConsumer;
import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.ReadOptions;
import dev.millrace.StoreOptions;
import dev.millrace.StreamId;
import dev.millrace.StreamStore;
import dev.millrace.StreamWriter;
import dev.millrace.Trim;
import dev.millrace.cli.Cli;
import dev.millrace.cli.StoreTest;
import dev.millrace.support.Await;
import dev.millrace.support.Children;
import dev.millrace.support.Jvm;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class WhyTest extends StoreTest {
    private static final long MINUTE_AGO = System.currentTimeMillis() - 60_000;

    private MappedStream orders;

    @BeforeEach
    void createStream() {
        orders = store.stream("orders");
    }

    @Test
    void aHealthyStreamIsOk() throws IOException {
        act("writer");
        ConsumerGroup risk = orders.createGroup("risk", StreamId.MIN);
        risk.read(Name.of("worker-1"), ReadOptions.defaults());

        assertThat(diagnose(0, List.of()))
                .contains("'orders' has 1 entry and a live writer.", "'risk' is up to date, with 1 pending");
    }

    @Test
    void deadWriter() throws IOException {
        Process writer = act("writer");
        Children.kill(writer);

        assertThat(diagnose(2, List.of("dead_writer")))
                .contains("process " + writer.pid(), "millrace tail -n 1 orders");
    }

    @Test
    void lanesThatNobodyDrains() throws IOException {
        Process producer = act("producer");
        assertThat(diagnose(2, List.of("undrained_lanes"))).contains("1 entry from 'gateway-1'", "millrace serve");

        Process writer = act("writer");
        Children.kill(producer);
        assertThat(diagnose(2, List.of("undrained_lanes", "dead_producer")))
                .contains("process " + writer.pid(), "drains only when asked", "last accepted number is 1");
    }

    @Test
    void deadConsumer() throws IOException {
        backlog(10);
        store.stream("orders").group("risk").configure(settings -> settings.withTakeoverOnDeath(false));
        Children.kill(act("holder"));

        assertThat(diagnose(2, List.of("dead_consumer")))
                .contains("'worker-1'", "group 'risk'", "died with 3 entries pending", "takeover=on")
                .containsPattern("7 entries \\(\\d.\\d min\\) behind");
    }

    @Test
    void consumerStuckOnAnEntry() throws IOException {
        backlog(10);
        act("holder");

        assertThat(diagnose(2, List.of("stuck_consumer"), "--stuck-after=10ms"))
                .contains("'worker-1'", "has held entry " + MINUTE_AGO + "-0");
    }

    @Test
    void consumerThatStoppedPolling() throws IOException {
        backlog(10);
        act("idler");

        assertThat(diagnose(2, List.of("stuck_consumer"), "--stuck-after=10ms")).contains("has not polled for");
    }

    @Test
    void slowConsumer() throws IOException {
        backlog(50_000);
        act("plodder");

        assertThat(diagnose(1, List.of("slow_consumer"))).contains("'worker-1'", "are slow");
        await().atMost(Duration.ofMinutes(1))
                .until(() -> why().out().replaceAll("\\s+", " ").contains("will catch up in about"));
    }

    @Test
    void groupThatNobodyReads() {
        backlog(10);

        assertThat(diagnose(1, List.of("no_consumer")))
                .contains("Nobody reads group 'risk' on 'orders', which is 10 entries");
        assertThat(why("--json").out())
                .containsPattern("\"group\":\"risk\",\"lag\":10,\"lag_ms\":\\d{5,6},\"pending\":0");
        diagnose(0, List.of(), "--max-lag=1h");
    }

    @Test
    void poisonEntry() throws Exception {
        backlog(1);
        for (int i = 0; i < 2; i++) {
            assertThat(children.start(Actor.class, directory, "crasher").waitFor())
                    .isEqualTo(9);
        }
        act("holder");

        assertThat(diagnose(1, List.of("poison_entry"), "--poison-after=3"))
                .contains("delivered 3 times", "XRANGE orders " + MINUTE_AGO + "-0");
    }

    @Test
    void entriesTrimmedUnread() throws IOException {
        backlog(10);
        act("idler");
        orders.trim(Trim.toLength(4));

        assertThat(diagnose(2, List.of("trimmed_unread"), "--max-lag=1h"))
                .contains("removed 6 entries before group 'risk'");
    }

    @Test
    void aLossThatTheGroupHasMovedPastIsOnlyANote() {
        ConsumerGroup risk = backlog(10);
        orders.trim(Trim.toLength(4));
        risk.read(Name.of("worker-1"), ReadOptions.defaults());
        orders.createGroup("late", StreamId.MIN);

        assertThat(diagnose(0, List.of("trimmed_unread"), "--max-lag=1h"))
                .contains("removed 6 entries before group 'risk'");
    }

    @Test
    void pendingEntriesThatWereTrimmed() {
        ConsumerGroup risk = backlog(1);
        risk.read(Name.of("worker-1"), ReadOptions.defaults());
        orders.trim(Trim.toLength(0));
        risk.autoClaim(Name.of("worker-1"), Duration.ZERO, StreamId.MIN, 9, false);

        assertThat(diagnose(0, List.of("trimmed_pending")))
                .contains("removed 1 entry that group 'risk'", MINUTE_AGO + "-0");
        assertThat(cli().run("metrics").ok())
                .contains("group_trimmed_pending_total{group=\"risk\",stream=\"orders\"} 1.0");
    }

    @Test
    void aClockStepThatAnotherProcessMet() {
        StoreOptions stepped = StoreOptions.defaults()
                .withClock(
                        () -> System.currentTimeMillis() + Duration.ofDays(365).toMillis() + 500)
                .withClockGuard(true);
        try (StreamStore other = StreamStore.open(directory, stepped)) {
            other.stream("orders").append(Fields.of("px", "1"));
        }

        assertThat(diagnose(0, List.of("clock_step"))).contains("stepped forward by 365 d", "never followed it");
    }

    @Test
    void inFlightLimit() throws IOException {
        backlog(10).configure(settings -> settings.withMaxInFlight(4));
        act("hoarder");

        assertThat(diagnose(1, List.of("in_flight_limit")))
                .contains("in-flight limit of 4", "6 entries", "millrace config orders --group risk max-in-flight=8");
    }

    @Test
    void backlogLimit() throws IOException {
        backlog(10);
        orders.configure(settings -> settings.withMaxBacklog(10));
        act("holder");

        assertThat(diagnose(2, List.of("backlog_limit"), "--max-lag=1h"))
                .contains("group 'risk' has reached the backlog limit of 10");
    }

    @Test
    void errorsAndDeadLettersAreNoted() throws IOException {
        ConsumerGroup risk = backlog(1);
        risk.configure(settings -> settings.withDeadLetterStream(Name.of("failed")));
        act("rejecter");
        await().atMost(Duration.ofMinutes(1))
                .until(() -> risk.info().deadLetters() == 1 && risk.info().pending() == 0);

        assertThat(diagnose(0, List.of("consumer_error", "dead_letters")))
                .contains("no\\x1bprice", "millrace dead-letters orders risk");
    }

    @Test
    void storeFillingUp() throws IOException {
        backlog(10);
        act("feed");
        String[] options = {"--max-lag=1h", "--full-within=999999999d"};

        await().atMost(Duration.ofMinutes(1))
                .ignoreExceptions()
                .untilAsserted(() -> assertThat(diagnose(1, List.of("store_filling"), options))
                        .contains(
                                "will be full in about",
                                "Group 'risk' pins it from " + MINUTE_AGO + "-0",
                                "XTRIM orders MAXLEN"));
    }

    @Test
    void aFailureToLookHasItsOwnExitCode() {
        assertThat(why("absent").code()).isEqualTo(3);
        assertThat(why("--bogus").code()).isEqualTo(3);
    }

    @Test
    void suggestedCommandsQuoteNamesForTheShell() {
        appendOrders(1, 1).createGroup("a b; $(c)", StreamId.MIN);
        orders.createGroup(Name.of(new byte[] {'\'', 27, -1}), StreamId.MIN);

        assertThat(why().out())
                .contains("XGROUP DESTROY orders 'a b; $(c)'\n", "XGROUP DESTROY orders $'\\x27\\x1b\\xff'\n");
    }

    private ConsumerGroup backlog(int entries) {
        try (StreamWriter writer = orders.writer()) {
            IntStream.range(0, entries)
                    .forEach(i ->
                            writer.beginAt(MINUTE_AGO).put(Field.of("px"), i).commit());
        }
        return orders.createGroup("risk", StreamId.MIN);
    }

    private Process act(String role) throws IOException {
        Process process =
                children.start(new ProcessBuilder(Jvm.command(Actor.class, directory, role)).redirectErrorStream(true));
        assertThat(process.inputReader(UTF_8).readLine()).isEqualTo("ready");
        return process;
    }

    /** Checks that these are the only findings, and returns the text with its lines joined. */
    private String diagnose(int exitCode, List<String> kinds, String... options) {
        Cli.Result json =
                why(Stream.concat(Stream.of("--json"), Stream.of(options)).toArray(String[]::new));
        assertThat(Pattern.compile("\"kind\":\"(\\w+)\"")
                        .matcher(json.out())
                        .results()
                        .map(match -> match.group(1)))
                .as(json.out() + json.err())
                .isEqualTo(kinds);
        Cli.Result text = why(options);
        assertThat(List.of(json.code(), text.code())).containsOnly(exitCode);
        assertThat(text.out().lines()).allMatch(line -> line.length() < 80 || line.startsWith("    millrace"));
        return text.out().replaceAll("\\s+", " ");
    }

    private Cli.Result why(String... options) {
        // The state of this machine's disk must not decide a test.
        Stream<String> space = Stream.of(options).anyMatch(option -> option.startsWith("--full-within"))
                ? Stream.of("--min-free=0")
                : Stream.of("--min-free=0", "--full-within=0s");
        return cli().run(Stream.of(Stream.of("why", "--interval=50ms"), space, Stream.of(options))
                .flatMap(part -> part)
                .toArray(String[]::new));
    }

    @Test
    void aKeyThatADeadLetterHoldsIsShownEverywhereAndGoesOnOnceThatIsDiscarded() {
        ConsumerGroup risk = orders.createGroup("risk", StreamId.MIN);
        risk.configure(settings ->
                settings.withOrderBy(Field.of("order")).withHoldKey(true).withDeadLetterStream(Name.of("dead")));
        StreamId first = orders.append(Fields.of("order", "A\u001b7", "type", "NEW"));
        orders.append(Fields.of("order", "A\u001b7", "type", "AMEND"));
        try (GroupConsumer worker = risk.consumer("worker")) {
            worker.poll(entry -> worker.reject(entry, "no such account"), 9);
        }
        Await.until("the letter is sent", () -> risk.info().deadLetters() == 1);

        assertThat(diagnose(1, List.of("waiting_key", "dead_letters")))
                .contains("key 'A\\x1b7' has 1 entry waiting", first + ", which is a dead letter");
        assertThat(cli().run("ls", "orders").ok()).containsPattern("risk +order +1 +off");
        assertThat(cli().run("top", "--interval=100ms").ok()).containsPattern("behind a key\\) +- +- +- +1 ");
        assertThat(cli().run("metrics").ok()).contains("group_waiting_entries{group=\"risk\",stream=\"orders\"} 1.0");

        assertThat(cli().run("discard", "orders", "risk", "1-1").code()).isEqualTo(1);
        assertThat(cli().run("discard", "orders", "risk", "--all").ok()).contains("Discarded 1 entry");
        assertThat(risk.read(Name.of("reader"), ReadOptions.defaults())).hasSize(1);
    }

    @Test
    void scheduledEntriesThatTheWriterDoesNotDrainAreShownEverywhere() {
        try (StreamWriter writer = orders.writer()) {
            writer.drainOnlyWhenAsked();
            orders.schedule(Fields.of("type", "EXPIRE"), Instant.ofEpochMilli(MINUTE_AGO));

            assertThat(diagnose(2, List.of("schedule_overdue"))).contains("drains only when asked");
            assertThat(cli().run("ls", "orders").ok()).contains(" 1  " + Instant.ofEpochMilli(MINUTE_AGO));
            assertThat(cli().run("top", "--interval=100ms").ok()).containsPattern("scheduled\\) +1 ");
            assertThat(cli().run("metrics").ok()).contains("stream_scheduled_entries{stream=\"orders\"} 1.0");

            writer.drain();
            diagnose(0, List.of());
        }
    }
}
