package dev.millrace;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.millrace.testing.StoreFixture;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

class MergedReaderTest extends StoreFixture {
    private static void add(MappedStream stream, long... millis) {
        try (StreamWriter writer = stream.writer()) {
            Arrays.stream(millis)
                    .forEach(each -> writer.begin(each, 0).put(NUMBER, each).commit());
        }
    }

    private static List<String> drain(MergedReader merged) {
        List<String> seen = new ArrayList<>();
        merged.poll(
                new EntryHandler() {
                    @Override
                    public void onEntry(EntryView entry) {
                        seen.add("ab".charAt(merged.source()) + "" + entry.idMillis());
                    }

                    @Override
                    public void onGap(long missed) {
                        seen.add("ab".charAt(merged.source()) + " missed " + missed);
                    }
                },
                Integer.MAX_VALUE);
        return seen;
    }

    @Test
    void anErrorIsSavedWithEachNamedReaderAndClearedFromEach() {
        StreamStore store = openDriven();
        List<MappedStream> named = List.of(store.stream("a"), store.stream("b"));
        MergedReader merged = closeLater(new MergedReader(List.of(
                named.get(0).reader("risk"),
                store.stream("c").readerAfter(StreamId.MIN),
                named.get(1).reader("risk"))));

        merged.recordError("no price");
        assertThat(named).allSatisfy(stream -> assertThat(lastErrorOf(stream)).contains("no price"));
        merged.recordError(null);
        assertThat(named).allSatisfy(stream -> assertThat(lastErrorOf(stream)).isNull());
    }

    private static @Nullable String lastErrorOf(MappedStream stream) {
        return stream.readers().get(0).lastError();
    }

    @Test
    void aSeekToATimeIncludesThatMillisecond() {
        MappedStream stream = openDriven().stream("a");
        add(stream, 1, 2, 3);
        MergedReader merged = closeLater(new MergedReader(List.of(stream.readerAfter(StreamId.MIN))));

        merged.seek(Instant.ofEpochMilli(2));
        assertThat(drain(merged)).containsExactly("a2", "a3");
        merged.seek(Instant.MIN);
        assertThat(drain(merged)).containsExactly("a1", "a2", "a3");
    }

    @Test
    void anErrorThatNoReaderCanSaveIsRefused() {
        MergedReader merged =
                closeLater(new MergedReader(List.of(openDriven().stream("a").readerAfter(StreamId.MIN))));

        assertThatIllegalStateException()
                .isThrownBy(() -> merged.recordError("no price"))
                .withMessageContaining("named");
    }

    @Test
    void entriesComeByIdAndATieGoesToTheEarlierReader() {
        StreamStore store = openDriven();
        MappedStream first = store.stream("a");
        MappedStream second = store.stream("b");
        add(first, 2, 3, 7);
        add(second, 1, 3, 4);
        MergedReader merged = closeLater(
                new MergedReader(List.of(first.readerAfter(StreamId.MIN), second.readerAfter(StreamId.MIN))));

        assertThat(drain(merged)).containsExactly("b1", "a2", "a3", "b3", "b4", "a7");
        add(first, 9);
        add(second, 8);
        assertThat(drain(merged)).containsExactly("b8", "a9");
        merged.seekAfter(new StreamId(3, 0));
        assertThat(drain(merged)).containsExactly("b4", "a7", "b8", "a9");
    }

    @Test
    void aCauseThatArrivesJustAfterItsStreamWasFoundEmptyStillComesBeforeItsEffect() {
        StreamStore store = openDriven();
        MappedStream causes = store.stream("a");
        MappedStream effects = store.stream("b");
        add(effects, 1);
        MergedReader merged =
                closeLater(new MergedReader(List.of(causes.readerAfter(StreamId.MIN), effects.reader("merge"))));
        effects.trim(Trim.toLength(0));
        List<Long> seen = new ArrayList<>();

        // The gap is told between the look at one stream and the look at the other.
        merged.poll(
                new EntryHandler() {
                    @Override
                    public void onEntry(EntryView entry) {
                        seen.add(entry.idMillis());
                    }

                    @Override
                    public void onGap(long missed) {
                        add(causes, 2);
                        add(effects, 3);
                    }
                },
                9);

        assertThat(seen).containsExactly(2L, 3L);
    }

    @Test
    void anEntryThatGoesWhileItWaitsItsTurnKeepsTheOrder() {
        StreamStore store = openDriven();
        MappedStream first = store.stream("a");
        MappedStream second = store.stream("b");
        add(first, 1, 3, 5);
        add(second, 2, 4, 6);
        MergedReader merged = closeLater(
                new MergedReader(List.of(first.readerAfter(StreamId.MIN), second.readerAfter(StreamId.MIN))));
        assertThat(merged.poll(entry -> {}, 1)).isOne();

        second.delete(new StreamId(2, 0));

        assertThat(drain(merged)).containsExactly("a3", "b4", "a5", "b6");
    }

    @Test
    void peekingPassesNothingAndANamedReaderKeepsItsPlace() {
        MappedStream stream = openDriven().stream("a");
        add(stream, 1, 2);
        GapRecorder seen = new GapRecorder();
        try (StreamReader reader = stream.reader("audit")) {
            assertThat(reader.peek(seen)).isTrue();
            assertThat(reader.peek(seen)).isTrue();
        }
        try (StreamReader reader = stream.reader("audit")) {
            reader.poll(seen, 9);
            assertThat(reader.peek(seen)).isFalse();
        }
        assertThat(seen.entries).map(entry -> entry.id().millis()).containsExactly(1L, 1L, 1L, 2L);
    }
}
