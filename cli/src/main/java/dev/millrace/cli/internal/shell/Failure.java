package dev.millrace.cli.internal.shell;

import dev.millrace.MillraceException;
import java.io.IOException;
import java.io.Serial;
import java.io.UncheckedIOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.NoSuchFileException;
import java.util.function.Function;
import picocli.CommandLine.TypeConversionException;

/** A command cannot go on. The message is for the user, and names a cause and a remedy. */
public final class Failure extends RuntimeException {
    @Serial
    private static final long serialVersionUID = 1;

    public Failure(String message) {
        super(message);
    }

    public Failure(String message, Throwable cause) {
        super(message, cause);
    }

    /** Any exception as a line for the user. */
    public static String describe(Throwable failure) {
        // A wrapper with no message of its own only repeats its cause.
        Throwable cause = failure.getCause();
        if (cause != null && cause.toString().equals(failure.getMessage())) {
            return describe(cause);
        }
        if (failure instanceof NoSuchFileException absent) {
            return "There is no file %s. Check the path.".formatted(absent.getFile());
        }
        if (failure instanceof AccessDeniedException denied) {
            return "Permission denied for %s. Run this as a user who has access.".formatted(denied.getFile());
        }
        boolean explained = failure instanceof Failure
                || failure instanceof MillraceException
                || failure instanceof IllegalArgumentException
                || failure instanceof UncheckedIOException
                || failure instanceof IOException;
        return explained && failure.getMessage() != null
                ? failure.getMessage()
                : "Unexpected %s. Set MILLRACE_DEBUG=1 for the stack trace.".formatted(failure);
    }

    /** Parses an argument, so that a mistake in it is reported with the usage. */
    public static <T> T converting(Function<String, T> parse, String text) {
        try {
            return parse.apply(text);
        } catch (IllegalArgumentException e) {
            throw new TypeConversionException(e.getMessage());
        }
    }
}
