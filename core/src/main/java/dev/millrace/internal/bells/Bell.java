package dev.millrace.internal.bells;

import dev.millrace.internal.offheap.kernel.LockFile;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedSelectorException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.List;
import java.util.function.Consumer;
import org.agrona.CloseHelper;

/** A Unix socket on which one thread sleeps. Whoever rings it connects once, and writes a byte each time. */
public final class Bell {
    private final int number;
    private final LockFile.Lock lock;
    private final Selector selector;
    private final ByteBuffer rings = ByteBuffer.allocateDirect(64);
    private final Consumer<SelectionKey> silencing = this::silence;

    /** Takes over {@code listener}. */
    Bell(int number, LockFile.Lock lock, ServerSocketChannel listener) throws IOException {
        this.number = number;
        this.lock = lock;
        selector = Selector.open();
        listener.configureBlocking(false).register(selector, SelectionKey.OP_ACCEPT);
    }

    public int number() {
        return number;
    }

    /** Waking it up ends an {@link #await}. */
    public Selector selector() {
        return selector;
    }

    LockFile.Lock lock() {
        return lock;
    }

    /** Forgets the rings so far. Waking leaves them unread, so that the sleeper gets to its entry sooner. */
    public synchronized void silence() throws IOException {
        while (selector.isOpen() && selector.selectNow(silencing) > 0) {
            Thread.onSpinWait();
        }
    }

    private void silence(SelectionKey key) {
        try {
            if (key.channel() instanceof ServerSocketChannel listener) {
                SocketChannel ringer = listener.accept();
                if (ringer != null) {
                    ringer.configureBlocking(false).register(selector, SelectionKey.OP_READ);
                }
            } else if (((SocketChannel) key.channel()).read(rings.clear()) < 0) {
                key.channel().close();
            }
        } catch (IOException e) {
            if (key.channel() instanceof ServerSocketChannel) {
                throw new UncheckedIOException(e);
            }
            CloseHelper.quietClose(key.channel());
        }
    }

    /** Returns at a ring, an interrupt, the store's close, or after this long. */
    public void await(long millis) throws IOException {
        try {
            selector.select(ready -> {}, millis);
        } catch (ClosedSelectorException withTheStore) {
            // The caller's next call on the store says so.
        }
    }

    /** As {@link #await} and then {@link #silence}, for a thread that asks to be rung in each round. False if it cannot. */
    public boolean tryDoze(long millis) {
        try {
            await(millis);
            silence();
            return true;
        } catch (IOException | UncheckedIOException itsThreadPolls) {
            return false;
        }
    }

    synchronized void close() {
        List<SelectionKey> keys = List.copyOf(selector.keys());
        CloseHelper.quietClose(selector);
        keys.forEach(key -> CloseHelper.quietClose(key.channel()));
    }
}
