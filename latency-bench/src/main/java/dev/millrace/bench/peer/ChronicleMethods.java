package dev.millrace.bench.peer;

import dev.millrace.bench.message.Order;
import dev.millrace.bench.message.Sink;
import java.lang.reflect.Proxy;
import net.openhft.chronicle.bytes.MethodId;
import net.openhft.chronicle.bytes.MethodReader;
import net.openhft.chronicle.queue.ExcerptAppender;
import net.openhft.chronicle.queue.ExcerptTailer;
import net.openhft.chronicle.wire.SelfDescribingMarshallable;
import net.openhft.chronicle.wire.ShortTextLongConverter;
import net.openhft.chronicle.wire.VanillaMethodReader;
import net.openhft.chronicle.wire.converter.NanoTime;
import net.openhft.chronicle.wire.converter.ShortText;

/**
 * The order through Chronicle's method writer and reader, with the usual steps for speed: generated proxies, a number for the method,
 * one reused object on each side, and the symbol in a {@code long}. The types are public for the sake of the generated code.
 */
public final class ChronicleMethods {
    private static final long TICKER = ShortTextLongConverter.INSTANCE.parse(Order.TICKER);

    private ChronicleMethods() {}

    /** What the writer implements and the reader calls. */
    public interface Orders {
        @MethodId('n')
        void named(NamedOrder order);

        @MethodId('b')
        void bare(BareOrder order);
    }

    /** Written with its fields' names, so that it can change between releases, as a Millrace record can. */
    public static class NamedOrder extends SelfDescribingMarshallable {
        long stamp;
        long id;
        int account;

        @ShortText
        long symbol;

        byte side;
        byte type;
        byte tif;
        long price;
        long stop;
        int quantity;
        int shown;

        @NanoTime
        long time;

        /** For the reader. */
        public NamedOrder() {}

        void fill(long stampNs, long number) {
            stamp = stampNs;
            id = Order.FIRST_ID + number;
            account = Order.account(number);
            symbol = TICKER;
            side = (byte) Order.side(number);
            type = Order.LIMIT;
            tif = Order.GOOD_TILL_CANCELLED;
            price = Order.price(number);
            stop = Order.STOP_PRICE;
            quantity = Order.quantity(number);
            shown = Order.SHOWN_QUANTITY;
            time = Order.time(number);
        }

        void passTo(Sink sink) {
            long digest =
                    price + stop + time + account + (symbol == TICKER ? 1 : 0) + side + type + tif + quantity + shown;
            sink.onMessage(stamp, id - Order.FIRST_ID, digest);
        }
    }

    /** Written as its values alone, as a {@code BytesInBinaryMarshallable} is. Both sides must have the same fields. */
    public static final class BareOrder extends NamedOrder {
        /** For the reader. */
        public BareOrder() {}

        @Override
        public boolean usesSelfDescribingMessage() {
            return false;
        }
    }

    static Transport.Sender sender(ExcerptAppender appender, boolean withNames) {
        Orders orders = appender.methodWriter(Orders.class);
        requireGenerated(!Proxy.isProxyClass(orders.getClass()));
        NamedOrder named = new NamedOrder();
        BareOrder bare = new BareOrder();
        return (stampNs, number) -> {
            if (withNames) {
                named.fill(stampNs, number);
                orders.named(named);
            } else {
                bare.fill(stampNs, number);
                orders.bare(bare);
            }
            return true;
        };
    }

    static MethodReader reader(ExcerptTailer tailer, Sink sink) {
        MethodReader reader = tailer.methodReader(new Handler(sink));
        requireGenerated(!(reader instanceof VanillaMethodReader));
        return reader;
    }

    private static void requireGenerated(boolean generated) {
        if (!generated) {
            throw new IllegalStateException(
                    "Chronicle fell back to reflection, which is slower than it should be. Run on a JDK, not a JRE.");
        }
    }

    /** Passes each order on. */
    public record Handler(Sink sink) implements Orders {
        @Override
        public void named(NamedOrder order) {
            order.passTo(sink);
        }

        @Override
        public void bare(BareOrder order) {
            order.passTo(sink);
        }
    }
}
