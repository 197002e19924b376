package dev.millrace.bench.message;

import dev.millrace.Decimal;
import dev.millrace.Nanos;

/** The {@link Order} as a record. */
public record NewOrder(
        long stamp,
        long id,
        int account,
        String symbol,
        byte side,
        byte type,
        byte tif,
        @Decimal(Order.PRICE_SCALE) long price,
        @Decimal(Order.PRICE_SCALE) long stop,
        int quantity,
        int shown,
        @Nanos long time) {

    public static NewOrder of(long stampNs, long number) {
        return new NewOrder(
                stampNs,
                Order.FIRST_ID + number,
                Order.account(number),
                Order.TICKER,
                (byte) Order.side(number),
                (byte) Order.LIMIT,
                (byte) Order.GOOD_TILL_CANCELLED,
                Order.price(number),
                Order.STOP_PRICE,
                Order.quantity(number),
                Order.SHOWN_QUANTITY,
                Order.time(number));
    }

    public void passTo(Sink sink) {
        long numbers = price + stop + time + account + side + type + tif + quantity + shown;
        sink.onMessage(stamp, id - Order.FIRST_ID, numbers + Message.oneIf(symbol.equals(Order.TICKER)));
    }
}
