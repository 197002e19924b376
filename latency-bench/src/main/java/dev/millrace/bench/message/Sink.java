package dev.millrace.bench.message;

/** Takes the messages that a receiver has read. */
@FunctionalInterface
public interface Sink {
    /** {@code digest} is what {@link Message#digest} gives for an intact message. */
    void onMessage(long stampNs, long number, long digest);
}
