package dev.millrace.internal.durability;

import dev.millrace.DamagedStoreException;
import dev.millrace.internal.context.StoreContext;
import java.nio.file.Path;
import java.util.function.Consumer;

/** A stream's {@link Seal}, for those who only look. */
public final class SealCheck {
    private SealCheck() {}

    /** Returns whether the stream was closed cleanly, and shows each place that has changed since. */
    public static boolean verify(StoreContext store, Path stream, Consumer<DamagedStoreException> onChange) {
        return new Seal(store, stream).verify(onChange);
    }
}
