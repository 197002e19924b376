package dev.millrace.internal.append.lane;

import dev.millrace.internal.files.DamageLog;
import dev.millrace.internal.log.StreamLog;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** A lane's own file, for verifying and salvaging. */
public final class LaneAudit {
    private LaneAudit() {}

    public static Path fileOf(Path stream, long lane) {
        return Lane.directoryOf(stream, lane).resolve(Lane.FILE_NAME);
    }

    /** The highest number that the stream's writer has dealt with, as far as recovery would trust it; null if the lane is damaged. */
    public static @Nullable Long sequenced(StreamLog stream, long serial, boolean unrecovered, DamageLog damage) {
        return damage.read(fileOf(stream.directory(), serial), () -> {
            try (Lane lane = Lane.open(stream, serial, () -> "a lane")) {
                return unrecovered ? lane.durable() : lane.sequenced();
            }
        });
    }
}
