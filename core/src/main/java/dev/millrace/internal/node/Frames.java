package dev.millrace.internal.node;

import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.text.Checks;
import java.io.EOFException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.channels.CancelledKeyException;
import java.nio.channels.ClosedSelectorException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.agrona.CloseHelper;

/** Packets on a socket, each after its length, with a limit on every wait. For one thread at a time. */
public final class Frames implements AutoCloseable {
    private final SocketChannel channel;
    private final Selector selector;
    private final SelectionKey key;

    /** Takes over the channel, and closes it if this throws. */
    public Frames(SocketChannel channel) throws IOException {
        this.channel = channel;
        try {
            channel.configureBlocking(false);
            this.selector = Selector.open();
        } catch (IOException e) {
            channel.close();
            throw e;
        }
        this.key = channel.register(selector, 0);
    }

    public void send(PacketWriter packet, Duration timeout) throws IOException {
        ByteBuffer frame = ByteBuffer.allocate(Integer.BYTES + packet.length())
                .putInt(packet.length())
                .put(packet.buffer().byteArray(), 0, packet.length())
                .flip();
        long startNs = System.nanoTime();
        while (frame.hasRemaining()) {
            if (channel.write(frame) == 0) {
                await(SelectionKey.OP_WRITE, startNs, timeout);
            }
        }
    }

    public byte[] receive(int mostBytes, Duration timeout) throws IOException {
        long startNs = System.nanoTime();
        int length = read(Integer.BYTES, startNs, timeout).getInt(0);
        if (length < 0 || length > mostBytes) {
            throw new ProtocolException("it sent something other than a packet");
        }
        return read(length, startNs, timeout).array();
    }

    private ByteBuffer read(int length, long startNs, Duration timeout) throws IOException {
        ByteBuffer bytes = ByteBuffer.allocate(length);
        while (bytes.hasRemaining()) {
            int count = channel.read(bytes);
            if (count < 0) {
                throw new EOFException("it closed the connection");
            } else if (count == 0) {
                await(SelectionKey.OP_READ, startNs, timeout);
            }
        }
        return bytes;
    }

    private void await(int operation, long startNs, Duration timeout) throws IOException {
        long leftMillis = Checks.millis(
                "The time-out",
                timeout.minusNanos(Math.min(System.nanoTime() - startNs, TimeUnit.NANOSECONDS.convert(timeout))));
        if (leftMillis == 0 || Thread.currentThread().isInterrupted()) {
            throw new InterruptedIOException(
                    leftMillis == 0 ? "it did not answer in time" : "the caller was interrupted");
        }
        try {
            key.interestOps(operation);
            selector.select(ready -> {}, leftMillis);
        } catch (ClosedSelectorException | CancelledKeyException e) {
            throw new IOException("the connection was closed", e);
        }
    }

    @Override
    public void close() {
        CloseHelper.quietCloseAll(selector, channel);
    }
}
