package dev.millrace.internal.store;

import dev.millrace.ConsumerGroup;
import dev.millrace.MillraceException;
import dev.millrace.StoreOptions;
import dev.millrace.StreamStore;
import dev.millrace.Verification;
import dev.millrace.internal.store.handle.GroupHandle;
import dev.millrace.internal.upgrade.Upgrade;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.agrona.DirectBuffer;
import org.agrona.ErrorHandler;
import org.agrona.concurrent.AtomicBuffer;
import org.jspecify.annotations.Nullable;

/** The way into the engine. It touches no Agrona buffer itself, so that it can say which flag is missing. */
public final class Stores {
    private static final String INTERNAL_PACKAGE = "jdk.internal.misc";

    private Stores() {}

    public static StreamStore open(Path directory, StoreOptions options, boolean readOnly) {
        requirePlatform(directory);
        if (readOnly) {
            Upgrade.requireCurrent(directory.toAbsolutePath());
        } else {
            Upgrade.runIfSmall(directory.toAbsolutePath(), options);
        }
        return MappedStore.open(directory, options, readOnly);
    }

    /** Throws {@code OLDER_FORMAT} for a store that opening would upgrade. */
    public static void requireCurrent(Path directory) {
        requirePlatform(directory);
        Upgrade.requireCurrent(directory.toAbsolutePath());
    }

    /** Upgrades a store of any size, in place or into {@code to}. */
    public static Optional<List<Verification.Problem>> upgrade(
            Path directory, @Nullable Path to, Consumer<String> progress) {
        requirePlatform(directory);
        return Upgrade.run(directory.toAbsolutePath(), to == null ? null : to.toAbsolutePath(), progress);
    }

    private static void requirePlatform(Path directory) {
        if (!directory.getFileSystem().supportedFileAttributeViews().contains("unix")) {
            throw new MillraceException(
                    MillraceException.Reason.UNSUPPORTED_PLATFORM,
                    "Millrace needs the files and locks of a Unix system. Run it on Linux; on Windows, inside WSL 2 and on its own disk.");
        }
        try {
            AtomicBuffer.class.getMethod("getIntAcquire", int.class);
        } catch (NoSuchMethodException e) {
            throw new MillraceException(
                    MillraceException.Reason.UNSUPPORTED_PLATFORM,
                    "Millrace needs Agrona 2.1 or later, and the class path has an earlier one. Depend on org.agrona:agrona:2.6.0 directly.");
        }
        Module agrona = DirectBuffer.class.getModule();
        if (!Object.class.getModule().isExported(INTERNAL_PACKAGE, agrona)) {
            throw new MillraceException(
                    MillraceException.Reason.UNSUPPORTED_PLATFORM,
                    "Millrace needs access to off-heap memory. Start the JVM with --add-opens java.base/%s=%s"
                            .formatted(INTERNAL_PACKAGE, agrona.isNamed() ? agrona.getName() : "ALL-UNNAMED"));
        }
        if (ByteOrder.nativeOrder() != ByteOrder.LITTLE_ENDIAN) {
            throw new MillraceException(
                    MillraceException.Reason.UNSUPPORTED_PLATFORM,
                    "Millrace's files are little-endian, and this processor is not. Run it on x86-64 or AArch64.");
        }
    }

    /** Does all the housekeeping that is waiting, in a store that has no threads for it. */
    public static void catchUp(StreamStore store) {
        ((MappedStore) store).catchUp();
    }

    /** That of the group's store, or the default for a group that an application has wrapped. */
    public static ErrorHandler errorHandlerOf(ConsumerGroup group) {
        return group instanceof GroupHandle handle
                ? handle.errorHandler()
                : StoreOptions.defaults().errorHandler();
    }
}
