package dev.millrace;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.MillraceException.Reason;
import dev.millrace.support.Await;
import dev.millrace.testing.Chain;
import dev.millrace.testing.StageFixture;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;
import org.agrona.CloseHelper;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The order of a stage's steps, its outputs, its dead letters and its timers. */
class JournalledStageTest extends StageFixture {
    @Test
    void aReplayKeepsTheOrderInWhichLateEntriesWereTaken() {
        put(orders, 10, 31);
        put(prices, 20);
        try (Stage stage = join().state(state).open()) {
            stage.poll(
                    (entry, out) -> {
                        assertThat(out.input()).isSameAs(entry.getLong(NUMBER) / 10 == 2 ? prices : orders);
                        if (entry.getLong(NUMBER) == 31) {
                            put(prices, 25);
                        }
                        sorting(state).onEntry(entry, out);
                    },
                    9);
            put(prices, 26, 50);
            put(orders, 41);
            pollAll(stage);
        }
        assertThat(calls).containsExactly(10L, 20L, 31L, 25L, 26L, 41L, 50L);
        put(orders, 45);

        assertThat(run(store.stage(RISK).from(prices, orders).to(odd, even).state(state)))
                .containsExactly(-10L, -20L, -31L, -25L, -26L, -41L, -50L, 45L);
        assertThat(numbersIn(even)).containsExactly(10L, 20L, 26L, 50L);
        assertThat(numbersIn(odd)).containsExactly(31L, 25L, 41L, 45L);
        assertThat(StreamStore.verify(directory).problems()).isEmpty();
    }

    @Test
    void aCopyFromTheMiddleOfAPollGoesOnInTheSameOrder() {
        Path copy = directory.resolveSibling("copy");
        put(orders, 10, 30, 40);
        try (Stage stage = join().state(state).open()) {
            stage.poll(
                    (entry, out) -> {
                        if (entry.getLong(NUMBER) == 40) {
                            put(prices, 21);
                            StreamStore.backup(directory, copy);
                        }
                        sorting(state).onEntry(entry, out);
                    },
                    3);
        }
        use(closeLater(StreamStore.open(copy)));
        assertThat(run(join().state(state))).containsExactly(-10L, -30L, 21L, 40L);
        assertThat(numbersIn(even)).containsExactly(10L, 30L, 40L);
    }

    @Test
    void oneWithoutStateResumesWithoutAReplayOrTheInputsThatItHasHad() {
        put(orders, 1, 4);
        put(prices, 2, 3);
        try (Stage stage = join().open()) {
            pollAll(stage);
            StreamStore.backup(directory, directory.resolveSibling("copy"));
        }
        use(closeLater(StreamStore.open(directory.resolveSibling("copy"))));
        orders.trim(Trim.toLength(0));
        put(prices, 5);
        assertThat(run(join())).containsExactly(5L);
        put(orders, 6);
        assertThat(run(join())).containsExactly(6L);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void eachOutputHasAStepOnceThoughItWasOnlyHalfPublished(boolean hasState) {
        put(orders, 1, 2);
        odd.configure(settings -> settings.withMaxEntryBytes(1024));
        StageHandler both = (entry, out) -> {
            long hash = hasState ? state.add(entry.getLong(NUMBER)) : 0;
            out.begin().putAll(entry).put(HASH, hash).commit();
            out.to(odd).begin().putAll(entry).commit();
        };
        Stage stage = (hasState ? join().state(state) : join()).open();
        stage.poll(both, 1);
        // The second output's batch is spoilt, which shows only once the first is published.
        assertThatThrownBy(() -> stage.poll(
                        (entry, out) -> {
                            both.onEntry(entry, out);
                            out.to(odd).begin().abortAsFailed();
                        },
                        1))
                .hasMessageContaining("Nothing of the batch");
        assertThat(numbersIn(odd)).containsExactly(1L);
        assertThat(numbersIn(even)).containsExactly(1L, 2L);

        prices.append(Fields.of("n", "3"), AppendOptions.defaults().withId(new StreamId(1, 5)));
        stage.poll(both, 9);
        assertThat(numbersIn(odd)).containsExactly(1L, 2L, 3L);
        assertThat(numbersIn(even)).containsExactly(1L, 2L, 3L);
    }

    @Test
    void anExceptionUndoesWhatTheHandlerDidToItsStateAndIsShown() {
        put(orders, 1, 2, 3);
        Stage stage = join().state(state).open();
        StageHandler failing = (entry, out) -> {
            sorting(state).onEntry(entry, out);
            if (entry.getLong(NUMBER) == 3) {
                throw new ArithmeticException("bad order");
            }
        };
        for (int attempt = 0; attempt < 3; attempt++) {
            assertThatThrownBy(() -> stage.poll(failing, 9)).hasMessage("bad order");
        }
        assertThat(calls).as("it saves its state before the second").containsExactly(1L, 2L, 3L, -1L, -2L, 3L, 3L);
        assertThat(stage.isCaughtUp()).isFalse();
        assertThat(prices.readers().get(0).lastError())
                .isEqualTo("At entry 3-0 of stream 'orders': java.lang.ArithmeticException: bad order");

        pollAll(stage);
        assertThat(stage.isCaughtUp()).isTrue();
        assertThat(state.numbers).containsExactly(1L, 2L, 3L);
        assertThat(numbersIn(odd)).containsExactly(1L, 3L);
        assertThat(prices.readers().get(0).lastError()).isNull();
    }

    @Test
    void inputsThatKeepFailingBecomeDeadLettersAndNoReplayHasThem() {
        MappedStream dead =
                store.stream(Name.of("dead"), StreamSettings.defaults().withMaxEntryBytes(1024));
        put(orders, 1, 13, 14);
        prices.append(
                Fields.of("n", "26", "text", "x".repeat(2000)),
                AppendOptions.defaults().withId(idOf(26)));
        put(prices, 27);
        StageHandler superstitious = (entry, out) -> {
            sorting(state).onEntry(entry, out);
            if (entry.getLong(NUMBER) % 13 == 0) {
                throw new ArithmeticException("unlucky");
            }
        };
        try (Stage stage = join().state(state).deadLetters(dead, 3).open()) {
            RuntimeException wrapped =
                    new IllegalStateException(new MillraceException(Reason.FULL, "The disk is full."));
            for (int noAttempt = 0; noAttempt < 3; noAttempt++) {
                assertThatThrownBy(() -> stage.poll(
                                (entry, out) -> {
                                    throw wrapped;
                                },
                                9))
                        .isSameAs(wrapped);
            }
            Await.until("it is through", () -> stage.poll(superstitious, 9) == 0);
        }
        assertThat(calls).filteredOn(number -> number > 0).containsExactly(1L, 13L, 13L, 13L, 14L, 26L, 26L, 26L, 27L);

        store.deleteStream(SNAPSHOTS);
        assertThat(run(join().state(state).deadLetters(dead, 3))).containsExactly(-1L, -14L, -27L);
        assertThat(run(join().state(state))).containsExactly(-1L, -14L, -27L);
        String reason = "java.lang.ArithmeticException: unlucky";
        assertThat(dead.range(StreamId.MIN, StreamId.MAX, 9))
                .extracting(letter -> String.join(" ", letter.fields().toMap().values()))
                .containsExactly("orders risk 13-0 3 " + reason + " 13", "prices risk 26-0 3 " + reason);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aTimerFiresOnceAndNotAtAllIfItIsCancelledEvenTooLate(boolean hasState) {
        long[] tickets = new long[10];
        boolean[] fails = {true};
        // 1, 2 and 3 set the timers 101, 102 and 103. 8 and 9 cancel the last two.
        StageHandler timing = (entry, out) -> {
            int number = (int) entry.getLong(NUMBER);
            if (number <= 3) {
                long ticket = out.schedule(prices, START_MILLIS + 50)
                        .put(NUMBER, 100 + number)
                        .commit();
                assertThat(tickets[number]).isIn(0L, ticket);
                tickets[number] = ticket;
            } else if (number < 100) {
                out.cancel(tickets[number - 6]);
            }
            if (number == 2 && fails[0]) {
                fails[0] = false;
                throw new ArithmeticException();
            }
            out.begin().put(NUMBER, number).commit();
        };
        put(orders, 1, 2, 3, 8);
        StageBuilder builder = hasState ? join().state(state) : join();
        try (Stage stage = builder.open()) {
            assertThatThrownBy(() -> stage.poll(timing, 9)).isInstanceOf(ArithmeticException.class);
            stage.poll(timing, 9);
        }
        try (Stage stage = builder.open()) {
            stage.poll(timing, 9);
            assertThat(prices.scheduled(9))
                    .extracting(ScheduledEntry::due)
                    .containsExactly(Instant.ofEpochMilli(START_MILLIS + 50), Instant.ofEpochMilli(START_MILLIS + 50));
            stage.snapshot();
        }
        clock.advance(50);
        keepHouseUntil(store, "they fire", () -> prices.length() == 2);
        put(orders, 9);
        for (int round = 0; round < 2; round++) {
            try (Stage stage = builder.open()) {
                stage.poll(timing, 99);
            }
            store.deleteStream(SNAPSHOTS);
        }
        assertThat(numbersIn(even)).containsExactly(1L, 2L, 3L, 8L, 9L, 101L);
        assertThat(numbersIn(prices)).containsExactly(101L, 103L);
        assertThat(prices.scheduledCount()).isZero();
    }

    @Test
    void aStandbyFollowsAndTakesOverWithoutAnotherReplay() {
        put(orders, 1, 3);
        Stage first = join().state(state).open();
        assertRefused(Reason.ROLE_HELD, () -> join().open(), "stage 'risk'", "standby");
        assertRefused(Reason.ROLE_HELD, () -> join().to(store.stream("more")).open(), "before you change");
        Chain spare = new Chain();
        Stage standby = join().state(spare).standby();
        pollAll(first);
        put(prices, 2, 4);
        first.poll(sorting(state), 1);

        assertThat(standby.poll(sorting(spare), 9)).isEqualTo(3);
        assertThat(standby.isCaughtUp()).isTrue();
        assertThat(standby.isActive()).isFalse();
        assertThatThrownBy(standby::snapshot).hasMessageContaining("Only an active stage");
        first.close();
        calls.clear();
        Await.until("it takes over", () -> standby.poll(sorting(spare), 9) >= 0 && standby.isActive());
        assertThat(calls).containsExactly(4L);
        assertThat(spare.numbers).containsExactly(1L, 3L, 2L, 4L);
    }

    @Test
    void misuseIsRefusedWithTheWayOut() {
        put(orders, 1);
        MappedStream foreign = closeLater(StreamStore.open(directory.resolveSibling("other"))).stream("even");
        assertThatThrownBy(() -> store.stage(RISK).to(even).open()).hasMessageContaining("inputs is 0");
        assertThatThrownBy(() -> store.stage(RISK).from(orders).open()).hasMessageContaining("outputs is 0");
        assertThatThrownBy(() -> join().from(orders).open()).hasMessageContaining("twice");
        assertThatThrownBy(() -> join().deadLetters(odd, 1).open()).hasMessageContaining("twice");
        assertThatThrownBy(() -> join().to(orders).open()).hasMessageContaining("its own output");
        assertThatThrownBy(() -> join().to(foreign)).hasMessageContaining("store of its outputs");
        assertThat(store.findStream(JOURNAL)).isEmpty();

        try (Stage stage = join().open()) {
            assertThatThrownBy(() -> stage.poll((entry, out) -> out.to(prices), 1))
                    .hasMessageContaining("no output");
            assertThatThrownBy(() -> stage.poll((entry, out) -> out.schedule(odd, 0), 1))
                    .hasMessageContaining("no input");
            assertThatThrownBy(() -> stage.replayAfter(StreamId.MIN)).hasMessageContaining("StageState");
        }
        assertRefused(Reason.OUT_OF_STEP, () -> even.stage(RISK, orders), "StreamStore.stage");
        try (Stage plain = foreign.stage("plain", orders)) {
            assertThatThrownBy(() -> plain.poll((entry, out) -> out.cancel(1), 1))
                    .hasMessageContaining("need a journal");
            assertThatThrownBy(plain::snapshot).hasMessageContaining("keeps no state");
        }
    }

    static LongStream trials() {
        return seeds();
    }

    /** The model is the list of the calls that were no replay and did not throw. */
    @ParameterizedTest
    @MethodSource("trials")
    void theStateAndTheOutputsFollowTheStepsWhateverHappens(long seed) {
        Random random = new Random(seed);
        MappedStream dead = store.stream("dead");
        List<MappedStream> inputs = seed % 4 == 0 ? List.of(orders) : List.of(orders, prices);
        List<Long> model = new ArrayList<>();
        long[] last = {0, 0};
        Stage[] stages = new Stage[2];
        Chain[] chains = {new Chain(), new Chain()};
        StreamWriter oddWriter = seed % 2 == 0 ? odd.writer() : null;
        for (int round = 0; round < 300; round++) {
            int which = random.nextInt(2);
            Chain chain = chains[which];
            if (stages[which] == null) {
                stages[which] = store.stage(RISK)
                        .from(inputs.toArray(MappedStream[]::new))
                        .to(even, odd)
                        .state(chain)
                        .snapshotEvery(20)
                        .deadLetters(dead, 2)
                        .standby();
            }
            int input = random.nextInt(inputs.size());
            switch (random.nextInt(12)) {
                case 0, 1, 2, 3 -> put(inputs.get(input), last[input] += 1 + random.nextInt(20), last[input] += 1);
                case 4 -> keepHouse(store);
                case 5 -> {
                    stages[which].close();
                    stages[which] = null;
                }
                case 6 -> {
                    if (random.nextInt(3) == 0) {
                        CloseHelper.closeAll(stages);
                        stages[0] = stages[1] = null;
                        even.moveStage(RISK, inputs.get(input), idOf(Math.max(1, last[input] - random.nextInt(30))));
                    }
                }
                default ->
                    stages[which].poll(
                            (entry, out) -> {
                                long number = entry.getLong(NUMBER);
                                sorting(chain).onEntry(entry, out);
                                if (!out.isReplaying() && (number % 13 == 0 || random.nextInt(20) == 0)) {
                                    throw new ArithmeticException();
                                } else if (!out.isReplaying()) {
                                    model.add(number);
                                    assertThat(chain.numbers).isEqualTo(model);
                                }
                            },
                            1 + random.nextInt(20));
            }
            if (oddWriter != null && random.nextBoolean()) {
                oddWriter.drain(Integer.MAX_VALUE);
            }
        }
        CloseHelper.closeAll(stages);
        CloseHelper.close(oddWriter);
        store.deleteStream(SNAPSHOTS);
        try (Stage stage = store.stage(RISK)
                .from(inputs.toArray(MappedStream[]::new))
                .to(even, odd)
                .state(state)
                .open()) {
            while (!stage.isCaughtUp()) {
                stage.poll(sorting(state), 1);
            }
        }
        assertThat(state.numbers.subList(0, model.size()))
                .hasSizeGreaterThan(20)
                .isEqualTo(model);
        assertThat(numbersIn(even))
                .isEqualTo(state.numbers.stream().filter(n -> n % 2 == 0).toList());
        assertThat(numbersIn(odd))
                .isEqualTo(state.numbers.stream().filter(n -> n % 2 == 1).toList());
    }
}
