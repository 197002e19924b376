package dev.millrace.bench.message;

import dev.millrace.EntryBuilder;
import dev.millrace.EntryView;
import dev.millrace.Field;
import dev.millrace.bench.job.Payload;
import java.util.Arrays;
import org.agrona.DirectBuffer;
import org.agrona.MutableDirectBuffer;

/**
 * A two-sided quote. Unlike the order it has doubles, symbols of several lengths, and sizes that range from one byte to four.
 *
 * <pre>
 * 0 stamp | 8 sequence | 16 symbol | 24 bid | 32 ask | 40 time | 48 bid size | 52 ask size
 * </pre>
 */
final class Quote extends Message {
    private static final String[] TICKERS = {"F", "GE", "IBM", "AAPL", "BRK.B", "EURUSD", "BTC-USD", "VOD.XLON"};
    private static final long[] PACKED_TICKERS =
            Arrays.stream(TICKERS).mapToLong(Message::packed).toArray();
    private static final double SPREAD = 0.25;
    private static final Field STAMP = Field.of("stamp");
    private static final Field SEQUENCE = Field.of("sequence");
    private static final Field SYMBOL = Field.of("symbol");
    private static final Field BID = Field.of("bid");
    private static final Field BID_SIZE = Field.of("bidSize");
    private static final Field ASK = Field.of("ask");
    private static final Field ASK_SIZE = Field.of("askSize");
    private static final Field TIME = Field.of("time");

    Quote() {
        super(Payload.QUOTE.bytes());
    }

    private static int ticker(long number) {
        return Mixed.choose(number, TICKERS.length);
    }

    private static double bid(long number) {
        return (double) (18_750 + (number & 511)) / 100;
    }

    private static int size(long number) {
        return 1 << Mixed.choose(number, 26);
    }

    private static long bits(double bid, double ask) {
        return Double.doubleToRawLongBits(bid) + Double.doubleToRawLongBits(ask);
    }

    @Override
    public long digest(long number) {
        return 1 + bits(bid(number), bid(number) + SPREAD) + size(number) + size(~number) + Order.time(number);
    }

    @Override
    public EntryBuilder put(EntryBuilder entry, long stampNs, long number) {
        return entry.put(STAMP, stampNs)
                .put(SEQUENCE, number)
                .put(SYMBOL, TICKERS[ticker(number)])
                .putDouble(BID, bid(number))
                .put(BID_SIZE, size(number))
                .putDouble(ASK, bid(number) + SPREAD)
                .put(ASK_SIZE, size(~number))
                .putTime(TIME, Order.time(number));
    }

    @Override
    public void get(EntryView entry, Sink sink) {
        long number = entry.getLong(SEQUENCE);
        sink.onMessage(
                entry.getLong(STAMP),
                number,
                oneIf(entry.textEquals(SYMBOL, TICKERS[ticker(number)]))
                        + bits(entry.getDouble(BID), entry.getDouble(ASK))
                        + entry.getLong(BID_SIZE)
                        + entry.getLong(ASK_SIZE)
                        + entry.getTime(TIME));
    }

    @Override
    public void encode(MutableDirectBuffer to, int at, long stampNs, long number) {
        to.putLong(at, stampNs);
        to.putLong(at + 8, number);
        to.putLong(at + 16, PACKED_TICKERS[ticker(number)]);
        to.putDouble(at + 24, bid(number));
        to.putDouble(at + 32, bid(number) + SPREAD);
        to.putLong(at + 40, Order.time(number));
        to.putInt(at + 48, size(number));
        to.putInt(at + 52, size(~number));
    }

    @Override
    public void decode(DirectBuffer from, int at, Sink sink) {
        long number = from.getLong(at + 8);
        sink.onMessage(
                from.getLong(at),
                number,
                oneIf(from.getLong(at + 16) == PACKED_TICKERS[ticker(number)])
                        + bits(from.getDouble(at + 24), from.getDouble(at + 32))
                        + from.getLong(at + 40)
                        + from.getInt(at + 48)
                        + from.getInt(at + 52));
    }
}
