package dev.millrace.internal.log;

import dev.millrace.Holdback;
import dev.millrace.Name;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What a stream's log, lanes and groups ask of the stream as a whole, which is above them. */
public interface Upkeep {
    /** For a log that is only being looked at. */
    Upkeep NONE = new NamesOnly() {
        @Override
        public Optional<Name> producerName(long producer) {
            return Optional.empty();
        }
    };

    /** Asks the housekeeper to enforce the settings and look for files that can go. Safe on a hot path. */
    void requestTidying();

    /** Gives back now, on the caller's thread, what space can be given back. For a disk that is full. */
    void makeRoom();

    /** The name for an entry's {@link Origin#producer}, if it has one. */
    Optional<Name> producerName(long producer);

    /** What is held back from removal, if that is past its bound. */
    default @Nullable Holdback pastBound() {
        return null;
    }

    /** For entries that no open stream looks after. */
    interface NamesOnly extends Upkeep {
        @Override
        default void requestTidying() {}

        @Override
        default void makeRoom() {}
    }
}
