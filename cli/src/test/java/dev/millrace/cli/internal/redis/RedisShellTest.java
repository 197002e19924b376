package dev.millrace.cli.internal.redis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.Entry;
import dev.millrace.Fields;
import dev.millrace.StreamId;
import dev.millrace.cli.Cli;
import dev.millrace.cli.Main;
import dev.millrace.cli.StoreTest;
import dev.millrace.support.Jvm;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

class RedisShellTest extends StoreTest {
    @Test
    void aCommandWorksOnTheFilesAndPrintsRawOffATerminal() {
        assertThat(cli().run("XADD", "orders", "1-1", "px", "-100", "--help", "@file")
                        .ok())
                .isEqualTo("1-1\n");

        assertThat(entriesOf("orders"))
                .containsExactly(new Entry(new StreamId(1, 1), Fields.of("px", "-100", "--help", "@file")));
        assertThat(cli().run("xrange", "orders", "-", "+").ok()).isEqualTo("1-1\npx\n-100\n--help\n@file\n");
    }

    @Test
    void aTerminalGetsNumberedAndEscapedReplies() {
        cli().run("XADD", "orders", "1-1", "note", "é\033\n\"").ok();

        assertThat(cli().printingToTerminal().run("XRANGE", "orders", "-", "+").ok())
                .isEqualTo("""
                1) 1) "1-1"
                   2) 1) "note"
                      2) "\\xc3\\xa9\\x1b\\n\\""
                """);
        assertThat(cli().run("--no-raw", "XLEN", "orders").ok()).isEqualTo("(integer) 1\n");
        assertThat(cli().printingToTerminal().run("--raw", "XLEN", "orders").ok())
                .isEqualTo("1\n");
        assertThat(cli().printingToTerminal()
                        .run("XPENDING", "orders", "\033[2J")
                        .out())
                .startsWith("(error) NOGROUP")
                .contains("\\x1b[2J");
    }

    // The expected text is what redis-cli 8.8.0 prints for the same commands.
    @Test
    void emptyAndNilRepliesAreLaidOutAsRedisCliDoes() {
        Cli cli = cli().withInput("XGROUP CREATE s g 0 MKSTREAM\nXRANGE s - +\nXPENDING s g\n");

        assertThat(cli.run("--no-raw").ok())
                .isEqualTo("OK\n(empty array)\n1) (integer) 0\n2) (nil)\n3) (nil)\n4) (nil)\n");
        assertThat(cli().run("XPENDING", "s", "g").ok()).isEqualTo("0\n\n\n\n");
    }

    @Test
    void dirMayEndTheCommandUnlessItCameFirst() {
        Cli elsewhere = new Cli(scratch.resolve("other"));

        elsewhere
                .run("XADD", "orders", "1", "a", "b", "--dir", directory.toString())
                .ok();
        elsewhere
                .run("--dir", directory.toString(), "XADD", "orders", "2", "--dir", "x")
                .ok();

        assertThat(entriesOf("orders"))
                .map(Entry::fields)
                .containsExactly(Fields.of("a", "b"), Fields.of("--dir", "x"));
    }

    @Test
    void linesThatEndInCarriageReturnsAloneAreNotTakenForOneCommand() {
        String script = "XADD orders 1-1 px 1\rXLEN orders\r\nXADD orders 3-1 note \"a\\rb\"\r\n";

        assertThat(cli().withInput(script).run().error()).contains("line 1", "carriage return");
        assertThat(entriesOf("orders")).map(Entry::fields).containsExactly(Fields.of("note", "a\rb"));
    }

    @Test
    void aScriptRunsInOneSessionAndGoesOnAfterAnError() {
        Cli.Result result = cli().withInput("""
                \ufeffXLEN orders\r

                MULTI
                XADD orders 1-1 note "two words"
                EXEC
                XADD orders 1-1 px 1
                XADD orders "2-1
                XLEN orders
                quit
                DEL orders
                """).run("--no-raw");

        assertThat(result.out()).isEqualTo("""
                (integer) 0
                OK
                QUEUED
                1) "1-1"
                (error) ERR The ID specified in XADD is equal or smaller than the target stream top item
                (integer) 1
                """);
        assertThat(result.error()).contains("line 7");
    }

    @Test
    void theProtocolVersionOutlivesTheFirstWrite() {
        assertThat(cli().withInput("HELLO 3\nXADD orders 1-1 px 1\nXREAD STREAMS orders 0\n")
                        .run("--no-raw")
                        .ok())
                .contains("1# \"orders\" =>");
    }

    @Test
    void onlyACommandThatAddsCreatesAStore() {
        Path absent = scratch.resolve("absent");
        Cli cli = new Cli(absent);

        assertThat(cli.run("XLEN", "orders").error()).contains("no directory");
        assertThat(cli.run("XDEL", "orders", "1").error()).contains("no directory");
        assertThat(cli.run("XADDD", "orders").error()).contains("no command 'XADDD'", "Did you mean 'XADD'?");
        assertThat(cli.run("exprot", "orders").error()).contains("Did you mean 'export'?");
        assertThat(new Cli(absent).withInput("XLEN orders\n").run().error()).contains("no store");
        assertThat(absent).doesNotExist();

        cli.run("XADD", "orders", "*", "px", "1").ok();
        assertThat(cli.run("XLEN", "orders").ok()).isEqualTo("1\n");
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void argumentsKeepTheirBytesInAnyLocale() throws Exception {
        List<String> command =
                new ArrayList<>(List.of("sh", "-c", "exec \"$@\" \"$(printf '\\303\\251\\377')\"", "sh"));
        command.addAll(Jvm.command(Main.class, "--dir", directory, "XADD", "orders", "*", ""));
        ProcessBuilder builder = new ProcessBuilder(command);
        builder.environment().put("LC_ALL", "C");

        assertThat(children.start(builder).waitFor()).isZero();
        assertThat(entriesOf("orders").get(0).fields().value(0)).containsExactly(0xC3, 0xA9, 0xFF);
    }
}
