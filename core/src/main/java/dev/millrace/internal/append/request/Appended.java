package dev.millrace.internal.append.request;

import dev.millrace.StreamId;

/** An append's ID. With {@code repeat}, it is that of an earlier entry with the same idempotency key. */
public record Appended(StreamId id, boolean repeat) {}
