package dev.millrace.cli.internal.redis;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.millrace.cli.internal.shell.ArgumentBytes;
import dev.millrace.cli.internal.shell.Console;
import dev.millrace.cli.internal.shell.Failure;
import dev.millrace.cli.internal.shell.StoreDirectory;
import dev.millrace.gateway.CommandSession;
import dev.millrace.gateway.Reply;
import dev.millrace.internal.text.Units;
import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Runs one Redis command, or one from each line of standard input. The exit code is 1 if any was refused. */
public final class RedisShell {
    private static final Set<String> CREATING = Set.of("XADD", "XGROUP");
    private static final Set<String> LEAVING = Set.of("QUIT", "EXIT");
    private static final int MAX_LINE_BYTES = 64 << 20;
    private static final String BYTE_ORDER_MARK = "\357\273\277";

    private final Console console;
    private final StoreDirectory directory;
    private final ReplyPrinter printer;

    /** Prints raw replies if {@code raw} says so, or by default when the output is not a terminal. */
    public RedisShell(StoreDirectory directory, @Nullable Boolean raw) {
        this.console = directory.console();
        this.directory = directory;
        this.printer = new ReplyPrinter(console, raw == null ? !console.isTerminal(Console.Channel.OUT) : raw);
    }

    public int run(List<String> words) throws IOException {
        List<byte[]> command = words.stream().map(ArgumentBytes::of).toList();
        try (LazySession session = new LazySession(directory)) {
            return answer(session.execute(command, CREATING.contains(LazySession.nameOf(command))));
        }
    }

    public int runInput() throws IOException {
        boolean interactive = console.isTerminal(Console.Channel.IN);
        InputStream in = new BufferedInputStream(console.in());
        int code = 0;
        try (LazySession session = new LazySession(directory)) {
            for (long number = 1; ; number++) {
                if (interactive) {
                    console.err().print("millrace> ");
                }
                byte[] line = readLine(in, number);
                List<byte[]> command = line == null ? List.of() : split(line, number);
                if (line == null
                        || (command != null && !command.isEmpty() && LEAVING.contains(LazySession.nameOf(command)))) {
                    return interactive ? 0 : code;
                }
                code |= command == null ? 1 : command.isEmpty() ? 0 : runScripted(session, command);
            }
        }
    }

    // Looking creates nothing, but a later line of the script may still write.
    private int runScripted(LazySession session, List<byte[]> command) throws IOException {
        if (directory.isVacant() && !CommandSession.mayWrite(command)) {
            console.warn("Skipped %s: there is no store in %s until a command writes to it."
                    .formatted(LazySession.nameOf(command), directory.path()));
            return 1;
        }
        return answer(session.execute(command, CommandSession.mayWrite(command)));
    }

    private int answer(Reply reply) throws IOException {
        printer.print(reply);
        boolean refused = reply instanceof Reply.Failure
                || (reply instanceof Reply.Array results
                        && results.items().stream().anyMatch(Reply.Failure.class::isInstance));
        return refused ? 1 : 0;
    }

    private @Nullable List<byte[]> split(byte[] line, long number) {
        // In a file whose lines end so, every later command would become fields of the first.
        if (new String(line, ISO_8859_1).strip().contains("\r")) {
            console.warn(
                    "Skipped line %d: it has a carriage return inside. End lines with LF or CRLF, and write \"\\r\" in a value."
                            .formatted(number));
            return null;
        }
        try {
            return CommandSession.split(line);
        } catch (IllegalArgumentException e) {
            console.warn("Skipped line %d: %s".formatted(number, e.getMessage()));
            return null;
        }
    }

    private static byte @Nullable [] readLine(InputStream in, long number) throws IOException {
        ByteArrayOutputStream line = new ByteArrayOutputStream();
        int unit = in.read();
        for (; unit >= 0 && unit != '\n'; unit = in.read()) {
            line.write(unit);
            if (number == 1
                    && line.size() == BYTE_ORDER_MARK.length()
                    && line.toString(ISO_8859_1).equals(BYTE_ORDER_MARK)) {
                line.reset();
            }
            if (line.size() > MAX_LINE_BYTES) {
                throw new Failure("Line %d is longer than %s. Give one command on each line."
                        .formatted(number, Units.size(MAX_LINE_BYTES)));
            }
        }
        return unit < 0 && line.size() == 0 ? null : line.toByteArray();
    }
}
