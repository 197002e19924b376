package dev.millrace.cli.internal.shell;

import dev.millrace.cli.internal.text.SafeText;
import java.util.concurrent.TimeUnit;
import org.agrona.ErrorHandler;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs the failures of a command that keeps running. What fails in one round does so again in the next, so a repeat waits a minute. Thread-safe. */
public final class ErrorLog implements ErrorHandler {
    private static final long REPEAT_AFTER_NS = TimeUnit.MINUTES.toNanos(1);

    private String last = "";
    private long lastAtNs;

    public static Logger logger() {
        return LoggerFactory.getLogger("dev.millrace");
    }

    @Override
    public synchronized void onError(Throwable error) {
        String message = Failure.describe(error);
        if (!message.equals(last) || System.nanoTime() - lastAtNs > REPEAT_AFTER_NS) {
            last = message;
            lastAtNs = System.nanoTime();
            logger().error(SafeText.line(message));
        }
    }
}
