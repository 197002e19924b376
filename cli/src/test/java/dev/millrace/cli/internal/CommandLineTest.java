package dev.millrace.cli.internal;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.AppendOptions;
import dev.millrace.Fields;
import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.ReadOptions;
import dev.millrace.StreamId;
import dev.millrace.cli.Cli;
import dev.millrace.cli.Main;
import dev.millrace.cli.StoreTest;
import dev.millrace.support.Jvm;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CommandLineTest extends StoreTest {
    @Test
    void dirStandsBeforeOrAfterTheCommandAndOverridesTheVariable() {
        appendOrders(1, 1);
        Cli elsewhere = new Cli(scratch.resolve("other"));

        assertThat(elsewhere.run("--dir", directory.toString(), "ls").ok()).contains("orders");
        assertThat(elsewhere.run("ls", "--dir", directory.toString()).ok()).contains("orders");
        assertThat(elsewhere.run("tail", "orders", "--dir=" + directory).ok()).isEqualTo("1-0 px=1\n");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "ls",
                "tail ordrs",
                "top",
                "why",
                "metrics",
                "export ordrs",
                "verify",
                "config ordrs",
                "dead-letters ordrs risk"
            })
    void lookingAtAMistypedDirectoryCreatesNothing(String line) throws IOException {
        Path absent = scratch.resolve("absent");
        Path empty = Files.createDirectory(scratch.resolve("empty"));

        assertThat(new Cli(absent).run(line.split(" ", -1)).error()).contains(absent.toString());
        assertThat(new Cli(empty).run(line.split(" ", -1)).error()).contains(empty.toString());
        assertThat(absent).doesNotExist();
        assertThat(empty).isEmptyDirectory();
    }

    @ParameterizedTest
    @ValueSource(strings = {"ls", "tail", "why", "export"})
    void aMistypedStreamGetsASuggestion(String command) {
        appendOrders(1, 1);

        assertThat(cli().run(command, "ordrs").error()).contains("Did you mean 'orders'?");
        assertThat(store.streamNames()).containsExactly(Name.of("orders"));
    }

    @Test
    void lookingChangesNoByteOfTheStore() throws IOException {
        appendOrders(1, 5)
                .createGroup("risk", StreamId.MIN)
                .read(Name.of("w"), ReadOptions.defaults().withCount(2));
        store.close();
        Map<Path, String> before = contents();

        for (String line : List.of(
                "ls orders", "tail orders", "top --interval=100ms", "why --interval=1ms", "metrics", "export orders")) {
            assertThat(cli().run(line.split(" ", -1)).out()).isNotEmpty();
        }

        assertThat(contents()).isEqualTo(before);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "ls",
                "ls %s",
                "tail %s",
                "tail --json %s",
                "top --interval=100ms",
                "why --interval=1ms",
                "why --interval=1ms --json",
                "metrics",
                "export %s",
                "export %s --format=csv"
            })
    void usersBytesNeverActOnTheTerminal(String line) {
        String hostile = "x\033]0;title\007\u009b2J\u202e\177\b";
        MappedStream stream = store.stream(hostile);
        stream.append(Fields.of(hostile, hostile), AppendOptions.defaults().withIdMillis(1));
        stream.createGroup(hostile, StreamId.MIN).createConsumer(Name.of(hostile));

        Cli.Result result =
                cli().printingToTerminal().run(line.replace("%s", hostile).split(" ", -1));

        assertThat(result.out()).isNotEmpty().matches("[ -~\r\n]*");
    }

    @Test
    void aClosedPipeEndsQuietly() throws Exception {
        appendOrders(1, 20_000);
        Process export = children.start(Main.class, "export", "orders", "--dir", directory);

        assertThat(export.inputReader(UTF_8).readLine()).startsWith("{\"id\":\"1-0\"");
        export.getInputStream().close();

        assertThat(export.getErrorStream()).isEmpty();
        assertThat(export.waitFor()).isZero();
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void aFullOutputDeviceIsAnError() throws Exception {
        appendOrders(1, 1);
        Process export =
                children.start(new ProcessBuilder(Jvm.command(Main.class, "export", "orders", "--dir", directory))
                        .redirectOutput(new File("/dev/full")));

        assertThat(export.errorReader(UTF_8).lines()).singleElement().asString().contains("Cannot write the output");
        assertThat(export.waitFor()).isEqualTo(1);
    }

    private Map<Path, String> contents() throws IOException {
        Map<Path, String> contents = new TreeMap<>();
        try (Stream<Path> files = Files.walk(directory)) {
            for (Path file : files.toList()) {
                contents.put(file, Files.isRegularFile(file) ? Files.readString(file, ISO_8859_1) : "");
            }
        }
        return contents;
    }
}
