package dev.millrace.internal.stage;

import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;

/**
 * Where a stage stood when its state was saved.
 *
 * @param next for each input of the plan, the first ordinal that it had not taken
 * @param outputsFrom for each output of the plan, an ordinal below which no later step has an entry
 * @param hasState false if the stage had no {@code StageState} then
 */
@SuppressWarnings("ArrayRecordComponent") // They are never changed or compared.
public record Snapshot(Bookmark bookmark, long step, long[] next, long[] outputsFrom, boolean hasState) {
    /**
     * What a reader of the journal must know to go on from the entry with this ordinal.
     *
     * @param journal its identity
     * @param lastRun the ordinal of the entry that an open run would follow
     */
    public record Bookmark(long journal, long ordinal, Plan plan, long lastRun, boolean usesTimers) {}

    PacketWriter writeTo(PacketWriter packet) {
        return bookmark.plan
                .writeTo(packet.put(bookmark.journal).put(bookmark.ordinal))
                .put(bookmark.lastRun)
                .put(bookmark.usesTimers)
                .put(step)
                .put(next)
                .put(outputsFrom)
                .put(hasState);
    }

    static Snapshot read(PacketReader from) {
        return new Snapshot(
                new Bookmark(from.number(), from.number(), Plan.read(from), from.number(), from.flag()),
                from.number(),
                from.numbers(),
                from.numbers(),
                from.flag());
    }
}
