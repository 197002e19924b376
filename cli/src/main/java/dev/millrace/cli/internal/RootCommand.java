package dev.millrace.cli.internal;

import dev.millrace.cli.internal.admin.BackupCommand;
import dev.millrace.cli.internal.admin.ConfigCommand;
import dev.millrace.cli.internal.admin.DeadLettersCommand;
import dev.millrace.cli.internal.admin.DiscardCommand;
import dev.millrace.cli.internal.admin.MoveReaderCommand;
import dev.millrace.cli.internal.admin.MoveStageCommand;
import dev.millrace.cli.internal.admin.RedriveCommand;
import dev.millrace.cli.internal.admin.RemoveProducerCommand;
import dev.millrace.cli.internal.admin.RemoveReaderCommand;
import dev.millrace.cli.internal.admin.ReserveCommand;
import dev.millrace.cli.internal.admin.UpgradeCommand;
import dev.millrace.cli.internal.admin.VerifyCommand;
import dev.millrace.cli.internal.archive.ArchiveCommand;
import dev.millrace.cli.internal.cluster.ClusterCommand;
import dev.millrace.cli.internal.demo.DemoCommand;
import dev.millrace.cli.internal.export.ExportCommand;
import dev.millrace.cli.internal.export.TailCommand;
import dev.millrace.cli.internal.load.ImportCommand;
import dev.millrace.cli.internal.metrics.MetricsCommand;
import dev.millrace.cli.internal.migrate.MigrateCommand;
import dev.millrace.cli.internal.redis.RedisShell;
import dev.millrace.cli.internal.serve.NodeCommand;
import dev.millrace.cli.internal.serve.ServeCommand;
import dev.millrace.cli.internal.shell.Console;
import dev.millrace.cli.internal.shell.Invocation;
import dev.millrace.cli.internal.shell.StoreDirectory;
import dev.millrace.cli.internal.view.ListCommand;
import dev.millrace.cli.internal.view.TopCommand;
import dev.millrace.cli.internal.why.WhyCommand;
import dev.millrace.gateway.CommandSession;
import dev.millrace.internal.text.Spelling;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Properties;
import java.util.concurrent.Callable;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.HelpCommand;
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.Spec;

@Command(
        name = "millrace",
        mixinStandardHelpOptions = true,
        versionProvider = RootCommand.Version.class,
        description = "Redis Streams without the server: works directly on a store's files.",
        customSynopsis = {
            "millrace [--dir DIR] COMMAND [ARGUMENT...]",
            "       millrace [--dir DIR] [--[no-]raw] [REDIS-COMMAND [ARGUMENT...]]"
        },
        commandListHeading = "%nCommands:%n",
        footerHeading = "%nExamples:%n",
        footer = {
            "  millrace demo",
            "  millrace --dir /dev/shm/trading XADD orders '*' px 100",
            "  millrace --dir /dev/shm/trading < commands.txt",
            "  millrace why orders --dir /dev/shm/trading"
        })
final class RootCommand implements Callable<Integer>, Invocation {
    static final List<Class<?>> SUBCOMMANDS = List.of(
            DemoCommand.class,
            ServeCommand.class,
            NodeCommand.class,
            ClusterCommand.class,
            ListCommand.class,
            TailCommand.class,
            TopCommand.class,
            WhyCommand.class,
            MetricsCommand.class,
            ExportCommand.class,
            ImportCommand.class,
            ArchiveCommand.class,
            MigrateCommand.class,
            ConfigCommand.class,
            DeadLettersCommand.class,
            RedriveCommand.class,
            DiscardCommand.class,
            RemoveProducerCommand.class,
            MoveReaderCommand.class,
            MoveStageCommand.class,
            RemoveReaderCommand.class,
            ReserveCommand.class,
            VerifyCommand.class,
            BackupCommand.class,
            UpgradeCommand.class,
            CompletionCommand.class,
            HelpCommand.class);

    private static final String STREAM_COMMANDS =
            "XADD XLEN XRANGE XREVRANGE XREAD XDEL XDELEX XTRIM XSETID XCFGSET XGROUP "
                    + "XREADGROUP XACK XACKDEL XNACK XPENDING XCLAIM XAUTOCLAIM XINFO MR.CONFIG MR.SCHEDULE MR.CANCEL MR.TOKEN MR.FIND MR.LATEST";

    private final Console console;

    @Option(
            names = "--dir",
            paramLabel = "DIR",
            scope = ScopeType.INHERIT,
            description = "The store's directory. Default: $MILLRACE_DIR.")
    private @Nullable Path directory;

    @Option(
            names = "--raw",
            negatable = true,
            description = "Print replies bare, or numbered and quoted. Default: bare unless on a terminal.")
    private @Nullable Boolean raw;

    @Parameters(
            paramLabel = "REDIS-COMMAND",
            description = "Such as XLEN orders. With none, commands are read from standard input.")
    private List<String> words = new ArrayList<>();

    @Spec
    private @Nullable CommandSpec spec;

    RootCommand(Console console) {
        this.console = console;
    }

    /** Describing every subcommand to picocli takes longer than most take to run, so only those that {@code args} may need are. */
    CommandLine commandLineFor(List<String> args) {
        CommandLine line = new CommandLine(this);
        boolean listsAll = args.isEmpty()
                || args.stream().anyMatch(word -> word.matches("help|completion|--help(=.*)?|-[hV]*h[hV]*"));
        SUBCOMMANDS.stream()
                .filter(type -> listsAll || args.contains(nameOf(type)))
                .forEach(line::addSubcommand);
        return line;
    }

    private static String nameOf(Class<?> subcommand) {
        return subcommand.getAnnotation(Command.class).name();
    }

    @Override
    public Console console() {
        return console;
    }

    @Override
    public StoreDirectory store() {
        return StoreDirectory.choose(directory, console);
    }

    @Override
    public Integer call() throws IOException {
        CommandLine line = Objects.requireNonNull(spec).commandLine();
        if (words.isEmpty()
                && directory == null
                && console.variable("MILLRACE_DIR").isEmpty()
                && console.isTerminal(Console.Channel.IN)) {
            line.usage(line.getOut());
            return 0;
        }
        if (words.isEmpty()) {
            return new RedisShell(store(), raw).runInput();
        }
        if (!CommandSession.isCommand(words.get(0))) {
            throw new ParameterException(line, unknown(words.get(0)));
        }
        takeTrailingDirectory();
        return new RedisShell(store(), raw).run(words);
    }

    // A value may be any text, so "--dir" is an option only at the very end, and only if none came first.
    private void takeTrailingDirectory() {
        int last = words.size() - 1;
        if (directory == null && last >= 1 && words.get(last).startsWith("--dir=")) {
            directory = Path.of(words.remove(last).substring("--dir=".length()));
        } else if (directory == null && last >= 2 && words.get(last - 1).equals("--dir")) {
            directory = Path.of(words.remove(last));
            words.remove(last - 1);
        }
    }

    private static String unknown(String word) {
        List<String> known = Stream.concat(
                        SUBCOMMANDS.stream().map(RootCommand::nameOf),
                        Pattern.compile(" ").splitAsStream(STREAM_COMMANDS))
                .toList();
        return "There is no command '%s'.%s"
                .formatted(
                        word,
                        Spelling.closest(word, known)
                                .map(" Did you mean '%s'?"::formatted)
                                .orElse(""));
    }

    static final class Version implements IVersionProvider {
        @Override
        public String[] getVersion() throws IOException {
            Properties build = new Properties();
            try (InputStream in = RootCommand.class.getResourceAsStream("version.properties")) {
                build.load(in);
            }
            return new String[] {"millrace " + build.getProperty("version")};
        }
    }
}
