package dev.millrace.torture.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.StreamStore;
import dev.millrace.gateway.CommandSession;
import dev.millrace.gateway.Reply;
import dev.millrace.torture.Violation;
import dev.millrace.torture.cluster.History.Outcome;
import java.io.EOFException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Function;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The check of a history must catch what a cluster could get wrong. */
class HistoryTest {
    private final History history = new History("a", "b");
    private StreamStore store;
    private Function<String, Reply> honest;

    @BeforeEach
    void open(@TempDir Path directory) {
        store = StreamStore.open(directory);
        CommandSession session = CommandSession.on(store);
        honest = command -> session.execute(command.split(" ", -1));
        history.record(0, "XADD a 1-1 f 1", honest);
    }

    @AfterEach
    void close() {
        store.close();
    }

    private static Reply silence(String command) {
        throw new UncheckedIOException(new EOFException(command));
    }

    private void assertCaughtAt(int step) {
        assertThatThrownBy(() -> history.check(honest))
                .isInstanceOf(Violation.class)
                .hasMessageContaining("At step " + step);
    }

    @Test
    void aCommandWithNoAnswerMayOrMayNotHaveBeenCarriedOut() {
        history.record(1, "XADD a 2-1 f 2", honest.andThen(reply -> silence("lost")));
        assertThat(history.record(1, "DEL a", HistoryTest::silence).outcome()).isEqualTo(Outcome.UNKNOWN);
        history.record(2, "XDEL a 2-1", honest);

        history.check(honest);
    }

    @Test
    void aReplyFromAStaleCopyIsCaught() {
        history.record(
                1, "XDEL a 1-1", command -> command.startsWith("XDEL") ? new Reply.Int(0) : honest.apply(command));

        assertCaughtAt(1);
    }

    @Test
    void aMemberMayBeBehindOnlyAfterACommandThatNeedsNoCommit() {
        Function<String, Reply> behind =
                command -> command.startsWith("XRANGE") ? new Reply.Array(List.of()) : honest.apply(command);
        history.record(1, "FUNCTION FLUSH", behind);
        history.record(1, "XACK a g 1-1", behind);
        history.record(1, "PERSIST a", behind);

        assertCaughtAt(3);
    }

    @Test
    void aGroupMayBePastRemovedEntriesButNoOthers() {
        history.record(0, "XADD a 2-1 f 2", honest);
        history.record(0, "XDEL a 1-1", honest);
        history.record(1, "XGROUP CREATE a g 0", command -> honest.apply(command.replace("g 0", "g 1-1")));
        history.record(1, "XGROUP SETID a g 0", command -> honest.apply(command.replace("g 0", "g 2-1")));

        assertCaughtAt(4);
    }

    @Test
    void anAppendWithNoAnswerMayLeaveAnEmptyStream() {
        history.record(1, "XADD b 2-1 f 2", HistoryTest::silence);
        assertThat(store.stream("b").length()).isZero();
        history.record(2, "PERSIST a", honest);

        history.check(honest);
    }

    @Test
    void aCommandThatRunsAfterItsSuccessorIsCaught() {
        history.record(1, "DEL a", HistoryTest::silence);
        history.record(2, "XADD a 2-1 f 2", honest);
        Reply unused = honest.apply("DEL a");
        history.record(2, "XADD a 3-1 f 3", honest);

        assertCaughtAt(3);
    }

    @Test
    void halfATransactionIsCaught() {
        history.record(1, "MULTI;XADD a 2-1 f 2;XADD a 3-1 f 3;EXEC", HistoryTest::silence);
        Reply unused = honest.apply("XADD a 2-1 f 2");
        history.record(2, "SET b 1", honest);

        assertCaughtAt(2);
    }
}
