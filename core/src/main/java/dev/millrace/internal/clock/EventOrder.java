package dev.millrace.internal.clock;

import dev.millrace.StreamId;

/**
 * Chooses which of several inputs goes next, so that no effect comes before its cause.
 *
 * <p>The lowest ID is not enough. A merge can find the orders empty, an order and then its fill can arrive, and the merge can
 * then see the fill. So a choice stands only once every empty input has been looked at since the chosen entry was seen.
 *
 * <p>An entry that has its ID but is not published yet is not waited for. Nobody can have read it, so it has caused nothing.
 * It may come after unrelated entries with higher IDs.
 */
public final class EventOrder {
    public static final int NONE = -1;

    /** One input, and the ID that it has next. */
    public abstract static class Input {
        private boolean isKnown;
        private long millis;
        private long sequence;

        /** Calls {@link #found} if an entry is waiting, without taking it. */
        protected abstract void look();

        protected final void found(long idMillis, long idSequence) {
            isKnown = true;
            millis = idMillis;
            sequence = idSequence;
        }

        /** Call this when its entry is taken, or may be gone, or the input is moved. */
        public final void forget() {
            isKnown = false;
        }

        private boolean isBefore(Input other) {
            return StreamId.compare(millis, sequence, other.millis, other.sequence) < 0;
        }
    }

    private EventOrder() {}

    /** The index of the input that goes next, or {@link #NONE}. A tie goes to the earlier one. */
    public static int first(Input[] inputs) {
        // Round and round, until all the others have been passed since the latest find. Each is found at most once.
        for (int index = 0, left = inputs.length; left > 0; left--) {
            Input input = inputs[index];
            if (!input.isKnown) {
                input.look();
                left = input.isKnown ? inputs.length : left;
            }
            index = index + 1 == inputs.length ? 0 : index + 1;
        }
        int first = NONE;
        for (int index = 0; index < inputs.length; index++) {
            if (inputs[index].isKnown && (first == NONE || inputs[index].isBefore(inputs[first]))) {
                first = index;
            }
        }
        return first;
    }
}
