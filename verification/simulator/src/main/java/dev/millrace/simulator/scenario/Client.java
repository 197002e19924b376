package dev.millrace.simulator.scenario;

import dev.millrace.ConsumerGroup;
import dev.millrace.GroupConsumer;
import dev.millrace.MappedStream;
import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.RoleHeldException;
import dev.millrace.StoreOptions;
import dev.millrace.StreamId;
import dev.millrace.StreamProducer;
import dev.millrace.StreamStore;
import dev.millrace.StreamWriter;
import dev.millrace.simulator.machine.Actor;
import dev.millrace.simulator.machine.FileHooks;
import dev.millrace.simulator.machine.Machine;
import dev.millrace.simulator.model.Model;
import dev.millrace.simulator.model.Violation;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.agrona.CloseHelper;
import org.agrona.concurrent.Agent;
import org.jspecify.annotations.Nullable;

/** One actor's opening of the store, and the handles that it has taken so far. */
final class Client {
    static final String STREAM = "orders";
    static final String GROUP = "risk";

    private final Machine machine;
    private final Model model;
    private final Actor actor;
    private final Map<String, StreamProducer> producers = new HashMap<>();
    private final Map<MappedStream, StreamWriter> otherWriters = new HashMap<>();
    private @Nullable StreamStore store;
    private @Nullable Agent housekeeper;
    private @Nullable StreamWriter writer;
    private @Nullable GroupConsumer consumer;
    private @Nullable Follower follower;

    /** Actors whose names differ only after a {@code #} are the same consumer, restarted. */
    Client(Machine machine, Model model, String name) {
        this.machine = machine;
        this.model = model;
        this.actor = machine.scheduler().spawn(name);
    }

    Machine machine() {
        return machine;
    }

    Model model() {
        return model;
    }

    Actor actor() {
        return actor;
    }

    long now() {
        return model.timeline().now();
    }

    void runAlone(Op... ops) {
        machine.scheduler().runAlone(actor, () -> run(List.of(ops)));
    }

    /** In a race, an operation that needs a role or a lock may be told that another actor has it. */
    void run(List<Op> ops) {
        for (Op op : ops) {
            machine.journal().note(actor, op.description());
            try {
                op.action().accept(this);
            } catch (MillraceException e) {
                tolerate(e);
            }
        }
    }

    private void tolerate(Throwable failure) {
        if (FileHooks.isInjected(failure)) {
            machine.journal().note(actor, "is told that a flush failed");
            return;
        }
        if (!(failure instanceof RoleHeldException) || !machine.scheduler().isRacing()) {
            throw new Violation(actor.name() + " was told: " + failure, failure);
        }
        machine.journal().note(actor, "is kept waiting, and gives up");
    }

    /** For the calls that no paused process may hold up. */
    <T> T withoutWaiting(Supplier<T> call) {
        try {
            return call.get();
        } catch (RoleHeldException e) {
            throw new Violation(actor.name() + " was held up in a call that takes no lock", e);
        }
    }

    StreamStore store() {
        if (store == null) {
            store = StreamStore.open(
                    machine.directory(),
                    StoreOptions.defaults()
                            .withCallerHousekeeping(true)
                            .withClock(machine::wallMillis)
                            .withClockGuard(true)
                            .withLockTimeout(Duration.ofMillis(40))
                            .withErrorHandler(this::tolerate));
        }
        return store;
    }

    /** The stream, opened: opening may wait for a lock, where later calls may not. */
    MappedStream stream() {
        MappedStream stream = store().findStream(STREAM).orElseThrow(() -> new Violation("the stream is gone", null));
        stream.settings();
        return stream;
    }

    ConsumerGroup group() {
        return stream().group(GROUP);
    }

    Agent housekeeper() {
        if (housekeeper == null) {
            housekeeper = store().housekeeper();
        }
        return housekeeper;
    }

    StreamWriter writer() {
        if (writer == null) {
            writer = stream().writer();
        }
        return writer;
    }

    /** For a stream other than the main one. */
    StreamWriter writerOf(MappedStream stream) {
        return otherWriters.computeIfAbsent(stream, MappedStream::writer);
    }

    void closeWriter() {
        CloseHelper.close(writer);
        writer = null;
    }

    StreamProducer producer(String name) {
        return producers.computeIfAbsent(name, stream()::producer);
    }

    void closeProducer(String name) {
        CloseHelper.close(producers.remove(name));
    }

    Name consumerName() {
        return Name.of(actor.name().split("#", -1)[0]);
    }

    GroupConsumer consumer() {
        if (consumer == null) {
            model.attached().remove(consumerName());
            consumer = group().consumer(consumerName());
            model.attached().add(consumerName());
        }
        return consumer;
    }

    Follower follower() {
        if (follower == null) {
            follower = new Follower(stream().readerAfter(StreamId.MIN), model);
        }
        return follower;
    }

    /** The next operation opens the store again. */
    void close() {
        if (consumer != null) {
            model.attached().remove(consumerName());
        }
        StreamStore open = store;
        store = null;
        housekeeper = null;
        writer = null;
        consumer = null;
        follower = null;
        producers.clear();
        otherWriters.clear();
        CloseHelper.close(open);
    }
}
