package dev.millrace;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.support.Child;
import dev.millrace.support.Crew;
import dev.millrace.testing.ChildStore;
import dev.millrace.testing.StoreFixture;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SmallValuesTest extends StoreFixture {
    private static final Name KEY = Name.of("order-1");

    private static Value text(String text) {
        return Value.of(text.getBytes(UTF_8));
    }

    private static long countOf(Optional<Value> value) {
        return value.map(present -> ByteBuffer.wrap(present.bytes()).getLong()).orElse(0L);
    }

    private static long count(Values values) {
        return 1
                + countOf(values.getAndUpdate(
                        KEY,
                        present -> Optional.of(Value.of(ByteBuffer.allocate(2_000)
                                .putLong(countOf(present) + 1)
                                .array()))));
    }

    @Test
    void aValueIsSetOnceUntilItExpiresAndOutlivesTheProcess() {
        StreamStore store = openDriven();
        Value mark = text("done").expiringAt(Instant.ofEpochMilli(START_MILLIS + 500));

        assertThat(store.values().setIfAbsent(KEY, mark)).isTrue();
        store.close();
        Values values = openDriven().values();
        assertThat(values.setIfAbsent(KEY, text("again"))).isFalse();
        assertThat(values.get(KEY)).contains(mark);

        clock.advance(500);
        assertThat(values.keys()).isEmpty();
        assertThat(values.setIfAbsent(KEY, text("again"))).isTrue();
        assertThat(values.remove(KEY)).isTrue();
        assertThat(values.remove(KEY)).isFalse();
        assertRefused(MillraceException.Reason.TOO_LARGE, () -> Value.of(new byte[Value.MAX_BYTES + 1]), "64 KiB");
    }

    @Test
    void whatHasExpiredGivesItsSpaceBack() {
        Values values = openDriven().values();
        values.setIfAbsent(KEY, text("kept"));
        for (int i = 0; i < 100_000; i++) {
            clock.advance(1);
            values.setIfAbsent(Name.of("mark-" + i), text("1").expiringAt(Instant.ofEpochMilli(clock.time() + 100)));
        }

        assertThat(values.count()).isEqualTo(101);
        assertThat(values.get(KEY)).contains(text("kept"));
        assertThat(bytesOnDisk("/values-[0-9]+")).isBetween(1L, 512L << 10);
    }

    @Test
    void noPausedOrKilledProcessHoldsAnotherUpOrUndoesItsChange() {
        Values values = open().values();
        Crew crew = new Crew(2, index -> start(Counter.class));
        Random random = new Random(1);
        long[] last = {0};
        Runnable countMany = () -> IntStream.range(0, 300).forEach(i -> {
            long count = count(values);
            assertThat(count).isGreaterThan(last[0]);
            last[0] = count;
        });
        for (int round = 0; round < 4; round++) {
            crew.pauseOne(random, countMany);
            crew.killOne(random);
            countMany.run();
        }
        crew.killAll();

        assertThat(last[0]).as("the others counted too").isGreaterThan(8 * 300);
        assertThat(StreamStore.verify(directory).problems()).isEmpty();
    }

    static final class Counter {
        public static void main(String[] arguments) {
            Values values = ChildStore.open(arguments[0]).values();
            Child.say("running");
            for (long last = 0; ; LockSupport.parkNanos(1_000)) {
                long count = count(values);
                if (count <= last) {
                    Child.fail(new AssertionError(count + " came after " + last));
                }
                last = count;
            }
        }
    }

    @Test
    void damageIsReportedAndSalvageKeepsWhatCameBeforeIt(@TempDir Path elsewhere) throws IOException {
        try (StreamStore store = open()) {
            store.values().setIfAbsent(KEY, text("early"));
            store.values().setIfAbsent(Name.of("order-2"), text("damaged"));
        }
        Path file;
        try (Stream<Path> files = Files.list(directory)) {
            file = files.filter(each -> each.getFileName().toString().startsWith("values-"))
                    .findAny()
                    .orElseThrow();
        }
        Files.writeString(file, Files.readString(file, ISO_8859_1).replace("damaged", "dAmaged"), ISO_8859_1);

        assertThat(StreamStore.verify(directory).problems())
                .map(Verification.Problem::file)
                .containsExactly(file);
        StreamStore.salvage(directory, elsewhere.resolve("saved"));
        try (StreamStore saved = StreamStore.open(elsewhere.resolve("saved"))) {
            assertThat(saved.values().keys()).containsExactly(KEY);
        }
    }
}
