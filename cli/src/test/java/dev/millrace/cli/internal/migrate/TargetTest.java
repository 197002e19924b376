package dev.millrace.cli.internal.migrate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.cli.Cli;
import dev.millrace.cli.internal.shell.Progress;
import dev.millrace.support.Thorough;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CancellationException;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Which targets are written to. */
class TargetTest extends TwoSides {
    private static final String FOREIGN = "not marked as a copy";
    private static final String CHANGED = "has changed since";

    private void assertRefused(String reason) {
        Map<String, List<String>> before = contentsOf(target);
        assertThat(migrate().error()).contains("'orders'", reason);
        assertThat(contentsOf(target)).isEqualTo(before);
    }

    private void assertCopied() {
        assertThat(migrate().ok()).contains("Both sides have the same");
        assertThat(contentsOf(target)).isNotEmpty().isEqualTo(contentsOf(source));
    }

    @ParameterizedTest
    @ValueSource(strings = {"--from", "--to"})
    void anOlderStreamOfTheNameIsRefusedBeforeAnythingIsCopied(String direction) {
        go(direction);
        send(source, ORDERS);
        send(source, "XADD a-first 1-0 px 1");
        send(target, "XADD orders 0-5 px mine", "XGROUP CREATE orders mine 0");
        assertRefused(FOREIGN);

        send(target, "XGROUP DESTROY orders mine", "XTRIM orders MAXLEN 0");
        assertRefused(FOREIGN);

        send(target, "DEL orders", "SET orders value");
        assertRefused(FOREIGN);
        assertThat(send(target, "GET orders")).isEqualTo("value");
    }

    @ParameterizedTest
    @ValueSource(strings = {"--from", "--to"})
    void aCopyWithoutAMarkIsRefusedAndAnUnusedStreamIsNot(String direction) {
        go(direction);
        send(source, ORDERS);
        send(target, ORDERS);
        assertRefused(FOREIGN);

        send(target, "DEL orders", "XGROUP CREATE orders g 0 MKSTREAM", "XGROUP DESTROY orders g");
        assertCopied();
    }

    @Thorough
    @ParameterizedTest
    @ValueSource(strings = {"--from", "--to"})
    void aRerunUndoesNothingThatAClientDid(String direction) {
        go(direction);
        send(source, ORDERS);
        for (String work : List.of(
                "XACK orders risk 2-0",
                "XGROUP CREATE orders new 0",
                "XGROUP DESTROY orders risk",
                "XGROUP CREATECONSUMER orders risk new",
                "XREADGROUP GROUP risk anna NOACK STREAMS orders >",
                "XCLAIM orders risk idle 0 2-0",
                "XADD orders 6-0 px 6",
                "XDEL orders 5-0",
                "XTRIM orders MAXLEN 1",
                "XCFGSET orders IDMP-DURATION 77",
                "EXPIRE orders 9999")) {
            send(target, "DEL orders");
            assertCopied();
            send(target, work);
            assertRefused(CHANGED);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"--from", "--to"})
    void anotherStreamWithTheCopysIdsIsRefused(String direction) {
        go(direction);
        send(source, "XADD orders 1-0 px 1");
        assertCopied();
        send(source, "XADD orders MAXLEN 1 2-0 px 2");
        send(target, "DEL orders", "XADD orders 1-0 px mine");
        assertRefused(CHANGED);
    }

    @ParameterizedTest
    @ValueSource(strings = {"--from", "--to"})
    void aRerunGoesOnAfterTheSourceIsTrimmedButNotAfterItIsReplaced(String direction) {
        go(direction);
        send(source, ORDERS);
        assertCopied();
        send(source, "XADD orders MAXLEN 1 6-0 px 6");
        assertCopied();

        send(source, "DEL orders", "XADD orders 9-0 px new");
        assertRefused(FOREIGN);

        send(source, "DEL orders", "XADD other 1-0 px 1");
        assertThat(migrate().error()).contains("Not copied", "earlier copies were kept ('orders')");
        assertThat(send(target, "XRANGE orders - +")).isEqualTo("[[6-0, [px, 6]]]");
    }

    @Test
    void aRedisThatHasRestartedMustShowTheCopysLastEntry() throws IOException {
        send(redis, ORDERS);
        assertCopied();
        send(redis, "XADD orders 6-0 px 6", "SAVE");
        server.restart();
        reconnect();
        assertCopied();

        server.restart();
        reconnect();
        send(redis, "DEL orders", "XADD orders 8-0 px other", "XADD orders MAXLEN 1 9-0 px other");
        assertRefused(FOREIGN);
    }

    @Test
    void anotherDatabaseOrStoreIsAnotherSource() {
        send(redis, ORDERS);
        assertCopied();
        server.send("SELECT 1", "XADD orders 8-0 px other", "XADD orders MAXLEN 1 9-0 px other");
        assertThat(cli().run("migrate", "--from", server.address() + "/1").error())
                .contains(FOREIGN);

        cli().run("migrate", "--to", server.address() + "/2").ok();
        Cli other = new Cli(scratch.resolve("other"));
        other.run("migrate", "--from", server.address() + "/1").ok();
        assertThat(other.run("migrate", "--to", server.address() + "/2").error())
                .contains(FOREIGN);
        assertThat(server.send("SELECT 2", "XLEN orders")).isEqualTo("3");
    }

    @Thorough
    @Test
    void aRedisThatRunsOutOfMemoryIsLeftWithNoHole() {
        go("--to");
        IntStream.rangeClosed(1, 3000).forEach(n -> own.run("XADD", "orders", n, "px", "x".repeat(2000)));
        send(redis, "CONFIG SET maxmemory 6mb");
        assertThat(migrate().error()).contains("OOM");
        send(redis, "CONFIG SET maxmemory 0");
        assertCopied();
    }

    /** The run stops before each write in turn: a command at the store, or a transaction at Redis. */
    @Thorough
    @ParameterizedTest
    @ValueSource(strings = {"--from", "--to"})
    void aRunThatStopsAtAnyPointIsResumedUnlessAClientHasBeenThere(String direction) {
        go(direction);
        int writes = 0;
        for (boolean isDone = false; !isDone; writes++) {
            send(source, "DEL orders");
            send(target, "DEL orders");
            send(source, ORDERS);
            isDone = stopsAndResumes(writes);
            send(
                    source,
                    "XADD orders 6-0 px 6",
                    "XGROUP CREATE orders audit 0",
                    "XREADGROUP GROUP audit bo STREAMS orders >",
                    "XGROUP DESTROY orders risk",
                    "XTRIM orders MINID 4",
                    "XDEL orders 5-0",
                    "XCFGSET orders IDMP-MAXSIZE 7");
            isDone &= stopsAndResumes(writes);
        }
        assertThat(writes).isGreaterThan(target == own ? 20 : 4);
    }

    private boolean stopsAndResumes(int writes) {
        boolean isDone = true;
        try {
            copyTo(new Stopping(target, writes));
        } catch (CancellationException stopped) {
            isDone = false;
        }
        send(target, "XGROUP CREATE orders mine 0");
        assertThatThrownBy(() -> copyTo(target)).hasMessageContaining("Leave it out");
        assertThat(send(target, "XGROUP DESTROY orders mine")).isEqualTo("1");
        copyTo(target);
        assertThat(contentsOf(target)).isEqualTo(contentsOf(source));
        return isDone;
    }

    private void copyTo(Side side) {
        Migration migration = new Migration(source, side, List.of(Name.of("*")), new TreeMap<>());
        migration.round(true, new Progress(Cli.silentConsole(Map.of()), "copied", false));
        assertThat(migration.finish()).isEmpty();
    }

    private static final class Stopping implements Side {
        private final Side side;
        private int writesLeft;

        Stopping(Side side, int writes) {
            this.side = side;
            writesLeft = writes;
        }

        @Override
        public List<Answer> change(List<List<Object>> commands) {
            int before = writesLeft;
            writesLeft -= side instanceof StoreSide ? commands.size() : 1;
            if (writesLeft >= 0) {
                return side.change(commands);
            }
            side.runAll(commands.subList(0, Math.max(0, before)));
            throw new CancellationException();
        }

        @Override
        public List<Answer> runAll(List<List<Object>> commands) {
            return side.runAll(commands);
        }

        @Override
        public List<Answer> entriesAfter(Name key, StreamId after, int count) {
            return side.entriesAfter(key, after, count);
        }

        @Override
        public Origin originOf(Name key) {
            return side.originOf(key);
        }

        @Override
        public boolean canRelease() {
            return side.canRelease();
        }
    }
}
