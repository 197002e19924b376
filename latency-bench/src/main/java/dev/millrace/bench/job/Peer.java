package dev.millrace.bench.job;

import java.util.Locale;

/** A system under test. */
public enum Peer {
    FLOOR("millrace"),
    AERON("aeron"),
    AERON_ARCHIVE("aeron"),
    CHRONICLE("chronicle"),
    REDIS("redis"),
    MILLRACE("millrace"),
    MILLRACE_GROUP("millrace"),
    /** With the round's space reserved, in a JVM that has been warmed up. */
    MILLRACE_RESERVED("millrace"),
    MILLRACE_GROUP_RESERVED("millrace"),
    /** A consumer that waits as {@code consume} does, on a stream that wakes sleepers. */
    MILLRACE_WOKEN("millrace"),
    /** The same on a stream that does not. */
    MILLRACE_POLLING("millrace"),
    PIPE("millrace"),
    /** A plain group, whose entries also have one of 10,000 keys. */
    MILLRACE_KEYED("millrace"),
    /** The same, in order. */
    MILLRACE_ORDERED("millrace"),
    /** Three members, each in a JVM of its own. */
    MILLRACE_CLUSTER("millrace"),
    /** The same Aeron, set up by the same code, with a service that only answers. */
    AERON_CLUSTER("millrace");

    private final String classPath;

    Peer(String classPath) {
        this.classPath = classPath;
    }

    /** The name of the class path that the build writes for this peer's JVMs. */
    public String classPath() {
        return classPath;
    }

    public boolean isReserved() {
        return this == MILLRACE_RESERVED || this == MILLRACE_GROUP_RESERVED;
    }

    public boolean sleeps() {
        return this == MILLRACE_WOKEN || this == MILLRACE_POLLING;
    }

    public boolean usesGroup() {
        return this == MILLRACE_GROUP || this == MILLRACE_GROUP_RESERVED || sleeps() || hasKeys();
    }

    public boolean hasKeys() {
        return this == MILLRACE_KEYED || this == MILLRACE_ORDERED;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
