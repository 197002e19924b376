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
        OptionalLong[] age = {OptionalLong.of(0)};
        if (info.lag() > 0 && !info.lastId().equals(StreamId.MAX)) {
            stream.range(
                    info.lastId().next(),
                    StreamId.MAX,
                    1,
                    entry -> age[0] = GroupSnapshot.ageOf(entry.id(), clock.time()));
        }
        return new ReaderSnapshot(info, age[0]);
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
}
