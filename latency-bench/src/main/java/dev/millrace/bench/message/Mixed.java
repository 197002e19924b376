package dev.millrace.bench.message;

import dev.millrace.EntryBuilder;
import dev.millrace.EntryView;
import dev.millrace.Field;
import dev.millrace.bench.job.Payload;
import java.util.Arrays;
import org.agrona.DirectBuffer;
import org.agrona.MutableDirectBuffer;

/**
 * Messages of ten types in no pattern, or all of the first. The types are of one size and run the same calls, so the two differ only in
 * what mixing costs. Each has three fields in common with the others, and five of its own.
 *
 * <pre>
 * 0 stamp | 8 id | 16 reference | 24 price | 32 time | 40 code | 48 quantity | 52 type
 * </pre>
 */
final class Mixed extends Message {
    static final int TYPES = 10;

    private static final String CODE = "XCME";
    private static final long PACKED_CODE = packed(CODE);
    private static final Field TYPE = Field.of("type");
    private static final Field STAMP = Field.of("stamp");
    private static final Field ID = Field.of("id");
    private static final Own[] OWN = Arrays.stream(
                    "new amend cancel accept reject fill bust expire quote trade".split(" ", TYPES))
            .map(type -> new Own(
                    Field.of(type + "Reference"),
                    Field.of(type + "Price"),
                    Field.of(type + "Quantity"),
                    Field.of(type + "Code"),
                    Field.of(type + "Time")))
            .toArray(Own[]::new);

    private record Own(Field reference, Field price, Field quantity, Field code, Field time) {}

    private final int types;

    Mixed(int types) {
        super(Payload.TEN_TYPES.bytes());
        this.types = types;
    }

    /** A number below {@code choices}, in a sequence that a branch predictor cannot learn. */
    static int choose(long number, int choices) {
        long hash = number * 0x9E3779B97F4A7C15L;
        hash = (hash ^ (hash >>> 32)) * 0x9E3779B97F4A7C15L;
        return (int) (((hash >>> 32) * choices) >>> 32);
    }

    @Override
    public long digest(long number) {
        return choose(number, types)
                + Order.FIRST_ID
                + Order.price(number)
                + Order.quantity(number)
                + 1
                + Order.time(number);
    }

    @Override
    public EntryBuilder put(EntryBuilder entry, long stampNs, long number) {
        int type = choose(number, types);
        Own own = OWN[type];
        return entry.put(TYPE, type)
                .put(STAMP, stampNs)
                .put(ID, Order.FIRST_ID + number)
                .put(own.reference, Order.FIRST_ID)
                .putDecimal(own.price, Order.price(number), Order.PRICE_SCALE)
                .put(own.quantity, Order.quantity(number))
                .put(own.code, CODE)
                .putTime(own.time, Order.time(number));
    }

    @Override
    public void get(EntryView entry, Sink sink) {
        int type = (int) entry.getLong(TYPE);
        Own own = OWN[type];
        sink.onMessage(
                entry.getLong(STAMP),
                entry.getLong(ID) - Order.FIRST_ID,
                type
                        + entry.getLong(own.reference)
                        + entry.getDecimal(own.price, Order.PRICE_SCALE)
                        + entry.getLong(own.quantity)
                        + oneIf(entry.textEquals(own.code, CODE))
                        + entry.getTime(own.time));
    }

    @Override
    public void encode(MutableDirectBuffer to, int at, long stampNs, long number) {
        to.putLong(at, stampNs);
        to.putLong(at + 8, Order.FIRST_ID + number);
        to.putLong(at + 16, Order.FIRST_ID);
        to.putLong(at + 24, Order.price(number));
        to.putLong(at + 32, Order.time(number));
        to.putLong(at + 40, PACKED_CODE);
        to.putInt(at + 48, Order.quantity(number));
        to.putInt(at + 52, choose(number, types));
    }

    @Override
    public void decode(DirectBuffer from, int at, Sink sink) {
        sink.onMessage(
                from.getLong(at),
                from.getLong(at + 8) - Order.FIRST_ID,
                from.getLong(at + 16)
                        + from.getLong(at + 24)
                        + from.getLong(at + 32)
                        + oneIf(from.getLong(at + 40) == PACKED_CODE)
                        + from.getInt(at + 48)
                        + from.getInt(at + 52));
    }
}
