package dev.millrace.internal.group.share;

import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.node.NodeFile;

/**
 * One share, as the cluster's log has it. Every entry below {@code next} is settled, or is in the ledger.
 *
 * @param token rises each time that the share gets a home
 * @param leaving whether its home must hand it over
 * @param version rises with each change that makes progress which was worked out before it wrong
 */
public record Share(int home, long token, boolean leaving, long version, long next, Ledger ledger) {
    public static Share homeless(long next, Ledger ledger) {
        return new Share(NodeFile.NOBODY, 0, false, 0, next, ledger);
    }

    public Share movedTo(int member, long newToken) {
        return new Share(member, newToken, false, version + 1, next, ledger);
    }

    public Share askedToLeave() {
        return new Share(home, token, true, version, next, ledger);
    }

    public Share changedTo(long newNext, Ledger newLedger) {
        return new Share(home, token, leaving, version + 1, newNext, newLedger);
    }

    /** The first ordinal that it needs, of those from {@code firstLive} on. */
    public long firstNeeded(long firstLive) {
        for (int index = ledger.indexFrom(firstLive); index < ledger.size(); index++) {
            if (ledger.stage(index) != Ledger.Stage.DROPPED) {
                return Math.min(next, ledger.ordinal(index));
            }
        }
        return next;
    }

    public boolean needs(long ordinal) {
        Ledger.Stage stage = ledger.stageOf(ordinal);
        return ordinal >= next || (stage != Ledger.Stage.GONE && stage != Ledger.Stage.DROPPED);
    }

    /** For a snapshot. */
    public void writeTo(PacketWriter packet) {
        ledger.writeTo(packet.put(home + 1).put(token).put(leaving).put(version).put(next));
    }

    public static Share read(PacketReader packet) {
        return new Share(
                (int) packet.number() - 1,
                packet.number(),
                packet.flag(),
                packet.number(),
                packet.number(),
                Ledger.read(packet));
    }
}
