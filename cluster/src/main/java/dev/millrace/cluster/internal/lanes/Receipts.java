package dev.millrace.cluster.internal.lanes;

import dev.millrace.internal.append.lane.Lane;

/** Tells this machine's lane what has become of a run of its entries. In a replay the lane may know already, or have lost them. */
public final class Receipts {
    private final Lane lane;
    private final long known;
    private final long lastStored;
    private long ordinal;

    public Receipts(Lane lane, long firstNumber) {
        this.lane = lane;
        this.known = lane.sequenced();
        this.lastStored = lane.log().lastOrdinal();
        this.ordinal = lane.firstOrdinalAbove(Math.max(known, firstNumber - 1)) - 1;
    }

    public boolean needs(long number) {
        return number > known;
    }

    public void write(long number, long idMillis, long idSequence) {
        if (needs(number) && ordinal < lastStored) {
            lane.writeReceipt(++ordinal, number, Lane.APPENDED, idMillis, idSequence);
        }
    }

    /** Once the entries up to this one can be read. */
    public void publish(long number) {
        if (needs(number)) {
            lane.moveOn(ordinal, number);
        }
    }
}
