package dev.millrace.internal.text;

/** For methods that were added to a released interface. They have a body so that callers' own implementations still compile. */
public final class Additions {
    private Additions() {}

    public static UnsupportedOperationException notImplementedBy(Object implementation) {
        return new UnsupportedOperationException("%s was written before this method was added. Implement it there."
                .formatted(implementation.getClass().getName()));
    }
}
