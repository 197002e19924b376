package dev.millrace.cli.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.Name;
import dev.millrace.cli.internal.shell.ArgumentBytes;
import dev.millrace.cli.internal.shell.Console;
import dev.millrace.cli.internal.shell.Failure;
import dev.millrace.internal.settings.Settings;
import dev.millrace.internal.text.Units;
import java.io.OutputStreamWriter;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;

/** Runs a command line, and turns every failure into one line on standard error. */
public final class Dispatcher {
    private Dispatcher() {}

    public static int run(Console console, String... args) {
        CommandLine line = new RootCommand(console)
                .commandLineFor(List.of(args))
                // A value may start with '@'.
                .setExpandAtFiles(false)
                .setCaseInsensitiveEnumValuesAllowed(true)
                .registerConverter(Name.class, text -> Name.of(ArgumentBytes.of(text)))
                .registerConverter(Duration.class, text -> Failure.converting(Units::parseDuration, text))
                .setOut(new PrintWriter(new OutputStreamWriter(console.out(), UTF_8)))
                .setParameterExceptionHandler((mistake, given) -> reportMistake(console, mistake))
                .setExecutionExceptionHandler((failure, command, parsed) -> report(console, failure, command));
        // What follows the name of a Redis command is its own, even if it starts with a dash.
        line.getCommandSpec().parser().stopAtPositional(true);
        line.setExecutionStrategy(parsed -> execute(console, parsed));
        return line.execute(args);
    }

    private static int execute(Console console, ParseResult parsed) {
        try {
            int code = new CommandLine.RunLast().execute(parsed);
            console.flush();
            return code;
        } catch (UncheckedIOException e) {
            return report(console, e, parsed.commandSpec().commandLine());
        }
    }

    private static int reportMistake(Console console, ParameterException mistake) {
        CommandSpec command = mistake.getCommandLine().getCommandSpec();
        String message = String.valueOf(mistake.getMessage()).replaceFirst("(?<![.?])\\z", ".");
        console.warn("%s See '%s --help'.".formatted(message, command.qualifiedName()));
        return command.exitCodeOnInvalidInput();
    }

    private static int report(Console console, Exception failure, CommandLine command) {
        if (console.isPipeClosed()) {
            return 0;
        }
        console.flushQuietly();
        console.warn(Settings.respell(Failure.describe(failure), List.of()));
        if (console.variable("MILLRACE_DEBUG").isPresent()) {
            failure.printStackTrace(console.err());
        }
        return command.getCommandSpec().exitCodeOnExecutionException();
    }
}
