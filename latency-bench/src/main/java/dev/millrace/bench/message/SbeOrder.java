package dev.millrace.bench.message;

import dev.millrace.bench.sbe.MessageHeaderDecoder;
import dev.millrace.bench.sbe.MessageHeaderEncoder;
import dev.millrace.bench.sbe.OrderDecoder;
import dev.millrace.bench.sbe.OrderEncoder;
import org.agrona.DirectBuffer;
import org.agrona.MutableDirectBuffer;

/** The order through the codecs that SBE generates from {@code orders.xml}, after SBE's usual header. */
public final class SbeOrder extends Order {
    private final MessageHeaderEncoder headerEncoder = new MessageHeaderEncoder();
    private final MessageHeaderDecoder headerDecoder = new MessageHeaderDecoder();
    private final OrderEncoder encoder = new OrderEncoder();
    private final OrderDecoder decoder = new OrderDecoder();

    public SbeOrder() {
        super(MessageHeaderEncoder.ENCODED_LENGTH + OrderEncoder.BLOCK_LENGTH);
    }

    @Override
    public void encode(MutableDirectBuffer to, int at, long stampNs, long number) {
        encoder.wrapAndApplyHeader(to, at, headerEncoder)
                .stamp(stampNs)
                .id(FIRST_ID + number)
                .time(time(number))
                .symbol(PACKED_TICKER)
                .price(price(number))
                .stop(STOP_PRICE)
                .quantity(quantity(number))
                .shown(SHOWN_QUANTITY)
                .account(account(number))
                .side((byte) side(number))
                .orderType((byte) LIMIT)
                .timeInForce((byte) GOOD_TILL_CANCELLED);
    }

    @Override
    public void decode(DirectBuffer from, int at, Sink sink) {
        decoder.wrapAndApplyHeader(from, at, headerDecoder);
        sink.onMessage(
                decoder.stamp(),
                decoder.id() - FIRST_ID,
                decoder.time()
                        + oneIf(decoder.symbol() == PACKED_TICKER)
                        + decoder.price()
                        + decoder.stop()
                        + decoder.quantity()
                        + decoder.shown()
                        + decoder.account()
                        + decoder.side()
                        + decoder.orderType()
                        + decoder.timeInForce());
    }
}
