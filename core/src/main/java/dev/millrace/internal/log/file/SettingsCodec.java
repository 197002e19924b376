package dev.millrace.internal.log.file;

import dev.millrace.StreamSettings;
import java.time.Duration;

/** Stream settings as the words of a twin record. New settings go last, with zero meaning "off". */
public final class SettingsCodec {
    private SettingsCodec() {}

    public static long[] encode(StreamSettings settings) {
        return new long[] {
            settings.nodeMaxEntries(),
            settings.nodeMaxBytes(),
            settings.maxEntryBytes(),
            settings.maxSegmentBytes(),
            settings.laneCapacity(),
            settings.idempotenceWindow().toMillis(),
            settings.idempotenceKeys(),
            settings.retainEntries(),
            settings.retainBytes(),
            settings.retainAge().toMillis(),
            settings.keepUnacknowledged() ? 1 : 0,
            settings.noDelete() ? 1 : 0,
            settings.maxBacklog(),
            settings.reserveBytes(),
            settings.wakeSleepers() ? 1 : 0
        };
    }

    public static StreamSettings decode(long[] words) {
        return StreamSettings.defaults()
                .withNodeMaxEntries((int) words[0])
                .withNodeMaxBytes((int) words[1])
                .withMaxEntryBytes((int) words[2])
                .withMaxSegmentBytes((int) words[3])
                .withLaneCapacity((int) words[4])
                .withIdempotenceWindow(Duration.ofMillis(words[5]))
                .withIdempotenceKeys((int) words[6])
                .withRetainEntries(words[7])
                .withRetainBytes(words[8])
                .withRetainAge(Duration.ofMillis(words[9]))
                .withKeepUnacknowledged(words[10] != 0)
                .withNoDelete(words[11] != 0)
                .withMaxBacklog(words[12])
                .withReserveBytes(words[13])
                .withWakeSleepers(words[14] != 0);
    }
}
