package dev.millrace.torture;

/** The store broke a guarantee. */
public final class Violation extends RuntimeException {
    private static final long serialVersionUID = 1;

    public Violation(String message) {
        super(message);
    }
}
