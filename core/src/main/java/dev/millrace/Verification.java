package dev.millrace;

import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What {@link StreamStore#verify} checked, or {@link StreamStore#salvage} copied, and what was wrong.
 *
 * @param lanes producers' lanes, and those that relay appends
 * @param entries live entries of streams
 * @param pending records of pending lists
 */
public record Verification(List<Problem> problems, long streams, long groups, long lanes, long entries, long pending) {
    /** Keeps a copy of the problems. */
    public Verification {
        problems = List.copyOf(problems);
    }

    /** Whether nothing was wrong. */
    public boolean isSound() {
        return problems.isEmpty();
    }

    /**
     * One damaged place, or one thing that salvage could not carry over.
     *
     * @param stream null for the files of the store itself
     * @param lastGoodId the stream's last sound entry before this place; null if there is none, or the file holds no entries
     */
    public record Problem(
            Path file,
            long offset,
            String description,
            @Nullable Name stream,
            @Nullable StreamId lastGoodId) {
        /** One line that is safe to print. */
        @Override
        public String toString() {
            return "%s at offset %d: %s%s%s"
                    .formatted(
                            Name.of(file.toString()),
                            offset,
                            description,
                            stream == null ? "" : "; stream '" + stream + "'",
                            lastGoodId == null ? "" : "; last good ID " + lastGoodId);
        }
    }
}
