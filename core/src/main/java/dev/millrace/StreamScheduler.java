package dev.millrace;

import java.time.Instant;

/** Schedules entries without allocating. For one thread at a time; any thread may close it. */
public interface StreamScheduler extends AutoCloseable {

    /** The latest due time: the end of the year 4000. */
    Instant LATEST = Instant.parse("4000-12-31T23:59:59.999Z");

    /**
     * Starts an entry that is to be appended at this time, in milliseconds since 1970. Its commit returns the ticket.
     *
     * @throws IllegalArgumentException if the time is after {@link #LATEST}
     */
    EntryBuilder begin(long dueMillis);

    /** What it has scheduled stays scheduled. */
    @Override
    void close();
}
