package dev.millrace;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.MillraceException.Reason;
import dev.millrace.bytes.BytesWriter;
import dev.millrace.testing.GroupFixture;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.agrona.concurrent.UnsafeBuffer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** After any failure, a batch publishes nothing. */
class BatchFailureTest extends GroupFixture {
    private StreamWriter writer;

    @BeforeEach
    void beginBatchWithOneLeg() {
        stream.configure(settings -> settings.withMaxEntryBytes(100));
        writer = stream.writer();
        writer.beginBatch();
        leg(1);
    }

    static Stream<Named<Consumer<StreamWriter>>> failures() {
        return Stream.of(
                Named.of(
                        "too large",
                        writer -> writer.begin().put(NUMBER, new byte[101]).commit()),
                Named.of("ID too small", writer -> writer.begin(1, 1)),
                Named.of("no field", writer -> writer.begin().commit()),
                Named.of("null value", writer -> writer.begin().put(NUMBER, (byte[]) null)),
                Named.of("null field", writer -> writer.begin().claim(null, 4)),
                Named.of("out of bounds", writer -> writer.begin().put(NUMBER, new UnsafeBuffer(new byte[1]), 0, 2)),
                Named.of("bad scale", writer -> writer.begin().putDecimal(NUMBER, 1, 19)),
                Named.of("claim grown", writer -> {
                    EntryBuilder entry = writer.begin();
                    entry.claim(NUMBER, 1);
                    entry.shrinkClaim(2);
                }),
                Named.of(
                        "encoder throws",
                        writer -> BytesWriter.create().put(writer.begin(), NUMBER, 4, bytes -> bytes.writeLong(1))));
    }

    @ParameterizedTest
    @MethodSource("failures")
    void aCallerThatCarriesOnPublishesNothingAndIsTold(Consumer<StreamWriter> failingLeg) {
        assertThatThrownBy(() -> failingLeg.accept(writer)).isInstanceOf(RuntimeException.class);
        leg(3);

        assertThatIllegalStateException()
                .isThrownBy(writer::commitBatch)
                .withMessageContainingAll("Nothing", "beginBatch");

        leg(9);
        assertThat(numbersIn(stream)).containsExactly(9L);
    }

    @ParameterizedTest
    @MethodSource("failures")
    void aRetryMayStartAgainAtOnce(Consumer<StreamWriter> failingLeg) {
        assertThatThrownBy(() -> failingLeg.accept(writer)).isInstanceOf(RuntimeException.class);

        writer.beginBatch();
        leg(4);
        writer.commitBatch();

        assertThat(numbersIn(stream)).containsExactly(4L);
    }

    @Test
    void theLegsAfterARefusedOneAreNotPublishedSingly() {
        stream.configure(settings -> settings.withMaxBacklog(1));
        assertThat(leg(2)).isEqualTo(EntryBuilder.BACK_PRESSURED);

        writer.drain();
        assertThat(leg(3)).isEqualTo(EntryBuilder.BACK_PRESSURED);
        assertRefused(Reason.BACK_PRESSURED, () -> writer.begin().put(NUMBER, 4).commit(), "abortBatch");
        assertThatIllegalStateException().isThrownBy(writer::commitBatch);

        assertThat(leg(9)).isEqualTo(1);
        assertThat(numbersIn(stream)).containsExactly(9L);
    }

    @Test
    void anEntryThatIsGivenUpIsNoFailure() {
        writer.begin().put(NUMBER, -1).abort();
        writer.begin().put(NUMBER, -2);
        leg(2);
        writer.begin().put(NUMBER, -3);

        writer.commitBatch();

        assertThat(numbersIn(stream)).containsExactly(1L, 2L);
    }

    private long leg(long number) {
        return writer.begin().put(NUMBER, number).tryCommit();
    }
}
