package dev.millrace.torture.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.gateway.Reply;
import dev.millrace.gateway.internal.resp.ReplyParser;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Locale;
import java.util.Queue;
import java.util.Set;
import java.util.function.Function;

/** A connection to one member's gateway. A command that gets no answer throws {@link UncheckedIOException}. */
final class Line implements Function<String, Reply>, AutoCloseable {
    private final SocketChannel socket;
    private final InputStream replies;
    private final Set<String> untried;
    private final Queue<String> sentAhead = new ArrayDeque<>();

    /** Each command that is carried out has its name removed from {@code untried}. */
    Line(Path socketFile, Set<String> untried) throws IOException {
        this.socket = SocketChannel.open(UnixDomainSocketAddress.of(socketFile));
        this.replies = new BufferedInputStream(Channels.newInputStream(socket));
        this.untried = untried;
    }

    /** Whether the reply says that nothing was changed, for want of a majority or of room. */
    static boolean isRefusal(Reply reply) {
        return reply instanceof Reply.Failure failure
                && failure.message().text().matches("(?s)(EXECABORT .*: )?(NOREPLICAS|OOM) .*");
    }

    /** Sends them in one write. The next calls of {@link #apply} only read their replies. */
    void pipeline(List<String> commands) throws IOException {
        socket.write(UTF_8.encode(String.join("\r\n", commands) + "\r\n"));
        sentAhead.addAll(commands);
    }

    @Override
    public Reply apply(String command) {
        try {
            if (sentAhead.poll() == null) {
                socket.write(UTF_8.encode(command + "\r\n"));
            }
            Reply reply = ReplyParser.read(replies);
            if (!(reply instanceof Reply.Failure) && !reply.equals(new Reply.Status("QUEUED"))) {
                String words = command.toLowerCase(Locale.ROOT).replace(' ', '|') + "|";
                untried.removeIf(name -> words.startsWith(name + "|"));
            }
            return reply;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
