package dev.millrace;

import org.jspecify.annotations.Nullable;

/**
 * Why the entries of a C producer cannot reach their stream.
 *
 * @param stream null if the inbox is too damaged to tell
 * @param description the cause and the remedy
 */
public record InboxProblem(@Nullable Name stream, String description) {}
