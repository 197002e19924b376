package dev.millrace.cluster.internal.aeron;

import io.aeron.driver.MediaDriver;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.Field;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.agrona.nio.TransportPoller;
import org.jspecify.annotations.Nullable;

/**
 * Has the driver sleep until a datagram comes. Aeron only polls, and keeps its selectors private: one for the sockets that take data, and one
 * for those that send it and take flow control. A second selector on the first kind would keep their ports bound after Aeron had closed them.
 */
final class DriverBed implements Pace.Bed {
    private final MediaDriver.Context driver;
    private final List<SelectionKey> guests = new ArrayList<>();
    private @Nullable Selector receivers;
    private @Nullable Selector senders;

    DriverBed(MediaDriver.Context driver) {
        this.driver = driver;
    }

    @Override
    public void sleep(long mostMillis) {
        Selector selector = receivers();
        senders = senders != null ? senders : selectorOf("controlTransportPoller");
        try {
            for (SelectionKey key : senders.keys()) {
                if (key.isValid()) {
                    guests.add(key.channel().register(selector, SelectionKey.OP_READ));
                }
            }
            selector.select(ready -> {}, mostMillis);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } finally {
            // Aeron would take them for its own.
            guests.forEach(key -> key.interestOps(0));
            guests.clear();
        }
    }

    @Override
    public void wake(Thread sleeper) {
        receivers().wakeup();
    }

    private Selector receivers() {
        receivers = receivers != null ? receivers : selectorOf("dataTransportPoller");
        return receivers;
    }

    private Selector selectorOf(String poller) {
        return (Selector) read(TransportPoller.class, "selector", read(MediaDriver.Context.class, poller, driver));
    }

    private static Object read(Class<?> type, String name, Object owner) {
        try {
            Field field = type.getDeclaredField(name);
            field.setAccessible(true);
            return Objects.requireNonNull(field.get(owner));
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("This is not the release of Aeron that Millrace was built with. Use that one.", e);
        }
    }
}
