package dev.millrace.bench.peer;

import dev.millrace.ConsumerGroup;
import dev.millrace.Doorbell;
import dev.millrace.EntryBuilder;
import dev.millrace.EntryHandler;
import dev.millrace.GroupConsumer;
import dev.millrace.MappedStream;
import dev.millrace.Messages;
import dev.millrace.StreamId;
import dev.millrace.StreamProducer;
import dev.millrace.StreamReader;
import dev.millrace.StreamStats;
import dev.millrace.StreamStore;
import dev.millrace.StreamWriter;
import dev.millrace.bench.job.Job;
import dev.millrace.bench.job.Load;
import dev.millrace.bench.job.Outcome;
import dev.millrace.bench.job.Peer;
import dev.millrace.bench.message.NewOrder;
import dev.millrace.bench.message.Sink;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.agrona.CloseHelper;
import org.agrona.concurrent.IdleStrategy;

/** Millrace with its default options and settings, but for what its {@link Peer} says. */
final class MillraceTransport implements Transport {
    private static final int POLL_LIMIT = 256;
    private static final int MOST_BYTES_AROUND_A_VALUE = 24;
    private static final AtomicBoolean WARMED_UP = new AtomicBoolean();

    private final Deque<AutoCloseable> resources = new ArrayDeque<>();
    private final Job job;
    private final MappedStream stream;
    private final MillraceEntries entries;

    MillraceTransport(Job job) {
        this.job = job;
        StreamStore store = StreamStore.open(job.path());
        resources.push(store);
        stream = store.stream(MillraceEntries.STREAM);
        if (job.load().retain()) {
            stream.configure(settings -> settings.withRetainBytes(Load.RETAINED_BYTES));
        }
        entries = new MillraceEntries(job.load().payload());
        if (job.peer() == Peer.MILLRACE_INDEXED) {
            stream.configure(settings -> settings.withIndex(MillraceEntries.KEY));
        }
        if (job.peer() == Peer.MILLRACE_WOKEN) {
            stream.configure(settings -> settings.withWakeSleepers(true));
        }
        // At full speed, the discarded rounds do as much.
        if (job.peer().isReserved() && job.load().ratePerSecond() > 0 && !WARMED_UP.getAndSet(true)) {
            store.warmUp();
        }
    }

    @Override
    public Sender sender() {
        return job.kind() == Job.Kind.PRODUCE || job.peer() == Peer.MILLRACE_PRODUCER ? producer() : writer();
    }

    private Sender writer() {
        StreamWriter writer = stream.writer();
        resources.push(writer);
        reserveIfAsked();
        if (job.peer() == Peer.MILLRACE_RECORDS) {
            return (stampNs, number) -> {
                writer.append(NewOrder.of(stampNs, number));
                return true;
            };
        }
        boolean hasKeys = job.peer().hasKeys() || job.peer().hasUniqueKeys();
        long keys = job.peer().hasUniqueKeys() ? Long.MAX_VALUE : MillraceEntries.KEYS;
        return new Sender() {
            @Override
            public boolean trySend(long stampNs, long number) {
                EntryBuilder entry = writer.begin();
                if (hasKeys) {
                    entry.put(MillraceEntries.KEY, number % keys);
                }
                entries.encode(entry, stampNs, number).commit();
                return true;
            }

            @Override
            public Map<String, Double> extras() {
                StreamStats stats = stream.stats();
                return Map.of(Outcome.STORED_BYTES, (double) stats.diskBytes(), Outcome.STALLS, (double)
                        stats.hotThreadStalls());
            }
        };
    }

    // In the receiver too, where it returns once all is mapped.
    private void reserveIfAsked() {
        if (job.peer().isReserved()) {
            stream.reserve(job.load().total() * (job.load().payload().bytes() + MOST_BYTES_AROUND_A_VALUE));
        }
    }

    private Sender producer() {
        StreamProducer producer = stream.producer("producer-" + job.index());
        resources.push(producer);
        return new Sender() {
            @Override
            public boolean trySend(long stampNs, long number) {
                long result = entries.encode(producer.begin(), stampNs, number).tryCommit();
                if (result == EntryBuilder.FULL) {
                    throw new IllegalStateException(
                            job.directory() + " is full. Lower --scale, or choose another directory.");
                }
                return result > 0;
            }

            @Override
            public boolean isFlushed() {
                return producer.lastSequenced() == producer.lastAccepted();
            }
        };
    }

    @Override
    public Receiver receiver(Sink sink) {
        if (job.peer().usesGroup()) {
            return consumer(sink);
        }
        StreamReader reader = stream.readerAfter(StreamId.MIN);
        resources.push(reader);
        reserveIfAsked();
        EntryHandler handler = job.peer() == Peer.MILLRACE_RECORDS
                ? Messages.on(NewOrder.class, order -> order.passTo(sink))
                : entry -> entries.decode(entry, sink);
        if (job.peer() == Peer.MILLRACE_PRODUCER) {
            StreamWriter writer = stream.writer();
            resources.push(writer);
            return () -> writer.drain(POLL_LIMIT) + reader.poll(handler, POLL_LIMIT);
        }
        return () -> reader.poll(handler, POLL_LIMIT);
    }

    private Receiver consumer(Sink sink) {
        ConsumerGroup group =
                stream.findOrCreateGroup("group-" + (job.load().compete() ? 0 : job.index()), StreamId.MIN);
        if (job.peer() == Peer.MILLRACE_ORDERED) {
            group.configure(settings -> settings.withOrderBy(MillraceEntries.KEY));
        }
        GroupConsumer consumer = group.consumer("consumer-" + job.index());
        resources.push(consumer);
        reserveIfAsked();
        Doorbell bell = group.doorbell();
        resources.push(bell);
        EntryHandler handler = entry -> {
            entries.decode(entry, sink);
            if (!consumer.ack(entry)) {
                throw new IllegalStateException("Entry " + entry.id() + " was taken from its consumer.");
            }
        };
        return new Receiver() {
            @Override
            public int poll() {
                return consumer.poll(handler, POLL_LIMIT);
            }

            @Override
            public IdleStrategy waiting(IdleStrategy chosen) {
                return job.peer().sleeps() ? bell : chosen;
            }

            @Override
            public boolean isDrained() {
                return stream.lastOrdinal() == job.load().total()
                        && group.info().lag() == 0;
            }
        };
    }

    @Override
    public void close() {
        CloseHelper.closeAll(resources);
    }
}
