package dev.millrace.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.MillraceException;
import dev.millrace.StreamStore;
import dev.millrace.gateway.internal.access.Users;
import dev.millrace.gateway.internal.command.CommandTable;
import dev.millrace.gateway.internal.dispatch.Client;
import dev.millrace.gateway.internal.dispatch.Dispatcher;
import dev.millrace.gateway.internal.resp.InlineCommand;
import dev.millrace.gateway.internal.resp.ReplyParser;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

/**
 * Runs Redis commands straight on a store, with no server. It belongs to one thread, and remembers what a connection
 * would: an open MULTI, the protocol version and CONFIG SET's defaults.
 */
public final class CommandSession {
    private static final long POLL_NS = 500_000;

    private final Dispatcher dispatcher;
    private final Client client;

    private CommandSession(StreamStore store) {
        GatewayOptions options = GatewayOptions.defaults().withPort(0).withMaxReplyBytes(512 << 20);
        dispatcher = CommandTable.dispatcher(store, options, Users.of(options, CommandTable.COMMANDS), null);
        client = dispatcher.shared.connect("local:0", "local:0", () -> {});
        dispatcher.shared.admit(client, null);
        client.out().alwaysMarkVerbatim();
    }

    /** A session on {@code store}. It holds nothing that needs closing. */
    public static CommandSession on(StreamStore store) {
        return new CommandSession(store);
    }

    /** Whether {@code word}, in any case, names a command. */
    public static boolean isCommand(String word) {
        return CommandTable.COMMANDS.find(word) != null;
    }

    /** Whether the command may change the store, or is MULTI or EXEC. Any other can run on a read-only store. */
    public static boolean mayWrite(List<byte[]> command) {
        return CommandTable.COMMANDS.mayWrite(command);
    }

    /**
     * Splits a line into words as redis-cli does, with its quotes and escapes. A blank line has none.
     *
     * @throws IllegalArgumentException if a quote is left open, or a word goes on after its closing quote
     */
    public static List<byte[]> split(byte[] line) {
        return InlineCommand.split(line, 0, line.length);
    }

    /** As {@link #execute(List)}, with words in UTF-8. */
    public Reply execute(String... command) {
        return execute(Arrays.stream(command).map(word -> word.getBytes(UTF_8)).toList());
    }

    /**
     * Runs one command. A refusal is a {@link Reply.Failure}, and a blocking read blocks the caller.
     *
     * @throws MillraceException with {@code OUTCOME_UNKNOWN} if an append may yet happen, or {@code INTERRUPTED}
     */
    public Reply execute(List<byte[]> command) {
        if (command.isEmpty()) {
            throw new IllegalArgumentException("The command is empty. Give at least its name.");
        }
        dispatcher.dispatch(client, command);
        dispatcher.startPipeline(client);
        while (client.isWaiting()) {
            if (Thread.currentThread().isInterrupted()) {
                dispatcher.shared.waiters.remove(client);
                throw new MillraceException(MillraceException.Reason.INTERRUPTED, "The read was interrupted.");
            }
            LockSupport.parkNanos(POLL_NS);
            dispatcher.shared.waiters.poll();
        }
        client.throwIfUnanswered();
        try {
            return ReplyParser.read(new ByteArrayInputStream(client.out().take()));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
