package dev.millrace.internal.log.file;

import dev.millrace.internal.offheap.record.NodeCursor;

/** Where an entry came from, by its tags. It is reused, and allocates nothing. */
public final class Origin {
    /** A stage numbers an entry by its input's ordinal, shifted by this, plus its place among that input's outputs. */
    public static final int OUTPUT_BITS = 16;
    /** In place of a lane: the entry came through a cluster's log, which numbers its producers itself. */
    public static final long FROM_CLUSTER = 0;

    private static final int LANE = 0;
    private static final int NUMBER = 1;
    private static final int PRODUCER = 2;
    private static final int NUMBERING = 3;

    private final long[] words = new long[NUMBERING + 1];
    private int count;

    /** False if the loaded entry came through no lane. */
    public boolean read(NodeCursor entry) {
        count = EntryTags.readVarints(entry, EntryTags.ORIGIN, words);
        return count > NUMBER;
    }

    public long number() {
        return words[NUMBER];
    }

    /** The serial that stays the producer's when its lanes are replaced, or minus its number in a cluster. */
    public long producer() {
        return words[LANE] == FROM_CLUSTER ? -words[PRODUCER] : words[count > PRODUCER ? PRODUCER : LANE];
    }

    public long numbering() {
        return count > NUMBERING ? words[NUMBERING] : 0;
    }

    public boolean isStage() {
        return count > NUMBERING && words[NUMBERING] == 0;
    }
}
