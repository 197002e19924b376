package dev.millrace.cluster.internal.state;

import dev.millrace.GroupSettings;
import dev.millrace.Name;
import dev.millrace.ScheduledEntry;
import dev.millrace.Value;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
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
