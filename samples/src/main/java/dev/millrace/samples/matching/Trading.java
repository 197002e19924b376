package dev.millrace.samples.matching;

import dev.millrace.Decimal;
import dev.millrace.Nanos;

/** The exchange's messages. Prices are in cents. */
interface Trading {
    long LAST_CLOSE = 6012_00;

    /** With a {@code goodTill} of 0, it rests until it is cancelled. */
    record Order(
            String id,
            boolean buys,
            @Decimal(2) long price,
            int quantity,
            @Nanos long goodTill) {
        Order less(int filled) {
            return new Order(id, buys, price, quantity - filled, goodTill);
        }
    }

    record Cancel(String order) {}

    record Expiry(String order) {}

    record Price(@Decimal(2) long price) {}

    record Reject(String order, String reason) {}

    record Fill(
            long trade,
            String order,
            String maker,
            @Decimal(2) long price,
            int quantity) {}
}
