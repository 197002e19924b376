package dev.millrace.torture;

/** The store broke a guarantee. */
final class Violation extends RuntimeException {
    private static final long serialVersionUID = 1;

    Violation(String message) {
        super(message);
    }
}
