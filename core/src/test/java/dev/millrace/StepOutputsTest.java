package dev.millrace;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.millrace.testing.StoreFixture;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Whatever a handler does with its outputs, those that it committed appear together, or none does if one has failed. */
class StepOutputsTest extends StoreFixture {
    private static final Field BODY = Field.of("body");

    private enum Output {
        SMALL,
        LARGE,
        ABORTED,
        LEFT_OPEN,
        EMPTY,
        OVERSIZED
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void everyRunOfUpToThreeOutputs(boolean throughLane) {
        StreamStore store = openDriven();
        MappedStream input = store.stream("input");
        MappedStream output = store.stream(Name.of("output"), SMALL_SEGMENTS.withMaxEntryBytes(10_000));
        StreamWriter other = throughLane ? output.writer() : null;
        Stage stage = closeLater(output.stage("stage", input));
        List<Long> expected = new ArrayList<>();
        for (List<Output> run : runs().toList()) {
            input.append(Fields.of("n", "0"));
            List<Long> committed = new ArrayList<>();
            StageHandler handler = (entry, out) -> run.forEach(kind -> {
                long number = expected.size() + committed.size() + 1L;
                if (give(kind, out.begin(), number)) {
                    committed.add(number);
                }
            });
            if (run.contains(Output.EMPTY) || run.contains(Output.OVERSIZED)) {
                assertThatIllegalStateException()
                        .as("%s", run)
                        .isThrownBy(() -> stage.poll(handler, 1))
                        .withMessageContaining("Nothing of the batch");
                assertThat(stage.poll((entry, out) -> {}, 1)).isOne();
            } else {
                assertThat(stage.poll(handler, 1)).isOne();
                expected.addAll(committed);
            }
            if (other != null) {
                other.drain();
            }
            assertThat(output.lastOrdinal()).as("%s", run).isEqualTo(expected.size());
        }
        assertThat(numbersIn(output)).isEqualTo(expected);
    }

    private static Stream<List<Output>> runs() {
        return Stream.of(Output.values())
                .flatMap(first -> Stream.concat(
                        Stream.of(List.of(first)),
                        Stream.of(Output.values())
                                .flatMap(second ->
                                        Stream.of(List.of(first, second), List.of(first, second, Output.SMALL)))));
    }

    /** Returns whether it was committed. A failure is swallowed. */
    private static boolean give(Output kind, EntryBuilder entry, long number) {
        switch (kind) {
            case SMALL -> entry.put(NUMBER, number).commit();
            case LARGE -> entry.put(NUMBER, number).put(BODY, new byte[8000]).commit();
            case ABORTED -> entry.put(BODY, new byte[8000]).abort();
            case LEFT_OPEN -> entry.put(NUMBER, -1);
            case EMPTY -> assertThat(catchThrowable(entry::commit)).isNotNull();
            case OVERSIZED ->
                assertThat(catchThrowable(() -> entry.put(BODY, new byte[20_000])))
                        .isNotNull();
        }
        return kind == Output.SMALL || kind == Output.LARGE;
    }
}
