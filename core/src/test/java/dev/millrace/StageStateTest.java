package dev.millrace;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceException.Reason;
import dev.millrace.support.Await;
import dev.millrace.testing.Chain;
import dev.millrace.testing.StageFixture;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A stage's snapshots, and the check of its replays. */
class StageStateTest extends StageFixture {
    /** Takes snapshots after 2 and after 4, and goes on to 5. */
    private void saveTwice(StageState saved, Chain chain) {
        put(orders, 1, 3, 5);
        put(prices, 2, 4);
        try (Stage stage = join().state(saved).snapshotEvery(2).open()) {
            while (stage.poll(sorting(chain), 2) > 0) {
                keepHouse(store);
            }
        }
    }

    @Test
    void aRestartReplaysFromTheLatestSnapshotAlsoInABackupOrASalvage() {
        saveTwice(state, state);
        StreamStore.backup(directory, directory.resolveSibling("backup"));
        assertThat(StreamStore.salvage(directory, directory.resolveSibling("salvaged"))
                        .problems())
                .isEmpty();
        for (String name : List.of("store", "backup", "salvaged")) {
            use(closeLater(StreamStore.open(directory.resolveSibling(name))));
            put(prices, 6);
            assertThat(run(join().state(state))).containsExactly(-5L, 6L);
            assertThat(state.numbers).isEqualTo(numbers(1, 6));
        }
    }

    @Test
    void retentionKeepsWhatTheLastTwoSnapshotsNeedAndTheJournalIsTrimmedWithIt() {
        orders.configure(settings -> settings.withRetainEntries(1).withKeepUnacknowledged(true));
        put(orders, LongStream.rangeClosed(1, 1050).toArray());
        try (Stage stage = join().state(state).snapshotEvery(100).open()) {
            while (stage.poll(sorting(state), 10) > 0) {
                keepHouse(store);
            }
            keepHouseUntil(store, "it is trimmed", () -> orders.length() == 150);
            stage.snapshot();
        }
        assertThat(store.stream(JOURNAL).length()).isLessThan(10);
        assertThat(store.stream(SNAPSHOTS).length()).isEqualTo(4);
        assertThat(run(join().state(state))).isEmpty();
        assertThat(state.numbers).hasSize(1050);

        store.deleteStream(SNAPSHOTS);
        assertRefused(Reason.OUT_OF_STEP, () -> run(join().state(state)), "no later snapshot", "delete its journal");
        store.deleteStream(JOURNAL);
        assertRefused(Reason.OUT_OF_STEP, () -> run(join().state(state)), "journal has been deleted", "moveStage");
        even.moveStage(RISK, orders, idOf(1049));
        even.moveStage(RISK, prices, StreamId.MIN);
        assertThat(run(join().state(state))).containsExactly(1050L);
    }

    @Test
    void theSyncerStoresSnapshotsWhileTheStageGoesOn() {
        use(open());
        put(orders, LongStream.rangeClosed(1, 250).toArray());
        try (Stage stage = join().state(state).snapshotEvery(100).open()) {
            stage.poll(sorting(state), 150);
            Await.until(
                    "one is stored",
                    () -> store.findStream(SNAPSHOTS)
                            .filter(stored -> stored.length() == 2)
                            .isPresent());
            pollAll(stage);
        }
        assertThat(run(join().state(state))).hasSizeLessThanOrEqualTo(150);
        assertThat(state.numbers).isEqualTo(numbers(1, 250));
    }

    @ParameterizedTest
    @ValueSource(ints = {2, 0})
    void aLoadThatThrowsFallsBackAndSaysSo(int mostLoaded) {
        saveTwice(state, state);
        Chain picky = new Chain() {
            @Override
            public void load(DataInput in) throws IOException {
                super.load(in);
                if (numbers.size() > mostLoaded) {
                    throw new IllegalStateException("unknown version");
                }
            }
        };
        calls.clear();
        try (Stage stage = join().state(picky).open()) {
            stage.poll(sorting(picky), 9);
        }
        assertThat(calls).hasSize(5 - mostLoaded);
        assertThat(picky.numbers).isEqualTo(numbers(1, 5));
        assertThat(failures)
                .hasSize(mostLoaded == 0 ? 2 : 1)
                .allSatisfy(failure ->
                        assertThat(failure).hasMessageContainingAll("cannot use a snapshot", "unknown version"));
        failures.clear();
    }

    @ParameterizedTest
    @ValueSource(ints = {2, 4})
    void aDamagedSnapshotIsPassedOverAndReplaced(int damaged) throws IOException {
        int padding = 300_000;
        Chain marked = new Chain() {
            @Override
            public void save(DataOutput out) throws IOException {
                super.save(out);
                out.write(new byte[padding]);
                out.writeUTF("end of snapshot " + numbers.size());
            }

            @Override
            public void load(DataInput in) throws IOException {
                super.load(in);
                in.skipBytes(padding);
                assertThat(in.readUTF()).isEqualTo("end of snapshot " + numbers.size());
            }
        };
        saveTwice(marked, marked);
        store.close();
        damage("end of snapshot " + damaged);
        assertThat(StreamStore.verify(directory).problems()).isNotEmpty();

        openStreams();
        calls.clear();
        try (Stage stage = join().state(marked).open()) {
            stage.poll(sorting(marked), 9);
            assertThat(calls).hasSize(damaged == 2 ? 1 : 3);
            assertThat(marked.numbers).isEqualTo(numbers(1, 5));
            assertThat(failures)
                    .isNotEmpty()
                    .allSatisfy(failure -> assertThat(failure).hasMessageContaining("cannot use a snapshot"));
            stage.snapshot();
        }
        failures.clear();
        assertThat(run(join().state(marked))).isEmpty();
    }

    private void damage(String text) throws IOException {
        try (Stream<Path> files = Files.walk(directory)) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                int at = Files.readString(file, StandardCharsets.ISO_8859_1).indexOf(text);
                if (at >= 0) {
                    try (RandomAccessFile open = new RandomAccessFile(file.toFile(), "rw")) {
                        open.seek(at);
                        open.write('?');
                    }
                }
            }
        }
    }

    @Test
    void aChangeOfLogicStopsTheReplayUnlessThatIsUnchecked() {
        put(orders, 2, 4);
        run(join().state(state));
        StreamId first = even.range(StreamId.MIN, StreamId.MAX, 1).get(0).id();
        Map<String, StageHandler> changes = Map.of(
                "something else than entry " + first,
                (entry, out) -> out.begin().put(NUMBER, 2).put(HASH, 6).commit(),
                "nothing for entry " + first,
                (entry, out) -> {},
                "an entry that was never published in stream 'odd'",
                (entry, out) -> {
                    sorting(state).onEntry(entry, out);
                    out.to(odd).begin().putAll(entry).commit();
                });
        put(orders, 6);
        changes.forEach((difference, handler) -> {
            try (Stage stage =
                    join().state(state).deadLetters(store.stream("dead"), 1).open()) {
                for (int again = 0; again < 2; again++) {
                    assertRefused(
                            Reason.OUT_OF_STEP,
                            () -> stage.poll(handler, 9),
                            "entry 2-0",
                            difference,
                            "uncheckedReplay");
                }
            }
        });
        assertThat(orders.readers().get(0).lastError()).contains("has replayed");

        try (Stage stage = join().state(state).uncheckedReplay().open()) {
            stage.poll((entry, out) -> out.begin().put(NUMBER, -1).commit(), 9);
        }
        assertThat(numbersIn(even)).containsExactly(2L, 4L, -1L);
    }

    @Test
    void theCheckKnowsEveryWayToBuildAnEntryAndAnOutputThatOthersHaveChanged() {
        record Fill(long id, String symbol, @Decimal(2) long price, boolean last) {}
        Field raw = Field.of("raw");
        StageHandler varied = (entry, out) -> {
            long number = entry.getLong(NUMBER);
            out.begin().put(NUMBER, -1).abort();
            out.append(new Fill(number, "café", 601_225, true));
            EntryBuilder built = out.begin().putAll(entry).put(NUMBER, 'x').putDouble(HASH, number / 7.0);
            built.claim(raw, 99).setMemory(0, 99, (byte) number);
            built.shrinkClaim(9)
                    .putTime(HASH, number)
                    .putAll(Fields.of("a", "b"))
                    .put(raw, new byte[300])
                    .commit();
            out.to(odd)
                    .begin(number, 7)
                    .putAllExcept(entry, HASH)
                    .putAllExcept(entry, NUMBER, raw)
                    .commit();
        };
        even.append(Fields.of("n", "0"));
        put(orders, LongStream.rangeClosed(1, 400).toArray());
        for (int round = 0; round < 3; round++) {
            try (Stage stage = join().state(state).open()) {
                assertThat(stage.poll(varied, 999)).isEqualTo(400);
            }
            even.append(Fields.of("n", "0"));
            even.trim(Trim.toLength(101));
            even.delete(even.reverseRange(StreamId.MAX, StreamId.MIN, 9).get(5).id());
            keepHouse(store);
        }
        try (Stage stage = join().state(state).open()) {
            assertRefused(
                    Reason.OUT_OF_STEP,
                    () -> stage.poll(
                            (entry, out) -> {
                                varied.onEntry(entry, out);
                                if (entry.ordinal() == 399) {
                                    out.begin().putAll(entry).commit();
                                }
                            },
                            999),
                    "entry 399-0");
        }
    }
}
