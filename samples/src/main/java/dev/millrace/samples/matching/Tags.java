package dev.millrace.samples.matching;

import dev.millrace.Field;

/** The fields that orders and fills have. */
final class Tags {
    static final int PRICE_SCALE = 2;
    static final Field TYPE = Field.of("type");
    static final Field ORDER = Field.of("order");
    static final Field SIDE = Field.of("side");
    static final Field PRICE = Field.of("price");
    static final Field QUANTITY = Field.of("qty");

    private Tags() {}
}
