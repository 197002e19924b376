package dev.millrace.internal.log.inspect;

import dev.millrace.DamagedStoreException;
import dev.millrace.StreamId;
import dev.millrace.internal.files.DamageLog;
import dev.millrace.internal.log.file.Segment;
import dev.millrace.internal.offheap.RadixTree;
import dev.millrace.internal.offheap.record.NodeCursor;
import dev.millrace.internal.offheap.record.RecordLayout;

/** Compares a segment's radix tree with the nodes that a scan of its records finds. */
final class IndexCheck {
    private final Segment segment;
    private boolean checking;
    private boolean wrong;
    private boolean lags;
    // Read before any record, since the index follows the commit.
    private long lastIndexed = RadixTree.NONE;
    private long lastMatched = RadixTree.NONE;

    IndexCheck(Segment segment, boolean checking) {
        this.segment = segment;
        this.checking = checking;
        try {
            lastIndexed = checking ? segment.findNode(Long.MAX_VALUE) : RadixTree.NONE;
        } catch (DamagedStoreException e) {
            wrong = true;
        }
    }

    void see(NodeCursor record) {
        if (!checking || wrong || !RecordLayout.isMaster(record.word())) {
            return;
        }
        long place = record.ordinal() - segment.firstOrdinal();
        long expected = place << Integer.SIZE | record.offset();
        if (expected > lastIndexed) {
            lags = true;
            return;
        }
        StreamId before = new StreamId(record.millis(), record.sequence()).previous();
        try {
            wrong = segment.findNode(place) != expected
                    || segment.findNode(record.millis(), record.sequence()) != expected
                    || segment.findNode(before.millis(), before.sequence()) != lastMatched;
        } catch (DamagedStoreException e) {
            wrong = true;
        }
        lastMatched = expected;
    }

    /** Once records are lost, there is nothing to compare with. */
    void giveUp() {
        checking = false;
    }

    void finish(boolean marked, int endOffset, DamageLog damage) {
        // A writer indexes every node before it marks the end, if there is room; it may have done both during the scan.
        damage.passes(segment.region().path(), () -> {
            boolean incomplete = checking
                    && lags
                    && marked
                    && segment.limitFor(1) >= endOffset + Long.BYTES
                    && segment.findNode(Long.MAX_VALUE) == lastIndexed;
            if (wrong || incomplete || (checking && lastMatched != lastIndexed)) {
                throw segment.indexDamage();
            }
        });
    }
}
