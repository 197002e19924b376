package dev.millrace.internal.group.share;

import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.group.control.Gates;
import java.util.Arrays;
import java.util.function.IntPredicate;

/** The unsettled records of one share, or the changes between two such lists, in order of ordinal. Immutable. */
public final class Ledger {
    public enum Stage {
        /** It has yet to be delivered. */
        WAITING,
        PENDING,
        RELEASED,
        DEAD,
        /** Its letter has been sent, and its key waits. */
        HELD,
        /** The log has given it back, and its home must make a record of it. */
        REDRIVEN,
        /** The log has settled it, and its home must do the same. */
        DROPPED,
        /** Only among changes: it has been settled. */
        GONE;

        public boolean isOpen() {
            return this == PENDING || this == RELEASED || this == REDRIVEN;
        }
    }

    public static final Ledger EMPTY = new Ledger(new long[0]);

    private static final Stage[] STAGES = Stage.values();
    // The ordinal; deliveries << 32 | gate << 8 | stage; and when it is due, or 0.
    private static final int WORDS = 3;

    private final long[] words;

    private Ledger(long[] words) {
        this.words = words;
    }

    public int size() {
        return words.length / WORDS;
    }

    public long ordinal(int index) {
        return words[index * WORDS];
    }

    public Stage stage(int index) {
        return STAGES[(byte) words[index * WORDS + 1]];
    }

    public int gate(int index) {
        return (char) (words[index * WORDS + 1] >>> Byte.SIZE);
    }

    public long deliveries(int index) {
        return words[index * WORDS + 1] >>> Integer.SIZE;
    }

    public long dueMillis(int index) {
        return words[index * WORDS + 2];
    }

    /** The index of the first record at or above an ordinal, or the size. */
    public int indexFrom(long ordinal) {
        int lowest = 0;
        for (int end = size(); lowest < end; ) {
            int middle = (lowest + end) >>> 1;
            if (ordinal(middle) < ordinal) {
                lowest = middle + 1;
            } else {
                end = middle;
            }
        }
        return lowest;
    }

    /** {@link Stage#GONE} if it has no record. */
    public Stage stageOf(long ordinal) {
        return has(ordinal) ? stage(indexFrom(ordinal)) : Stage.GONE;
    }

    public boolean has(long ordinal) {
        int index = indexFrom(ordinal);
        return index < size() && ordinal(index) == ordinal;
    }

    public Ledger below(long ordinal) {
        int count = indexFrom(ordinal);
        return count == size() ? this : new Ledger(Arrays.copyOf(words, count * WORDS));
    }

    /** It asks about each index once, in order. */
    public Ledger only(IntPredicate wanted) {
        Builder kept = new Builder();
        for (int index = 0; index < size(); index++) {
            if (wanted.test(index)) {
                kept.copy(this, index);
            }
        }
        return kept.length == words.length ? this : kept.build();
    }

    /** A record that is {@link Stage#DROPPED} can only go. */
    public Ledger with(Ledger changes) {
        return merge(changes, false);
    }

    /** As {@link #with}, for what the log itself decides. */
    public Ledger overruledBy(Ledger changes) {
        return merge(changes, true);
    }

    private Ledger merge(Ledger changes, boolean overrules) {
        if (changes.size() == 0) {
            return this;
        }
        Builder merged = new Builder();
        int own = 0;
        for (int change = 0; change < changes.size(); change++) {
            for (; own < size() && ordinal(own) < changes.ordinal(change); own++) {
                merged.copy(this, own);
            }
            boolean known = own < size() && ordinal(own) == changes.ordinal(change);
            if (changes.stage(change) != Stage.GONE) {
                boolean stays = known && !overrules && stage(own) == Stage.DROPPED;
                merged.copy(stays ? this : changes, stays ? own : change);
            }
            own += known ? 1 : 0;
        }
        for (; own < size(); own++) {
            merged.copy(this, own);
        }
        return merged.build();
    }

    public Ledger changesTo(Ledger later) {
        Builder changes = new Builder();
        int own = 0;
        for (int other = 0; other <= later.size(); other++) {
            long ordinal = other < later.size() ? later.ordinal(other) : Long.MAX_VALUE;
            for (; own < size() && ordinal(own) < ordinal; own++) {
                changes.add(ordinal(own), Stage.GONE, Gates.NONE, 0, 0);
            }
            boolean known = own < size() && ordinal(own) == ordinal;
            if (other < later.size()
                    && !(known
                            && Arrays.equals(
                                    words,
                                    own * WORDS,
                                    (own + 1) * WORDS,
                                    later.words,
                                    other * WORDS,
                                    (other + 1) * WORDS))) {
                changes.copy(later, other);
            }
            own += known ? 1 : 0;
        }
        return changes.build();
    }

    public PacketWriter writeTo(PacketWriter packet) {
        packet.put(size());
        for (int index = 0; index < size(); index++) {
            packet.put(ordinal(index) - (index == 0 ? 0 : ordinal(index - 1))).put(stage(index));
            if (stage(index) != Stage.GONE) {
                packet.put(gate(index)).put(deliveries(index)).put(dueMillis(index));
            }
        }
        return packet;
    }

    public static Ledger read(PacketReader packet) {
        Builder read = new Builder();
        long ordinal = 0;
        for (int left = packet.count(); left > 0; left--) {
            long before = ordinal;
            ordinal += packet.number();
            PacketReader.require(ordinal > before);
            Stage stage = packet.oneOf(STAGES);
            if (stage == Stage.GONE) {
                read.add(ordinal, stage, Gates.NONE, 0, 0);
            } else {
                read.add(ordinal, stage, packet.below(Gates.COUNT), packet.number(), packet.number());
            }
        }
        return read.build();
    }

    /** Takes records in order. */
    public static final class Builder {
        private long[] words = EMPTY.words;
        private int length;

        @SuppressWarnings("EnumOrdinal")
        public Builder add(long ordinal, Stage stage, int gate, long deliveries, long dueMillis) {
            return add(
                    ordinal,
                    Math.min(deliveries, 1L << (Integer.SIZE - 1)) << Integer.SIZE
                            | (long) gate << Byte.SIZE
                            | stage.ordinal(),
                    dueMillis);
        }

        public Builder copy(Ledger from, int index) {
            return add(from.ordinal(index), from.words[index * WORDS + 1], from.dueMillis(index));
        }

        private Builder add(long ordinal, long facts, long dueMillis) {
            words = length == words.length ? Arrays.copyOf(words, 2 * length + 8 * WORDS) : words;
            words[length++] = ordinal;
            words[length++] = facts;
            words[length++] = dueMillis;
            return this;
        }

        public Ledger build() {
            return length == 0 ? EMPTY : new Ledger(Arrays.copyOf(words, length));
        }
    }
}
