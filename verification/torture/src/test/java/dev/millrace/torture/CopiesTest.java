package dev.millrace.torture;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.ConsumerGroup;
import dev.millrace.DamagedStoreException;
import dev.millrace.GroupConsumer;
import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.PendingQuery;
import dev.millrace.ReadOptions;
import dev.millrace.StreamId;
import dev.millrace.StreamStore;
import dev.millrace.StreamWriter;
import dev.millrace.Verification;
import dev.millrace.support.Await;
import dev.millrace.support.Sandbox;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.agrona.IoUtil;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CopiesTest {
    private static final Name ORDERS = Name.of("orders");

    @TempDir(factory = InMemory.class)
    Path root;

    static Path copy(Path store, Path to) throws IOException, InterruptedException {
        // It may complain of temporary files that vanish.
        new ProcessBuilder("cp", "-r", store.toString(), to.toString())
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start()
                .waitFor();
        return to;
    }

    @Test
    void copyOfABusyStoreIsACleanPrefixOrSaysWhatIsMissing() throws Exception {
        int opened = 0;
        AtomicBoolean copying = new AtomicBoolean(true);
        try (StreamStore store = StreamStore.open(root.resolve("live"))) {
            MappedStream stream = store.stream(ORDERS, Numbered.SMALL_SEGMENTS.withMaxSegmentBytes(128 << 10));
            stream.createGroup("risk", StreamId.MIN);
            CompletableFuture<Void> traffic = CompletableFuture.runAsync(() -> writeAndConsume(stream, copying));
            try {
                for (int attempt = 0; opened < 8 && attempt < 100; attempt++) {
                    long seen = stream.lastOrdinal();
                    Await.until("more is written", () -> stream.lastOrdinal() > seen || traffic.isDone());
                    long committed = stream.lastOrdinal();
                    opened += opensAsAPrefix(copy(root.resolve("live"), root.resolve("copy" + attempt)), committed)
                            ? 1
                            : 0;
                }
            } finally {
                copying.set(false);
                traffic.get();
            }
        }
        assertThat(opened).isEqualTo(8);
    }

    private static void writeAndConsume(MappedStream stream, AtomicBoolean going) {
        try (StreamWriter writer = stream.writer();
                GroupConsumer consumer = stream.group("risk").consumer("worker")) {
            for (long number = 1; going.get(); ) {
                writer.beginBatch();
                for (int i = 0; i < 5; i++) {
                    Numbered.fill(writer.begin(), number++, 100).commit();
                }
                writer.commitBatch();
                consumer.poll(consumer::ack, 5);
                LockSupport.parkNanos(300_000);
            }
        }
    }

    private static boolean opensAsAPrefix(Path copy, long committedBefore) {
        try (StreamStore store = StreamStore.open(copy)) {
            MappedStream stream = store.stream(ORDERS);
            List<Long> numbers = Numbered.numbersIn(stream);
            assertThat(numbers).isEqualTo(Numbered.upTo(numbers.size())).hasSizeGreaterThanOrEqualTo((int)
                    committedBefore);
            assertThat(numbers.size() % 5)
                    .as("entries beyond the last whole batch")
                    .isZero();

            Numbered.append(stream, 1, 100);
            GroupConsumer consumer = stream.group("risk").consumer("worker");
            consumer.poll(consumer::ack, Integer.MAX_VALUE);
            assertThat(stream.group("risk").info().lag()).isZero();
            assertThat(stream.group("risk").info().pending()).isZero();
            assertThat(StreamStore.verify(copy).problems()).isEmpty();
            return true;
        } catch (DamagedStoreException e) {
            assertThat(e.file().startsWith(copy)).isTrue();
            assertThat(StreamStore.verify(copy).isSound())
                    .as("verify agrees with: %s", e)
                    .isFalse();
            return false;
        } finally {
            IoUtil.delete(copy.toFile(), false);
        }
    }

    @Test
    void copyOnAReadOnlyMountCanBeReadAndVerified() throws Exception {
        try (StreamStore store = StreamStore.open(root.resolve("live"))) {
            Numbered.append(store.stream(ORDERS, Numbered.SMALL_SEGMENTS), 1000, 100);
            store.stream(ORDERS)
                    .createGroup("risk", StreamId.MIN)
                    .read(Name.of("worker"), ReadOptions.defaults().withCount(7));
            String script = "cp -r \"$0/../live\" \"$0/copy\"; mount -o remount,bind,ro \"$0\"";
            Sandbox.onTmpfs(root, 16, script, List.of(), ReadOnlyMount.class);
        }
    }

    static final class ReadOnlyMount {
        public static void main(String[] arguments) {
            Path copy = Path.of(arguments[0], "copy");
            assertThatThrownBy(() -> StreamStore.open(copy)).hasMessageContaining("Read-only file system");
            try (StreamStore store = StreamStore.openReadOnly(copy)) {
                MappedStream stream = store.stream(ORDERS);
                assertThat(Numbered.numbersIn(stream)).isEqualTo(Numbered.upTo(1000));
                assertThat(stream.group("risk").info().pending()).isEqualTo(7);
                assertThatThrownBy(stream::writer).hasMessageContaining("opened read-only");
            }
            assertThat(StreamStore.verify(copy)).isEqualTo(new Verification(List.of(), 1, 1, 0, 1000, 7));
        }
    }

    @Test
    void entriesComeBackIfAPowerLossTakesTheirConsumersName(@TempDir Path parent) throws IOException {
        Path live = parent.resolve("live");
        Path torn = parent.resolve("torn");
        try (StreamStore store = StreamStore.open(live, Sample.OPTIONS)) {
            Numbered.append(store.stream(ORDERS), 5, 10);
            ConsumerGroup group = store.stream(ORDERS).createGroup("risk", StreamId.MIN);
            group.read(Name.of("old"), ReadOptions.defaults().withCount(2));
            store.sync();
            Image.of(live).writeTo(torn);
            group.read(Name.of("new"), ReadOptions.defaults().withCount(2));
            Files.write(torn.resolve("s1/g2/0.pel"), Files.readAllBytes(live.resolve("s1/g2/0.pel")));
        }

        try (StreamStore unrecovered = StreamStore.openReadOnly(torn)) {
            ConsumerGroup group = unrecovered.stream(ORDERS).group("risk");
            assertThat(group.pending(PendingQuery.all())).hasSize(4);
            assertThat(group.pendingSummary().byConsumer()).isEqualTo(Map.of(Name.of("old"), 2L));
        }
        try (StreamStore recovered = StreamStore.open(torn)) {
            ConsumerGroup group = recovered.stream(ORDERS).group("risk");
            assertThat(group.pendingSummary().released()).isEqualTo(2);
            assertThat(group.pendingSummary().byConsumer()).isEqualTo(Map.of(Name.of("old"), 2L));
            assertThat(group.read(Name.of("next"), ReadOptions.defaults().withCount(9)))
                    .hasSize(3);
        }
    }

    @ParameterizedTest(name = "sealed: {0}")
    @ValueSource(booleans = {false, true})
    void aStreamWhoseDeletionAPowerLossToreIsAbsentUntilRecoveryBringsItBack(boolean sealed, @TempDir Path parent)
            throws IOException {
        Path live = parent.resolve("live");
        Path torn = parent.resolve("torn");
        try (StreamStore store = StreamStore.open(live, Sample.OPTIONS)) {
            try (StreamStore writer = StreamStore.open(live, Sample.OPTIONS)) {
                writer.stream("first");
                Numbered.append(writer.stream(ORDERS), 5, 10);
                if (!sealed) {
                    store.stream(ORDERS).sync();
                }
            }
            Image.of(live).writeTo(torn);
            store.deleteStream(ORDERS);
            Files.write(torn.resolve("s2/stream"), Files.readAllBytes(live.resolve("s2/stream")));
        }

        assertThat(StreamStore.verify(torn).problems()).isEmpty();
        try (StreamStore unrecovered = StreamStore.openReadOnly(torn)) {
            assertThat(unrecovered.findStream(ORDERS).map(MappedStream::length)).isEmpty();
        }
        assertThat(StreamStore.salvage(torn, parent.resolve("salvaged")).entries())
                .isEqualTo(5);
        try (StreamStore recovered = StreamStore.open(torn)) {
            assertThat(recovered.stream(ORDERS).length()).isEqualTo(5);
        }
    }

    @ParameterizedTest(name = "after {0} earlier changes")
    @ValueSource(ints = {0, 1, 2})
    void groupSettingsThatAPowerLossToreGoBackToThoseBefore(int earlier, @TempDir Path parent) throws IOException {
        Path live = parent.resolve("live");
        Path torn = parent.resolve("torn");
        try (StreamStore store = StreamStore.open(live, Sample.OPTIONS)) {
            ConsumerGroup group = store.stream("orders").createGroup("risk", StreamId.MIN);
            IntStream.rangeClosed(1, earlier)
                    .forEach(limit -> group.configure(settings -> settings.withMaxInFlight(limit)));
            Image.of(live).writeTo(torn);
            group.configure(settings -> settings.withMaxInFlight(99));
            byte[] file = Files.readAllBytes(torn.resolve("s1/g2/group"));
            // Of the new settings, only the sector with their version reaches the device.
            System.arraycopy(Files.readAllBytes(live.resolve("s1/g2/group")), 2560, file, 2560, 512);
            Files.write(torn.resolve("s1/g2/group"), file);
        }

        assertThat(StreamStore.verify(torn).problems()).isEmpty();
        try (StreamStore readOnly = StreamStore.openReadOnly(torn)) {
            assertThat(readOnly.stream("orders").group("risk").settings().maxInFlight())
                    .isEqualTo(earlier);
        }
        try (StreamStore recovered = StreamStore.open(torn)) {
            assertThat(recovered.stream("orders").group("risk").settings().maxInFlight())
                    .isEqualTo(earlier);
        }
    }
}
