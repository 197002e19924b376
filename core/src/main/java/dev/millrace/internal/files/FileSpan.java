package dev.millrace.internal.files;

import java.nio.file.Path;

/** The bytes of a file from {@code from} up to, but not including, {@code to}. */
public record FileSpan(Path file, int from, int to) {}
