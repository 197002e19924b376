package dev.millrace.cli.internal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.cli.Cli;
import dev.millrace.support.Manual;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.junit.jupiter.api.Test;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.HelpCommand;

class HelpTest {
    private final Cli cli = new Cli(Path.of(""));

    @Test
    void versionComesFromTheBuild() {
        assertThat(cli.run("--version").ok()).matches("millrace \\d+\\.\\d+\\.\\d+\\S*\n");
    }

    @Test
    void everyCommandHasHelpWithAnExampleThatFitsEightyColumns() {
        for (Class<?> type : RootCommand.SUBCOMMANDS) {
            String name = type.getAnnotation(Command.class).name();
            if (type != HelpCommand.class) {
                String help = cli.run(name, "--help").ok();
                assertThat(help).containsPattern("(?s)Examples:.*millrace " + name);
                assertThat(help.lines()).allMatch(line -> line.length() <= 80);
            }
        }
    }

    @Test
    void theManualQuotesOnlyCommandsAndOptionsThatExist() throws IOException {
        CommandLine root = new RootCommand(Cli.silentConsole(Map.of())).commandLineFor(List.of());

        assertThat(Manual.argumentsQuotedFor("millrace")).isNotEmpty().allSatisfy(arguments -> {
            CommandLine command = root;
            for (String word : arguments.split(" ", -1)) {
                if (word.startsWith("--")) {
                    assertThat(command.getCommandSpec().optionsMap())
                            .as(arguments)
                            .containsKey(word);
                } else if (word.matches("[a-z-]+") && !command.getSubcommands().isEmpty()) {
                    assertThat(command.getSubcommands()).as(arguments).containsKey(word);
                    command = Objects.requireNonNull(command.getSubcommands().get(word));
                }
            }
        });
    }

    @Test
    void completionKnowsCommandsAndOptions() {
        assertThat(cli.run("completion").ok()).contains("complete -F", "export", "--stuck-after");
    }

    @Test
    void aMistakeGetsOneLineThatSaysWhatToDo() {
        assertThat(cli.run("tail").error()).contains("STREAM", "millrace tail --help");
        assertThat(cli.run("ls", "--colour").error()).contains("--colour");
        assertThat(cli.run("top", "--interval", "soon").error()).contains("'soon' is not a duration");
        assertThat(cli.run("ls").error()).contains("--dir", "MILLRACE_DIR");
        assertThat(cli.run("ls", "--dir", "/no\033[2J\nwhere").error()).contains("/no\\x1b[2J\\x0awhere");
    }
}
