package dev.millrace.cli.internal.snapshot;

import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.ReaderInfo;
import dev.millrace.StreamId;
import java.util.OptionalLong;
import org.agrona.concurrent.EpochClock;

/**
 * A named reader or a stage at one moment.
 *
 * @param lagMillis the age of the oldest entry that it has not handled: 0 if there is none, and empty if its ID is not a time
 */
public record ReaderSnapshot(ReaderInfo info, OptionalLong lagMillis) {
    static ReaderSnapshot of(MappedStream stream, ReaderInfo info, EpochClock clock) {
        StreamId next = Probes.nextUnread(stream, info.lastId(), info.lag());
        return new ReaderSnapshot(info, Probes.ageOf(next, clock.time()));
    }

    public Name name() {
        return info.name();
    }

    public String kind() {
        return info.stage() ? "stage" : isArchive() ? "archive" : "reader";
    }

    public boolean isArchive() {
        return name().toString().startsWith(ReaderInfo.ARCHIVE_PREFIX);
    }

    public boolean isAlive() {
        return info.holder() != null && info.holder().alive();
    }

    /** Whether its process died with it open. */
    public boolean isDead() {
        return info.holder() != null && !info.holder().alive();
    }
}
