package dev.millrace;

import java.time.Instant;

/**
 * An entry that waits to be appended.
 *
 * @param ticket what {@link MappedStream#cancel} takes
 */
public record ScheduledEntry(long ticket, Instant due, Fields fields) {}
