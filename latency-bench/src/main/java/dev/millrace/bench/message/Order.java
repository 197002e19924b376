package dev.millrace.bench.message;

import dev.millrace.EntryBuilder;
import dev.millrace.EntryView;
import dev.millrace.Field;
import org.agrona.DirectBuffer;
import org.agrona.MutableDirectBuffer;

/**
 * An order of twelve fields: a stamp, seven numbers, a symbol, two prices and a time.
 *
 * <pre>
 * 0 stamp | 8 id | 16 price | 24 stop | 32 time | 40 symbol | 48 account | 52 quantity | 56 shown | 60 side | 61 type | 62 time in force
 * </pre>
 */
public sealed class Order extends Message permits SbeOrder {
    public static final long FIRST_ID = 9_000_000_000L;
    public static final String TICKER = "ESZ6";
    public static final int LIMIT = 2;
    public static final int GOOD_TILL_CANCELLED = 1;
    public static final int PRICE_SCALE = 4;
    public static final long STOP_PRICE = 60_100_000;
    public static final int SHOWN_QUANTITY = 10;

    static final long PACKED_TICKER = packed(TICKER);

    private static final Field STAMP = Field.of("stamp");
    private static final Field ID = Field.of("id");
    private static final Field ACCOUNT = Field.of("account");
    private static final Field SYMBOL = Field.of("symbol");
    private static final Field SIDE = Field.of("side");
    private static final Field TYPE = Field.of("type");
    private static final Field TIME_IN_FORCE = Field.of("tif");
    private static final Field PRICE = Field.of("price");
    private static final Field STOP = Field.of("stop");
    private static final Field QUANTITY = Field.of("quantity");
    private static final Field SHOWN = Field.of("shown");
    private static final Field TIME = Field.of("time");

    Order(int bytes) {
        super(bytes);
    }

    public static int account(long number) {
        return (int) number & 1023;
    }

    public static int side(long number) {
        return (int) number & 1;
    }

    public static long price(long number) {
        return 60_122_500 + (number & 255);
    }

    public static int quantity(long number) {
        return 100 + ((int) number & 63);
    }

    public static long time(long number) {
        return 1_772_461_800_000_000_001L + number;
    }

    @Override
    public long digest(long number) {
        long constants = 1 + LIMIT + GOOD_TILL_CANCELLED + STOP_PRICE + SHOWN_QUANTITY;
        return constants + account(number) + side(number) + price(number) + quantity(number) + time(number);
    }

    @Override
    public EntryBuilder put(EntryBuilder entry, long stampNs, long number) {
        return entry.put(STAMP, stampNs)
                .put(ID, FIRST_ID + number)
                .put(ACCOUNT, account(number))
                .put(SYMBOL, TICKER)
                .put(SIDE, side(number))
                .put(TYPE, LIMIT)
                .put(TIME_IN_FORCE, GOOD_TILL_CANCELLED)
                .putDecimal(PRICE, price(number), PRICE_SCALE)
                .putDecimal(STOP, STOP_PRICE, PRICE_SCALE)
                .put(QUANTITY, quantity(number))
                .put(SHOWN, SHOWN_QUANTITY)
                .putTime(TIME, time(number));
    }

    @Override
    public void get(EntryView entry, Sink sink) {
        sink.onMessage(
                entry.getLong(STAMP),
                entry.getLong(ID) - FIRST_ID,
                entry.getLong(ACCOUNT)
                        + oneIf(entry.textEquals(SYMBOL, TICKER))
                        + entry.getLong(SIDE)
                        + entry.getLong(TYPE)
                        + entry.getLong(TIME_IN_FORCE)
                        + entry.getDecimal(PRICE, PRICE_SCALE)
                        + entry.getDecimal(STOP, PRICE_SCALE)
                        + entry.getLong(QUANTITY)
                        + entry.getLong(SHOWN)
                        + entry.getTime(TIME));
    }

    @Override
    public void encode(MutableDirectBuffer to, int at, long stampNs, long number) {
        to.putLong(at, stampNs);
        to.putLong(at + 8, FIRST_ID + number);
        to.putLong(at + 16, price(number));
        to.putLong(at + 24, STOP_PRICE);
        to.putLong(at + 32, time(number));
        to.putLong(at + 40, PACKED_TICKER);
        to.putInt(at + 48, account(number));
        to.putInt(at + 52, quantity(number));
        to.putInt(at + 56, SHOWN_QUANTITY);
        to.putByte(at + 60, (byte) side(number));
        to.putByte(at + 61, (byte) LIMIT);
        to.putByte(at + 62, (byte) GOOD_TILL_CANCELLED);
    }

    @Override
    public void decode(DirectBuffer from, int at, Sink sink) {
        sink.onMessage(
                from.getLong(at),
                from.getLong(at + 8) - FIRST_ID,
                from.getLong(at + 16)
                        + from.getLong(at + 24)
                        + from.getLong(at + 32)
                        + oneIf(from.getLong(at + 40) == PACKED_TICKER)
                        + from.getInt(at + 48)
                        + from.getInt(at + 52)
                        + from.getInt(at + 56)
                        + from.getByte(at + 60)
                        + from.getByte(at + 61)
                        + from.getByte(at + 62));
    }
}
