package dev.millrace.internal.catalogue;

/** A set of names: the store's streams, a stream's groups or producers, or a group's consumers. */
public record Scope(Kind kind, long parent) {
    public static final Scope STREAMS = new Scope(Kind.STREAM, 0);
    public static final Scope WATCHED = new Scope(Kind.WATCHED, 0);

    /** A kind is stored as its position here, so new ones go last. */
    public enum Kind {
        STREAM,
        GROUP,
        CONSUMER,
        PRODUCER,
        /** A lane that {@code MappedStream.append} borrows while another process is the writer. */
        RELAY,
        /** A stream with a setting that housekeepers enforce even if nobody uses it. Its name is its serial. */
        WATCHED
    }

    public static Scope groupsOf(long stream) {
        return new Scope(Kind.GROUP, stream);
    }

    public static Scope consumersOf(long group) {
        return new Scope(Kind.CONSUMER, group);
    }

    public static Scope producersOf(long stream) {
        return new Scope(Kind.PRODUCER, stream);
    }

    public static Scope relaysOf(long stream) {
        return new Scope(Kind.RELAY, stream);
    }
}
