package dev.millrace.simulator.model;

import dev.millrace.EntryBuilder;
import dev.millrace.Field;
import dev.millrace.Fields;
import java.math.BigDecimal;
import org.jspecify.annotations.Nullable;

/** Something that an actor has tried to append. Its number is in its fields, and decides all their bytes. */
public final class Message {
    static final String NUMBER = "n";

    private static final Field NUMBER_FIELD = Field.of(NUMBER);
    private static final Field SIZE = Field.of("size");
    private static final Field PRICE = Field.of("price");

    private final int number;
    private final String body;
    private final Fields fields;
    private final Fact accepted;
    private @Nullable Placement placement;
    private boolean withdrawn;
    private boolean redriven;

    Message(int number, int bodyBytes, Timeline timeline) {
        this.number = number;
        this.accepted = timeline.newFact();
        char[] body = new char[bodyBytes];
        for (int i = 0; i < body.length; i++) {
            body[i] = (char) ('a' + (number * 7 + i) % 23);
        }
        this.body = new String(body);
        String amount = isPriced() ? BigDecimal.valueOf(amount(), 2).toPlainString() : Long.toString(amount());
        fields = Fields.of(
                NUMBER, Integer.toString(number), bodyName(), this.body, isPriced() ? "price" : "size", amount);
    }

    private String bodyName() {
        return number % 5 == 0 ? "other" : "body";
    }

    private boolean isPriced() {
        return number % 4 == 3;
    }

    /** It outgrows its width every few messages, and then starts small again. */
    private long amount() {
        return (number % 2 == 0 ? 3L : -3L) << (number % 12 * 3);
    }

    /** Puts its fields, mostly with their types, so that a writer's entries have several shapes. */
    public EntryBuilder putTo(EntryBuilder entry) {
        if (number % 7 == 6) {
            return entry.putAll(fields);
        }
        entry.put(NUMBER_FIELD, number).put(Field.of(bodyName()), body);
        return isPriced() ? entry.putDecimal(PRICE, amount(), 2) : entry.put(SIZE, amount());
    }

    public Fields fields() {
        return fields;
    }

    /** That a lane has taken it. */
    public Fact accepted() {
        return accepted;
    }

    /** It was aborted or refused, so it must never appear. */
    public void withdraw() {
        Violation.require(placement == null, "%s was refused, and yet it is in the stream", this);
        withdrawn = true;
    }

    public boolean isWithdrawn() {
        return withdrawn;
    }

    /** From now on it may be appended afresh, and delivered after it was trimmed. */
    void markRedriven() {
        redriven = true;
    }

    boolean isRedriven() {
        return redriven;
    }

    /** Where it was last seen in the stream; null if it never was. */
    public @Nullable Placement placement() {
        return placement;
    }

    void place(Placement where) {
        placement = where;
    }

    @Override
    public String toString() {
        return "message " + number;
    }
}
