package dev.millrace.internal.durability;

import dev.millrace.internal.context.StoreContext;
import java.nio.file.Path;

/** A stream's {@link Seal}, for those who only look. */
public final class SealCheck {
    private SealCheck() {}

    /** Returns whether the stream was closed cleanly, and throws if its files have changed since. */
    public static boolean verify(StoreContext store, Path stream) {
        return new Seal(store, stream).verify();
    }
}
