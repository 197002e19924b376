package dev.millrace.bench.message;

import dev.millrace.EntryBuilder;
import dev.millrace.EntryView;
import dev.millrace.Field;
import dev.millrace.bench.job.Payload;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.agrona.DirectBuffer;
import org.agrona.MutableDirectBuffer;

/**
 * An execution report of up to 40 fields. Four are optional, in all sixteen combinations, and two are long texts of varying length.
 *
 * <pre>
 * 0 stamp | 8 sequence | 16 five IDs | 56 eight prices | 120 three times | 144 four codes | 176 twelve counts (4 each)
 * 224 four optional numbers, 0 if absent | 256 two texts, each after its length (4)
 * </pre>
 */
final class ExecutionReport extends Message {
    private static final Field STAMP = Field.of("stamp");
    private static final Field SEQUENCE = Field.of("sequence");
    private static final Field[] IDS = fields("orderId execId clientOrderId matchId parentId");
    private static final Field[] PRICES = fields("price stopPrice lastPrice averagePrice bid ask commission fee");
    private static final Field[] TIMES = fields("transactTime sendingTime receivedTime");
    private static final Field[] CODES = fields("symbol venue currency trader");
    private static final Field[] COUNTS = fields(
            "account side orderType timeInForce execType status quantity lastQuantity filled leaves shown capacity");
    private static final Field[] OPTIONAL = fields("originalOrderId rejectReason contraBroker minimumQuantity");
    private static final Field[] TEXTS = fields("clientReference text");

    private static final String[] CODE_VALUES = {"ESZ6", "XCME", "USD", "jsmith"};
    private static final long[] PACKED_CODES =
            Arrays.stream(CODE_VALUES).mapToLong(Message::packed).toArray();
    private static final String PROSE =
            "Partly filled at the limit while the book was being swept; the remainder rests at its price and keeps its place in line.";
    // From 20 to 110 characters.
    private static final String[] TEXT_VALUES =
            IntStream.range(0, 16).mapToObj(i -> PROSE.substring(0, 20 + 6 * i)).toArray(String[]::new);
    private static final int TEXTS_OFFSET = 256;

    ExecutionReport() {
        super(Payload.REPORT.bytes());
    }

    private static Field[] fields(String names) {
        return Arrays.stream(names.split(" ", -1)).map(Field::of).toArray(Field[]::new);
    }

    /** 0 if it is absent. */
    private static long optional(long number, int index) {
        return ((Mixed.choose(number, 16) >>> index) & 1) * (number + 1);
    }

    private static String text(long number, int index) {
        return TEXT_VALUES[Mixed.choose(~number - index, TEXT_VALUES.length)];
    }

    /** A text's length and both its ends, as a blob is read. */
    private static int digestOfText(DirectBuffer from, int at, int length) {
        return length + from.getByte(at) + from.getByte(at + length - 1);
    }

    @Override
    public long digest(long number) {
        long digest = IDS.length * (Order.FIRST_ID + number)
                + PRICES.length * Order.price(number)
                + TIMES.length * Order.time(number)
                + CODES.length
                + COUNTS.length * (long) Order.quantity(number);
        for (int i = 0; i < OPTIONAL.length; i++) {
            digest += optional(number, i);
        }
        for (int i = 0; i < TEXTS.length; i++) {
            String text = text(number, i);
            digest += text.length() + text.charAt(0) + text.charAt(text.length() - 1);
        }
        return digest;
    }

    @Override
    public EntryBuilder put(EntryBuilder entry, long stampNs, long number) {
        entry.put(STAMP, stampNs).put(SEQUENCE, number);
        for (Field id : IDS) {
            entry.put(id, Order.FIRST_ID + number);
        }
        for (int i = 0; i < OPTIONAL.length; i++) {
            if (optional(number, i) != 0) {
                entry.put(OPTIONAL[i], optional(number, i));
            }
        }
        for (int i = 0; i < CODES.length; i++) {
            entry.put(CODES[i], CODE_VALUES[i]);
        }
        for (int i = 0; i < TEXTS.length; i++) {
            entry.put(TEXTS[i], text(number, i));
        }
        for (Field price : PRICES) {
            entry.putDecimal(price, Order.price(number), Order.PRICE_SCALE);
        }
        for (Field count : COUNTS) {
            entry.put(count, Order.quantity(number));
        }
        for (Field time : TIMES) {
            entry.putTime(time, Order.time(number));
        }
        return entry;
    }

    @Override
    public void get(EntryView entry, Sink sink) {
        long digest = 0;
        for (Field id : IDS) {
            digest += entry.getLong(id);
        }
        for (Field optional : OPTIONAL) {
            digest += entry.getLong(optional, 0);
        }
        for (int i = 0; i < CODES.length; i++) {
            digest += oneIf(entry.textEquals(CODES[i], CODE_VALUES[i]));
        }
        for (Field text : TEXTS) {
            DirectBuffer value = entry.value(text);
            digest += digestOfText(value, 0, value.capacity());
        }
        for (Field price : PRICES) {
            digest += entry.getDecimal(price, Order.PRICE_SCALE);
        }
        for (Field count : COUNTS) {
            digest += entry.getLong(count);
        }
        for (Field time : TIMES) {
            digest += entry.getTime(time);
        }
        sink.onMessage(entry.getLong(STAMP), entry.getLong(SEQUENCE), digest);
    }

    @Override
    public int length(long number) {
        return TEXTS_OFFSET
                + 2 * Integer.BYTES
                + text(number, 0).length()
                + text(number, 1).length();
    }

    @Override
    public void encode(MutableDirectBuffer to, int at, long stampNs, long number) {
        to.putLong(at, stampNs);
        to.putLong(at + 8, number);
        for (int i = 0; i < 5; i++) {
            to.putLong(at + 16 + 8 * i, Order.FIRST_ID + number);
        }
        for (int i = 0; i < 8; i++) {
            to.putLong(at + 56 + 8 * i, Order.price(number));
        }
        for (int i = 0; i < 3; i++) {
            to.putLong(at + 120 + 8 * i, Order.time(number));
        }
        for (int i = 0; i < 4; i++) {
            to.putLong(at + 144 + 8 * i, PACKED_CODES[i]);
        }
        for (int i = 0; i < 12; i++) {
            to.putInt(at + 176 + 4 * i, Order.quantity(number));
        }
        for (int i = 0; i < 4; i++) {
            to.putLong(at + 224 + 8 * i, optional(number, i));
        }
        int second = at + TEXTS_OFFSET + to.putStringAscii(at + TEXTS_OFFSET, text(number, 0));
        to.putStringAscii(second, text(number, 1));
    }

    @Override
    public void decode(DirectBuffer from, int at, Sink sink) {
        long digest = 0;
        for (int i = 0; i < 5 + 8 + 3; i++) {
            digest += from.getLong(at + 16 + 8 * i);
        }
        for (int i = 0; i < 4; i++) {
            digest += oneIf(from.getLong(at + 144 + 8 * i) == PACKED_CODES[i]) + from.getLong(at + 224 + 8 * i);
        }
        for (int i = 0; i < 12; i++) {
            digest += from.getInt(at + 176 + 4 * i);
        }
        for (int i = 0, text = at + TEXTS_OFFSET; i < 2; i++) {
            int length = from.getInt(text);
            digest += digestOfText(from, text + Integer.BYTES, length);
            text += Integer.BYTES + length;
        }
        sink.onMessage(from.getLong(at), from.getLong(at + 8), digest);
    }
}
