package dev.millrace.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.Acceptance;
import dev.millrace.ConsumerGroup;
import dev.millrace.DeadLetter;
import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.ReadOptions;
import dev.millrace.StreamId;
import dev.millrace.StreamProducer;
import dev.millrace.StreamSettings;
import dev.millrace.StreamStore;
import dev.millrace.StreamWriter;
import dev.millrace.support.Await;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A store in format 2 opens, whole, and goes on working. */
class FormatTwoTest {
    @TempDir
    Path directory;

    @ParameterizedTest(name = "closed cleanly: {0}")
    @ValueSource(booleans = {true, false})
    void opensWhole(boolean closedCleanly) throws IOException {
        Archives.unpack("format-2.zip", directory, closedCleanly);

        try (StreamStore store = StreamStore.open(directory, FormatOneStore.OPTIONS)) {
            assertThat(StreamStore.verify(directory).problems()).isEmpty();
            FormatOneContent.check(store);
        }
        try (StreamStore store =
                StreamStore.open(directory, FormatOneStore.OPTIONS.withClock(() -> FormatOneStore.NOW + 2000))) {
            checkRetries(store);
            assertThat(store.values().get(Name.of("mark"))).contains(FormatTwoStore.MARK);
            assertThat(store.stream("staged").expiresAt()).isEqualTo(FormatTwoStore.MARK.expiresAt());
            checkPods(store.stream("pods"));
            checkReserved(store.stream("reserved"));
            checkOrders(store.stream("keyed"));
            checkStages(store.stream("staged"), store.stream("staged.twice"));
        }
    }

    private static void checkRetries(StreamStore store) {
        ConsumerGroup group = store.stream("retries").group("risk");
        assertThat(group.consumers()).hasSize(FormatTwoStore.SEATS + 1);
        assertThat(group.trimmedPendingIds()).containsExactly(new StreamId(FormatOneStore.NOW, 1));
        assertThat(group.read(Name.of("reader"), ReadOptions.defaults()))
                .map(delivery -> delivery.fields().toMap().get("note"))
                .containsExactly("kept", "sooner", "later");
        Await.until("the letter is sent", () -> {
            FormatTwoStore.keepHouse(store);
            return group.info().deadLetters() == 2;
        });
        assertThat(group.deadLetters(StreamId.MIN, 9))
                .extracting(DeadLetter::reason)
                .containsExactly("unsent");
    }

    private static void checkPods(MappedStream pods) {
        try (StreamProducer producer = pods.producer("pod")) {
            assertThat(producer.lastAccepted()).isEqualTo(7);
            assertThat(producer.awaitSequenced(7, Duration.ZERO)).contains(pods.lastId());
        }
    }

    private static void checkReserved(MappedStream reserved) {
        assertThat(reserved.settings())
                .extracting(StreamSettings::wakeSleepers, StreamSettings::reserveBytes)
                .containsExactly(true, 50_000L);
        assertThat(reserved.group("risk").read(Name.of("reader"), ReadOptions.defaults()))
                .hasSize(1);
    }

    private static void checkOrders(MappedStream orders) {
        try (StreamWriter writer = orders.writer()) {
            writer.drain();
        }
        assertThat(orders.range(StreamId.MIN, StreamId.MAX, 9))
                .map(entry -> entry.fields().toMap().get("key"))
                .containsExactly("a", "a", "b", "c", "b", "due");
        assertThat(orders.scheduled(9)).singleElement().matches(entry -> orders.cancel(entry.ticket()));
        ConsumerGroup group = orders.group("desk");
        assertThat(group.read(Name.of("reader"), ReadOptions.defaults())).isEmpty();
        assertThat(group.discardAll()).isOne();
        assertThat(group.ack(new StreamId(FormatOneStore.NOW, 2))).isTrue();
        assertThat(group.read(Name.of("reader"), ReadOptions.defaults()))
                .map(delivery -> delivery.id().sequence())
                .containsExactlyInAnyOrder(1L, 4L);
    }

    private static void checkStages(MappedStream input, MappedStream output) {
        StreamProducer producer = input.producer("fix");
        assertThat(producer.numbering()).isEqualTo(2);
        assertThat(producer.acceptanceOf(2)).isEqualTo(Acceptance.SKIPPED);
        assertThat(input.reader("audit")
                        .poll(entry -> assertThat(entry.producer()).contains(Name.of("fix")), 9))
                .isEqualTo(3);

        assertThat(output.stage("twice", input).poll(FormatTwoStore.TWICE, 9)).isEqualTo(2);
        List<Long> inputs = new ArrayList<>();
        output.range(StreamId.MIN, StreamId.MAX, 99, entry -> inputs.add(entry.producerNumber()));
        assertThat(inputs).containsExactly(1L, 1L, 2L, 2L, 3L, 3L, 4L, 4L);
    }
}
