package dev.millrace.gateway.internal.dispatch;

import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Where the gateway reports what no client can be told. */
public final class Log {
    private Log() {}

    public static void warn(String message, @Nullable Throwable cause) {
        logger().warn(message, cause);
    }

    public static void info(String message) {
        logger().info(message);
    }

    // Looked up on use, because starting the logging system takes tens of milliseconds.
    private static Logger logger() {
        return LoggerFactory.getLogger("dev.millrace.gateway");
    }
}
