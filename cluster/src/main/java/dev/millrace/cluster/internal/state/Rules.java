package dev.millrace.cluster.internal.state;

import dev.millrace.Fields;
import dev.millrace.GroupSettings;
import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.ScheduledEntry;
import dev.millrace.Value;
import dev.millrace.cluster.internal.lanes.Run;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.node.RawFields;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The commands whose handling depends on the log's version, and their parts of a snapshot. A log changes its version by a
 * command, so every member applies each entry by the same rules, whichever release it runs.
 */
interface Rules {
    int version();

    /** What a new group starts with. */
    GroupSettings groupDefaults();

    /** A window on a lane's entries. */
    Run run();

    /** The size that counts towards the limits on entries. */
    default int sizeOf(RawFields fields) {
        return fields.bytes();
    }

    default boolean admits(StreamState stream, RawFields fields) {
        return fields.isWellFormed() && sizeOf(fields) <= stream.mostEntryBytes();
    }

    default RawFields admit(StreamState stream, Fields fields) {
        RawFields raw = RawFields.of(fields);
        if (sizeOf(raw) > stream.mostEntryBytes()) {
            throw new MillraceException(
                    MillraceException.Reason.TOO_LARGE,
                    "An entry of %d bytes is over the limit of %d for %s. Split the entry or raise maxEntryBytes, which a cluster holds to 4 MiB."
                            .formatted(sizeOf(raw), stream.mostEntryBytes(), stream.description()));
        }
        return raw;
    }

    long nextTicket(StreamState stream);

    void schedule(StreamState stream, ScheduledEntry entry);

    boolean cancel(StreamState stream, long ticket);

    /** Refuses what the log's version does not have. */
    default void requireCurrent() {}

    /** One step's changes to a stage's timers. Returns the latest step of that stage that the stream has had. */
    default long editTimers(StreamState input, PacketReader command) {
        requireCurrent();
        return 0;
    }

    void appendDue(PacketReader command);

    /** For the leader: the command that appends what is due, or null if nothing is. */
    default @Nullable PacketWriter proposeDue(long nowMillis) {
        return null;
    }

    Optional<Value> exchange(Name key, Optional<Value> expected, Optional<Value> next);

    default void saveStream(StreamState stream, PacketWriter snapshot) {}

    default void loadStream(StreamState stream, PacketReader snapshot) {}

    void save(PacketWriter snapshot);

    void load(PacketReader snapshot);
}
