package dev.millrace.gateway.internal.command;

import dev.millrace.ConsumerGroup;
import dev.millrace.MappedStream;
import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.StreamStore;
import dev.millrace.gateway.internal.resp.ReplyWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** One command from one client, with what its handler needs. */
public final class Call {
    private static final int RETRIES_AFTER_DELETION = 3;

    final Dispatcher dispatcher;
    final Client client;
    final Command command;
    final Args args;
    final StreamStore store;
    final ReplyWriter out;
    long startedAtNs;
    boolean suspended;

    // On a worker: what must be done to the dispatcher's state afterwards.
    private final @Nullable List<Runnable> effects;
    private boolean prepared;

    Call(Dispatcher dispatcher, Client client, Command command, Args args) {
        this(dispatcher, client, command, args, client.out(), null);
    }

    private Call(
            Dispatcher dispatcher,
            Client client,
            Command command,
            Args args,
            ReplyWriter out,
            @Nullable List<Runnable> effects) {
        this.dispatcher = dispatcher;
        this.client = client;
        this.command = command;
        this.args = args;
        this.store = dispatcher.store;
        this.out = out;
        this.effects = effects;
    }

    /** For EXEC, those of its transaction and those that are watched. */
    Set<Name> keys() {
        Transaction transaction = Transaction.isExec(command) ? client.transaction : null;
        return transaction != null
                ? transaction.keys(client)
                : command.keyIndexes(args).mapToObj(args::name).collect(Collectors.toSet());
    }

    /** Whether waiting here holds up no other client. */
    boolean mayWait() {
        return effects != null || dispatcher.waits == null;
    }

    /**
     * Unless it {@link #mayWait}, has the handler run again on a worker, and returns true. So the handler must not have changed anything yet,
     * and may use only the store and its own client. If it {@code owns} its keys, no other command that names them runs meanwhile.
     */
    boolean movesToWorker(boolean owns) {
        return !mayWait() && movesToWorker(keys(), owns);
    }

    boolean movesToWorker(Set<Name> keys, boolean owns) {
        if (mayWait()) {
            return false;
        }
        // A transaction gives a stalled stream only one time-out.
        keys.stream()
                .map(client.stalled::get)
                .filter(Objects::nonNull)
                .findAny()
                .ifPresent(earlier -> {
                    throw earlier;
                });
        Call moved = new Call(dispatcher, client, command, args, out.newPart(), new ArrayList<>());
        Objects.requireNonNull(dispatcher.waits).start(this, keys, owns, () -> {
            RuntimeException failure = moved.attempt(Objects.requireNonNull(command.handler()));
            return call -> {
                Objects.requireNonNull(moved.effects).forEach(Runnable::run);
                if (failure != null) {
                    throw noteIfStalled(keys, failure);
                }
                out.append(moved.out);
            };
        });
        return true;
    }

    private RuntimeException noteIfStalled(Set<Name> keys, RuntimeException failure) {
        if (client.running != null
                && failure instanceof MillraceException refusal
                && Set.of(
                                MillraceException.Reason.ROLE_HELD,
                                MillraceException.Reason.UNAVAILABLE,
                                MillraceException.Reason.OUTCOME_UNKNOWN)
                        .contains(refusal.reason())) {
            keys.forEach(key -> client.stalled.put(key, refusal));
        }
        return failure;
    }

    /** For a handler that needs the dispatcher's thread: has {@code work} done on a worker, once, and then the handler run again. */
    boolean preparesOnWorker(Runnable work) {
        if (prepared || mayWait()) {
            return false;
        }
        prepared = true;
        Objects.requireNonNull(dispatcher.waits).start(this, keys(), true, () -> {
            // The handler meets the same failure, and reports it.
            RuntimeException unused = failureOf(work);
            // A client that has gone must not be given entries, or be left waiting for them.
            return again -> {
                if (!client.closing || client.running != null) {
                    Objects.requireNonNull(command.handler()).accept(again);
                }
            };
        });
        return true;
    }

    void suspend() {
        suspended = true;
        client.waiting = true;
    }

    /** Runs a step. If it fails, nothing that it wrote is left. */
    @Nullable
    RuntimeException attempt(Consumer<Call> step) {
        int mark = out.size();
        for (int retries = 0; ; retries++) {
            RuntimeException failure = failureOf(() -> step.accept(this));
            if (failure == null) {
                return null;
            }
            out.rewind(mark);
            // Another process deleted the stream or group in mid-command. A fresh lookup gives Redis's answer.
            if (!(failure instanceof MillraceException refused && refused.reason() == MillraceException.Reason.DELETED)
                    || retries == RETRIES_AFTER_DELETION) {
                return failure;
            }
        }
    }

    private static @Nullable RuntimeException failureOf(Runnable work) {
        try {
            work.run();
            return null;
        } catch (RuntimeException failure) {
            return failure;
        }
    }

    /** It refuses a key that has a value. In a cluster that is asked only where waiting is allowed. */
    Optional<MappedStream> findStream(int keyIndex) {
        Optional<MappedStream> stream = store.findStream(args.name(keyIndex));
        if (stream.isEmpty()
                && (!dispatcher.clustered || effects != null)
                && store.values().get(args.name(keyIndex)).isPresent()) {
            throw Refusal.wrongType();
        }
        return stream;
    }

    MappedStream stream(int keyIndex) {
        return findStream(keyIndex).orElseThrow(Refusal::noSuchKey);
    }

    MappedStream findOrCreateStream(int keyIndex) {
        return findStream(keyIndex).orElseGet(() -> {
            changed(keyIndex);
            return store.stream(args.name(keyIndex), dispatcher.config.forNewStream());
        });
    }

    /** The group of a command that starts {@code key group}. */
    Optional<ConsumerGroup> findGroup() {
        return findStream(1).flatMap(stream -> stream.findGroup(args.name(2))).map(this::awaited);
    }

    /** As {@link #findGroup}, with the error for a missing key or group. */
    ConsumerGroup group() {
        return findGroup().orElseThrow(() -> noGroup(1, 2, ""));
    }

    Refusal noGroup(int keyIndex, int groupIndex, String suffix) {
        return new Refusal("NOGROUP No such key '%s' or consumer group '%s'%s"
                .formatted(args.quote(keyIndex), args.quote(groupIndex), suffix));
    }

    /** The group of a subcommand that goes on {@code key group}. */
    ConsumerGroup groupOf(MappedStream stream) {
        return stream.findGroup(args.name(3))
                .orElseThrow(() -> new Refusal("NOGROUP No such consumer group '%s' for key name '%s'"
                        .formatted(args.quote(3), args.quote(2))));
    }

    /** Keeps a group that this command may acknowledge in, for WAIT. */
    ConsumerGroup awaited(ConsumerGroup group) {
        if (dispatcher.clustered && command.writes()) {
            client.unreplicated.add(group);
        }
        return group;
    }

    /** Has the readers blocked on this key try again, once the command or its transaction has ended. */
    void signal(int keyIndex) {
        if (effects != null) {
            effects.add(() -> dispatcher.waiters.signal(args.name(keyIndex)));
        } else if (!dispatcher.waiters.isEmpty()) {
            dispatcher.waiters.signal(args.name(keyIndex));
        }
    }

    /** As {@link #signal}, and fails the transactions that watch the key. */
    void changed(int keyIndex) {
        if (effects != null || !dispatcher.waiters.isEmpty() || !dispatcher.watches.isEmpty()) {
            changed(args.name(keyIndex));
        }
    }

    void changed(Name key) {
        Runnable effect = () -> {
            dispatcher.waiters.signal(key);
            dispatcher.watches.touch(key);
        };
        if (effects != null) {
            effects.add(effect);
        } else {
            effect.run();
        }
    }

    boolean mayHaveWaiters() {
        return effects != null || !dispatcher.waiters.isEmpty();
    }

    long nowMillis() {
        return store.clock().time();
    }
}
