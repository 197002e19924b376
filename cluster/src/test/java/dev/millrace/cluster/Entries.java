package dev.millrace.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.EntryBuilder;
import dev.millrace.Field;
import dev.millrace.Fields;
import dev.millrace.MappedStream;
import dev.millrace.MillraceException;
import dev.millrace.StreamId;
import dev.millrace.StreamProducer;
import dev.millrace.support.Await;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.LongStream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;

/** What the tests put into streams and get out. */
final class Entries {
    static final Field NUMBER = Field.of("n");
    static final Duration PATIENCE = Await.DEADLINE;

    private Entries() {}

    static Fields numbered(long number) {
        return Fields.of("n", Long.toString(number));
    }

    /** Returns the last one's ID. */
    static StreamId send(StreamProducer producer, long first, long last, int padding) {
        String text = "x".repeat(padding);
        for (long number = first; number <= last; number++) {
            while (producer.begin(number)
                            .put(NUMBER, number)
                            .put(Field.of("text"), text)
                            .tryCommit()
                    == EntryBuilder.BACK_PRESSURED) {
                LockSupport.parkNanos(100_000);
            }
        }
        return producer.awaitSequenced(last, PATIENCE).orElseThrow();
    }

    static List<Long> numbersIn(MappedStream stream) {
        List<Long> numbers = new ArrayList<>();
        stream.range(StreamId.MIN, StreamId.MAX, Integer.MAX_VALUE, entry -> numbers.add(entry.getLong(NUMBER)));
        return numbers;
    }

    static List<Long> numbers(long first, long last) {
        return LongStream.rangeClosed(first, last).boxed().toList();
    }

    static void assertRefused(MillraceException.Reason reason, ThrowingCallable call, String... messageParts) {
        assertThatThrownBy(call)
                .isInstanceOfSatisfying(
                        MillraceException.class,
                        refusal -> assertThat(refusal.reason())
                                .as(refusal.getMessage())
                                .isEqualTo(reason))
                .satisfies(refusal -> List.of(messageParts).forEach(assertThat(refusal)::hasMessageContaining));
    }
}
