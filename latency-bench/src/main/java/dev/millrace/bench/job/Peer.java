package dev.millrace.bench.job;

import java.util.Locale;

/** A system under test. */
public enum Peer {
    FLOOR,
    /** Offers a message that is already encoded. */
    AERON,
    /** Encodes it in space that it has claimed. */
    AERON_CLAIM,
    /** The same for orders, with SBE's codecs. */
    AERON_SBE,
    AERON_ARCHIVE,
    CHRONICLE,
    /** Orders through a method writer and reader, with their fields' names. */
    CHRONICLE_METHODS,
    /** The same without the names. */
    CHRONICLE_METHODS_BARE,
    REDIS,
    MILLRACE,
    /** Orders as records. */
    MILLRACE_RECORDS,
    MILLRACE_GROUP,
    /** Through a producer's lane. The receiver is the stream's writer, and drains the lane before it reads. */
    MILLRACE_PRODUCER,
    /** With the round's space reserved, in a JVM that has been warmed up. */
    MILLRACE_RESERVED,
    MILLRACE_GROUP_RESERVED,
    /** A consumer that waits as {@code consume} does, on a stream that wakes sleepers. */
    MILLRACE_WOKEN,
    /** The same on a stream that does not. */
    MILLRACE_POLLING,
    PIPE,
    /** A plain group, whose entries also have one of 10,000 keys. */
    MILLRACE_KEYED,
    /** The same, in order. */
    MILLRACE_ORDERED,
    /** A plain reader, whose entries also have a key of their own. */
    MILLRACE_UNINDEXED,
    /** The same, with an index of that key. */
    MILLRACE_INDEXED,
    /** Three members, each in a JVM of its own. */
    MILLRACE_CLUSTER,
    /** The same Aeron, set up by the same code, with a service that only answers. */
    AERON_CLUSTER;

    public boolean isReserved() {
        return this == MILLRACE_RESERVED || this == MILLRACE_GROUP_RESERVED;
    }

    public boolean sleeps() {
        return this == MILLRACE_WOKEN || this == MILLRACE_POLLING;
    }

    public boolean usesGroup() {
        return this == MILLRACE_GROUP || this == MILLRACE_GROUP_RESERVED || sleeps() || hasKeys();
    }

    public boolean hasUniqueKeys() {
        return this == MILLRACE_UNINDEXED || this == MILLRACE_INDEXED;
    }

    public boolean hasKeys() {
        return this == MILLRACE_KEYED || this == MILLRACE_ORDERED;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
