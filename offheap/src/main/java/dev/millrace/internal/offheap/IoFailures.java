package dev.millrace.internal.offheap;

import java.io.IOException;
import java.nio.file.Path;

/** Turns a failed file operation into the exception that callers should see. */
@FunctionalInterface
public interface IoFailures {
    RuntimeException of(String operation, Path path, IOException cause);
}
