package dev.millrace.simulator.model;

import dev.millrace.StreamId;

/**
 * A message in the stream. One that a power loss cut may be placed again, under a new ID, by a lane or a retry.
 *
 * @param stored that it was appended under this ID
 */
public record Placement(Message message, StreamId id, Fact stored, Fact deleted) {
    @Override
    public String toString() {
        return message + " (" + id + ")";
    }
}
