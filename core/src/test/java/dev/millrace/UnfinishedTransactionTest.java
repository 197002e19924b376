package dev.millrace;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.internal.files.StoreHeader;
import dev.millrace.support.Await;
import dev.millrace.support.Jvm;
import dev.millrace.testing.StoreFixture;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class UnfinishedTransactionTest extends StoreFixture {
    private static final Name ORDERS = Name.of("orders");
    private static final Name GROUP = Name.of("g");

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
        stalled.drainOnlyWhenAsked();
        try (stalled) {
            assertRefused(MillraceException.Reason.OUTCOME_UNKNOWN, steps::close, "Do not send it again");
            assertThat(store.findStream("other")).isPresent();
            assertThat(store.values().get(Name.of("mark"))).isEmpty();
            assertThat(failures).as("attempts that waited for the writer").isEmpty();
        }
        assertThat(store.findStream(ORDERS).orElseThrow().length()).isOne();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void noAcknowledgementIsLeftToRepeatOnceItsGroupIsDeletedOrMoved(boolean deletes) throws IOException {
        StreamStore store = open(StoreOptions.defaults().withCallerHousekeeping(true));
        fill(store.stream(ORDERS), 3);
        ConsumerGroup group = store.stream(ORDERS).createGroup(GROUP, StreamId.MIN);
        try (StoreTransaction steps = store.transaction()) {
            steps.settle(ORDERS, List.of(store.stream(ORDERS).lastId()), GROUP, null);
            steps.reserve(List.of());
            steps.commit();
        }
        Path intents = directory.resolve("intents");
        assertThat(Files.readString(intents, StandardCharsets.ISO_8859_1)).contains("orders");

        if (deletes) {
            store.stream(ORDERS).deleteGroup(GROUP);
        } else {
            group.setId(StreamId.MIN);
        }

        assertThat(Files.readString(intents, StandardCharsets.ISO_8859_1)).doesNotContain("orders");
    }

    static final class AcknowledgesAndDies {
        public static void main(String[] arguments) {
            StreamStore store = StreamStore.open(
                    Path.of(arguments[0]), StoreOptions.defaults().withCallerHousekeeping(true));
            try (StoreTransaction steps = store.transaction()) {
                steps.settle(ORDERS, List.of(store.stream(ORDERS).lastId()), GROUP, null);
                steps.reserve(List.of());
                steps.commit();
            }
            Runtime.getRuntime().halt(0);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void rebootDoesNotRepeatWhatADeadProcessAcknowledged(boolean staysOpen) throws Exception {
        try (StreamStore store = open()) {
            fill(store.stream(ORDERS), 3);
            take(store.stream(ORDERS).createGroup(GROUP, StreamId.MIN).consumer("c"));
        }
        assertThat(new ProcessBuilder(Jvm.command(AcknowledgesAndDies.class, directory))
                        .start()
                        .waitFor())
                .isZero();
        Path intents = directory.resolve("intents");
        long withSteps = Files.size(intents);

        try (StreamStore store = open()) {
            store.stream(ORDERS).deleteGroup(GROUP);
            store.stream(ORDERS).createGroup(GROUP, StreamId.MIN);
            Await.until(
                    "the journal is emptied",
                    () -> !staysOpen || intents.toFile().length() < withSteps);
        }
        try (RandomAccessFile header =
                new RandomAccessFile(directory.resolve("store").toFile(), "rw")) {
            header.seek(StoreHeader.BOOT_TOKEN_OFFSET);
            header.writeLong(1);
        }

        assertThat(take(open().stream(ORDERS).group(GROUP).consumer("c"))).isEqualTo(numbers(1, 3));
    }
}
