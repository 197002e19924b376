package dev.millrace.internal.catalogue;

import dev.millrace.Name;
import dev.millrace.internal.codec.Checked;

/**
 * A set of names, such as a stream's groups. It goes when its parent does.
 *
 * @param parent the serial of a stream, group or lane; 0 for the store
 */
public record Scope(int kind, long parent) {
    static final int STREAM = 0;
    public static final int GROUP = 1;
    static final int CONSUMER = 2;
    public static final int PRODUCER = 3;
    /** A lane that {@code MappedStream.append} borrows while another process is the writer. */
    public static final int RELAY = 4;

    static final int RESTING = 7;
    public static final int TIMERS = 9;
    public static final int POSITION = 10;
    static final int SENDER = 11;
    private static final int KEPT_STREAM = 13;
    public static final int TENURE = 14;

    public static final Scope STREAMS = new Scope(STREAM, 0);
    /** The streams with a setting that housekeepers enforce even if nobody uses them. Each is named by its serial. */
    public static final Scope WATCHED = new Scope(5, 0);
    /** Deleted streams whose directories have yet to go. Each is named by its serial, and that takes its own name away. */
    public static final Scope DOOMED = new Scope(12, 0);

    /** The deleted streams that an archive still needs, each named by its serial. They keep their positions and their producers' names. */
    public static final Scope KEPT = new Scope(KEPT_STREAM, 0);

    /** The times for which streams had an archived name. In place of a parent it has a hash of the name, which is above any serial. */
    public static Scope tenuresOf(Name name) {
        byte[] bytes = name.toBytes();
        return new Scope(TENURE, 1L << 48 | Integer.toUnsignedLong(Checked.checksum(bytes, bytes.length)));
    }

    public static Scope groupsOf(long stream) {
        return new Scope(GROUP, stream);
    }

    public static Scope consumersOf(long group) {
        return new Scope(CONSUMER, group);
    }

    public static Scope producersOf(long stream) {
        return new Scope(PRODUCER, stream);
    }

    public static Scope relaysOf(long stream) {
        return new Scope(RELAY, stream);
    }

    /** The producers whose lanes have been removed for being idle. A name that also has a lane goes by that. The serial stays theirs. */
    public static Scope restingOf(long stream) {
        return new Scope(RESTING, stream);
    }

    /** One name, which is what a resting producer must remember. */
    public static Scope factsOf(long resting) {
        return new Scope(8, resting);
    }

    /** One name, which has no directory, once something has been scheduled on the stream. */
    public static Scope timersOf(long stream) {
        return new Scope(TIMERS, stream);
    }

    /** Named readers, and the stages that read the stream. */
    public static Scope positionsOf(long stream) {
        return new Scope(POSITION, stream);
    }

    /** In a cluster, the stream's producers and stages on every machine, by their numbers there. */
    public static Scope sendersOf(long stream) {
        return new Scope(SENDER, stream);
    }

    /** Whether its names are bound to serials, which can be parents in turn. */
    boolean namesSerials() {
        return kind == STREAM
                || kind == KEPT_STREAM
                || kind == GROUP
                || kind == PRODUCER
                || kind == RELAY
                || kind == RESTING
                || kind == TIMERS;
    }
}
