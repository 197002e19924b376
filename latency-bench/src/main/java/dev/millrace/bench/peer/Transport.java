package dev.millrace.bench.peer;

import dev.millrace.bench.job.Job;
import dev.millrace.bench.message.Sink;
import java.io.IOException;
import java.util.Map;
import org.agrona.concurrent.IdleStrategy;

/** One peer, opened for one round by one worker. */
public interface Transport extends AutoCloseable {
    static Transport open(Job job) throws IOException {
        return switch (job.peer()) {
            case FLOOR -> new FloorTransport(job);
            case AERON, AERON_CLAIM, AERON_SBE, AERON_ARCHIVE -> new AeronTransport(job);
            case CHRONICLE, CHRONICLE_METHODS, CHRONICLE_METHODS_BARE -> new ChronicleTransport(job);
            case MILLRACE_CLUSTER, AERON_CLUSTER ->
                throw new IllegalArgumentException("A cluster has tasks of its own.");
            case REDIS -> new RedisTransport(job);
            case PIPE -> new PipeTransport(job);
            case MILLRACE,
                    MILLRACE_RECORDS,
                    MILLRACE_PRODUCER,
                    MILLRACE_KEYED,
                    MILLRACE_ORDERED,
                    MILLRACE_UNINDEXED,
                    MILLRACE_INDEXED,
                    MILLRACE_GROUP,
                    MILLRACE_RESERVED,
                    MILLRACE_GROUP_RESERVED,
                    MILLRACE_WOKEN,
                    MILLRACE_POLLING -> new MillraceTransport(job);
        };
    }

    Sender sender();

    Receiver receiver(Sink sink);

    @Override
    void close();

    interface Sender {
        /** Sends one message; false if there is no room yet. */
        boolean trySend(long stampNs, long number);

        /** Lets the peer use the pause after a paced message. */
        default void rest() {}

        /** Whether all that was sent has reached the log. */
        default boolean isFlushed() {
            return true;
        }

        /** Figures that only this peer has, taken after the timing. */
        default Map<String, Double> extras() {
            return Map.of();
        }
    }

    interface Receiver {
        /** Passes what has arrived to the sink, and returns how many. */
        int poll();

        /** The way to wait between polls, for a peer that has one of its own. */
        default IdleStrategy waiting(IdleStrategy chosen) {
            return chosen;
        }

        /** For receivers that compete: whether all of the round's messages have gone to somebody. */
        default boolean isDrained() {
            return false;
        }
    }
}
