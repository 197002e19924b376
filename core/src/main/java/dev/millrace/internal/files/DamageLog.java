package dev.millrace.internal.files;

import dev.millrace.DamagedStoreException;
import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.internal.offheap.Disk;
import dev.millrace.internal.offheap.MappedRegion;
import java.nio.file.Path;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Takes note of damage, for callers that go on past it. */
@FunctionalInterface
public interface DamageLog {
    DamageLog IGNORED = (file, offset, problem, lastGoodId) -> {};

    void report(Path file, long offset, String problem, @Nullable StreamId lastGoodId);

    default void report(Path file, long offset, String problem) {
        report(file, offset, problem, null);
    }

    /** Runs a step that reads {@code file}; null if it met damage, which is then noted. */
    default <T> @Nullable T read(Path file, Supplier<@Nullable T> step) {
        try {
            return step.get();
        } catch (DamagedStoreException e) {
            report(e.file(), e.offset(), e.problem());
        } catch (MillraceException e) {
            switch (e.reason()) {
                case NEWER_FORMAT -> report(file, Long.BYTES, "its format is not that of its store");
                case IO -> report(file, 0, "it cannot be read (" + Name.of(String.valueOf(e.getCause())) + ")");
                case DELETED -> report(file, 0, "it is marked as deleted, but still has a name");
                default -> throw e;
            }
        }
        return null;
    }

    /** As {@link #read}, for a step with no result. Returns whether it met no damage. */
    default boolean passes(Path file, Runnable step) {
        return read(file, () -> {
                    step.run();
                    return true;
                })
                != null;
    }

    /** Maps a file that must be there with a sound header; null if it is not. */
    default @Nullable MappedRegion map(FileHeader kind, Disk disk, Path file, long... facts) {
        return read(file, () -> kind.mapExisting(disk, file, facts));
    }
}
