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
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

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
    void changesThatAreMadeWhileTheFileIsCopiedAreAllKept() {
        Values values = open().values();
        Values other = open().values();
        Map<Name, Value> model = new HashMap<>();
        Random random = new Random(2);
        for (int i = 0; i < 60_000; i++) {
            Name key = Name.of("key-" + random.nextInt(20_000));
            Optional<Value> next = random.nextInt(4) == 0 ? Optional.empty() : Optional.of(text("value-" + i));
            assertThat((i % 3 == 0 ? other : values).getAndUpdate(key, present -> next))
                    .isEqualTo(Optional.ofNullable(next.isEmpty() ? model.remove(key) : model.put(key, next.get())));
        }

        assertThat(new HashSet<>(other.keys())).isEqualTo(model.keySet());
        assertThat(StreamStore.verify(directory).problems()).isEmpty();
    }

    @Test
    void theHousekeeperReplacesTheFileBeforeItIsFull() throws IOException {
        StreamStore store = openDriven();
        store.values().setIfAbsent(KEY, text("first"));
        Path first = valuesFile();
        for (int i = 0; !store.values().changeWouldWait(); i++) {
            store.values().setIfAbsent(Name.of("mark-" + i), text("1"));
        }
        long count = store.values().count();
        assertThat(valuesFile()).isEqualTo(first);

        keepHouseUntil(store, "there is room", () -> !store.values().changeWouldWait());
        assertThat(valuesFile()).isNotEqualTo(first);
        assertThat(store.values().count()).isEqualTo(count);
    }

    @Test
    void aWalkMeetsEachKeyOnceWhileTheFileIsReplaced() throws IOException {
        Values values = openDriven().values();
        List<Name> staying =
                IntStream.range(0, 5_000).mapToObj(i -> Name.of("s" + i)).toList();
        staying.forEach(key -> values.setIfAbsent(key, text("")));
        Path first = valuesFile();

        List<Name> met = new ArrayList<>();
        int calls = 0;
        for (long cursor = 0; calls++ == 0 || cursor != 0; ) {
            cursor = values.scan(cursor, 10, met);
            values.setIfAbsent(Name.of("new-" + calls), Value.of(new byte[2_000]));
        }

        assertThat(valuesFile()).isNotEqualTo(first);
        assertThat(calls).isGreaterThan(200);
        assertThat(met.stream().filter(key -> key.toString().startsWith("s")).sorted())
                .containsExactlyElementsOf(staying.stream().sorted().toList());
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aDamagedIndexChangesNoAnswer(boolean isWiped) throws IOException {
        try (StreamStore store = openDriven()) {
            store.values().setIfAbsent(KEY, text("old"));
            store.values().getAndUpdate(KEY, old -> Optional.of(text("new")));
        }
        Path file = valuesFile();
        byte[] bytes = Files.readAllBytes(file);
        // Past the two words that are not slots.
        for (int slot = bytes.length / 40 * 32 + 16; slot + Long.BYTES <= bytes.length; slot += Long.BYTES) {
            if (isWiped) {
                Arrays.fill(bytes, slot, slot + Long.BYTES, (byte) 0);
            } else if (ByteBuffer.wrap(bytes).getLong(slot) != -1) {
                bytes[slot + 6] ^= 1;
            }
        }
        Files.write(file, bytes);

        Values values = openDriven().values();
        assertThat(values.get(KEY)).contains(text("new"));
        assertThat(values.setIfAbsent(Name.of("order-2"), text("later"))).isTrue();
        assertThat(valuesFile()).isNotEqualTo(file);
        assertThat(values.keys()).containsExactlyInAnyOrder(KEY, Name.of("order-2"));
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
        Path file = valuesFile();
        Files.writeString(file, Files.readString(file, ISO_8859_1).replace("damaged", "dAmaged"), ISO_8859_1);

        assertThat(StreamStore.verify(directory).problems())
                .map(Verification.Problem::file)
                .containsExactly(file);
        StreamStore.salvage(directory, elsewhere.resolve("saved"));
        try (StreamStore saved = StreamStore.open(elsewhere.resolve("saved"))) {
            assertThat(saved.values().keys()).containsExactly(KEY);
        }
    }

    @Test
    void aBadByteAnywhereInARecordCostsOnlyItsKey() throws IOException {
        Name last = Name.of("order-3");
        try (StreamStore store = open()) {
            store.values().setIfAbsent(KEY, text("old"));
            store.values().getAndUpdate(KEY, old -> Optional.of(text("new")));
            store.values().setIfAbsent(last, text("kept"));
        }
        Path file = valuesFile();
        byte[] sound = Files.readAllBytes(file);
        int record = new String(sound, ISO_8859_1).indexOf("order-1new") - 32;
        for (int offset = 0; offset < 42; offset++) {
            byte[] damaged = sound.clone();
            damaged[record + offset] ^= (byte) (offset % 2 == 0 ? 0x83 : 0x01);
            Files.write(file, damaged);
            try (StreamStore store = StreamStore.openReadOnly(directory)) {
                assertThat(store.values().get(last)).contains(text("kept"));
                assertThat(store.values().get(Name.of("order-0"))).isEmpty();
                assertThat(store.values().keys()).containsExactlyInAnyOrder(KEY, last);
                if (offset < Integer.BYTES) {
                    assertThat(store.values().get(KEY)).contains(text("new"));
                } else {
                    assertRefused(
                            MillraceException.Reason.DAMAGED,
                            () -> store.values().get(KEY),
                            "order-1");
                }
            }
        }

        try (StreamStore store = open()) {
            for (int i = 0; i < 20; i++) {
                store.values().setIfAbsent(Name.of("large-" + i), Value.of(new byte[60_000]));
            }
            assertThat(valuesFile()).isNotEqualTo(file);
            assertRefused(MillraceException.Reason.DAMAGED, () -> store.values().setIfAbsent(KEY, text("")), "order-1");
            assertThat(store.values().remove(KEY)).isTrue();
            assertThat(store.values().get(KEY)).isEmpty();
        }
        assertThat(StreamStore.verify(directory).problems()).isEmpty();
    }

    @Test
    void salvageReadsPastDamageThatNamesNoKey(@TempDir Path elsewhere) throws IOException {
        try (StreamStore store = open()) {
            for (int i = 100; i < 200; i++) {
                store.values().setIfAbsent(Name.of("key-" + i), text("v"));
            }
        }
        byte[] bytes = Files.readAllBytes(valuesFile());
        int record = new String(bytes, ISO_8859_1).indexOf("key-101") - 32;
        Arrays.fill(bytes, record, record + 40, (byte) 0);
        Files.write(valuesFile(), bytes);

        try (StreamStore store = StreamStore.openReadOnly(directory)) {
            assertRefused(MillraceException.Reason.DAMAGED, () -> store.values().get(Name.of("key-101")), "any key");
        }
        assertThat(StreamStore.salvage(directory, elsewhere.resolve("saved")).problems())
                .hasSize(1);
        try (StreamStore saved = StreamStore.open(elsewhere.resolve("saved"))) {
            assertThat(saved.values().keys()).hasSize(99).doesNotContain(Name.of("key-101"));
        }
    }

    private Path valuesFile() throws IOException {
        try (Stream<Path> files = Files.list(directory)) {
            return files.filter(each -> each.getFileName().toString().startsWith("values-"))
                    .findAny()
                    .orElseThrow();
        }
    }
}
