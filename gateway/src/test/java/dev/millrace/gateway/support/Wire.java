package dev.millrace.gateway.support;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.millrace.gateway.CommandSession;
import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketException;
import java.time.Duration;
import java.util.List;

/** A bare connection to a server on loopback. A char stands for a byte. */
public final class Wire implements AutoCloseable {
    public static final Duration PATIENCE = Duration.ofSeconds(Long.getLong("patience", 60));

    private final Socket socket;
    private final InputStream in;

    public Wire(int port) throws IOException {
        socket = new Socket(InetAddress.getLoopbackAddress(), port);
        socket.setTcpNoDelay(true);
        socket.setSoTimeout((int) PATIENCE.toMillis());
        in = new BufferedInputStream(socket.getInputStream());
    }

    public static String encode(List<String> words) {
        return new Resp(
                        '*',
                        "",
                        words.stream()
                                .map(word -> new Resp('$', word, List.of()))
                                .toList())
                .encode();
    }

    public static List<String> split(String line) {
        return CommandSession.split(line.getBytes(ISO_8859_1)).stream()
                .map(word -> new String(word, ISO_8859_1))
                .toList();
    }

    public Wire write(String bytes) throws IOException {
        socket.getOutputStream().write(bytes.getBytes(ISO_8859_1));
        return this;
    }

    public Wire send(String line) throws IOException {
        return write(encode(split(line)));
    }

    public Resp read() throws IOException {
        return Resp.read(in);
    }

    /** The next reply, in its short form. */
    public String next() throws IOException {
        return read().toString();
    }

    public Resp call(List<String> words) throws IOException {
        return write(encode(words)).read();
    }

    /** Runs a command and gives its reply in the short form. */
    public String ask(String line) throws IOException {
        return send(line).next();
    }

    /** Runs commands that must succeed. */
    public void run(String... lines) throws IOException {
        for (String line : lines) {
            assertThat(ask(line)).as(line).doesNotStartWith("-");
        }
    }

    public void awaitInfo(String field, long value) {
        await().atMost(PATIENCE)
                .pollInterval(Duration.ofMillis(2))
                .untilAsserted(() -> assertThat(ask("INFO")).contains("\n" + field + ":" + value + "\r"));
    }

    public boolean hasReply() throws IOException {
        return in.available() > 0;
    }

    public void endOutput() throws IOException {
        socket.shutdownOutput();
    }

    /** All that the server sends before it closes or resets the connection. */
    public String readToEnd() throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try {
            in.transferTo(bytes);
        } catch (SocketException reset) {
            // A server that closes with requests unread resets.
        }
        return bytes.toString(ISO_8859_1);
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
