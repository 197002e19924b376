package dev.millrace.simulator.model;

import dev.millrace.Fields;
import org.jspecify.annotations.Nullable;

/** Something that an actor has tried to append. Its number is in its fields, and decides all their bytes. */
public final class Message {
    static final String NUMBER = "n";

    private final int number;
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
        // Some have names that differ from their node's, and so are laid out differently.
        fields = Fields.of(NUMBER, Integer.toString(number), number % 5 == 0 ? "other" : "body", new String(body));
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
