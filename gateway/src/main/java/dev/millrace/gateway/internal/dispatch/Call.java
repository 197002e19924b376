package dev.millrace.gateway.internal.dispatch;

import dev.millrace.ConsumerGroup;
import dev.millrace.MappedStream;
import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.StoreTransaction;
import dev.millrace.StreamId;
import dev.millrace.StreamStore;
import dev.millrace.gateway.internal.request.Args;
import dev.millrace.gateway.internal.request.Command;
import dev.millrace.gateway.internal.request.Refusal;
import dev.millrace.gateway.internal.request.Request;
import dev.millrace.gateway.internal.resp.ReplyWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One command from one client, with what its handler needs. */
public final class Call {
    /**
     * What must happen before a command can go on.
     *
     * @param owns whether no other command that names the keys may run meanwhile
     * @param delayNs if positive, the work is quick, and is done after this time on the dispatcher's thread; otherwise on a worker
     * @param work it returns the rest of the command, for the dispatcher's thread
     */
    record Detour(Set<Name> keys, boolean owns, long delayNs, Supplier<Runnable> work) {}

    public final Shared shared;
    public final Client client;
    public final Request request;
    public final Command command;
    public final Args args;
    public final StreamStore store;
    public final ReplyWriter out;
    public final long startedAtNs = System.nanoTime();

    /** Set by a handler that has not finished, for whoever ran it. */
    @Nullable
    Detour detour;

    private final Map<String, Consumer<Call>> handlers;
    // On a worker: what must be done to the shared state afterwards.
    private final @Nullable List<Runnable> effects;
    private boolean prepared;
    private boolean isCurrent;
    // Set while the handler is only to say what it would do.
    private @Nullable Transaction planning;
    private boolean planned;

    Call(Shared shared, Client client, Request request, Map<String, Consumer<Call>> handlers) {
        this(shared, client, request, handlers, null);
    }

    private Call(
            Shared shared,
            Client client,
            Request request,
            Map<String, Consumer<Call>> handlers,
            @Nullable List<Runnable> effects) {
        this.shared = shared;
        this.client = client;
        this.request = request;
        this.command = request.command();
        this.args = request.args();
        this.store = shared.store;
        this.out = effects == null ? client.out() : client.out().newPart();
        this.handlers = handlers;
        this.effects = effects;
    }

    void handle() {
        Transaction running = client.running;
        StoreTransaction steps = running == null ? null : running.steps;
        StreamId appended = running == null ? null : running.appended().orElse(null);
        if (appended != null) {
            out.id(appended);
            changed(1);
        } else if (running == null || steps == null) {
            runHandler();
        } else if (!steps.waits(running.next - 1) || !movesToWorker(true)) {
            steps.apply(running.next - 1, this::runHandler);
        }
    }

    /** This is its first command. Other clients' appends to the same keys can share its commit. */
    void startPipeline(Transaction pipeline, Runnable record) {
        Set<Name> keys = keys();
        client.pipeline = null;
        goOnAfter(keys, () -> {
            record.run();
            return () -> {
                client.running = pipeline;
                pipeline.next = 1;
                pipeline.replyMark = out.size();
                handle();
            };
        });
    }

    private void goOnAfter(Set<Name> sharedKeys, Supplier<Runnable> work) {
        if (mayWait()) {
            work.get().run();
        } else {
            detour = new Detour(sharedKeys, false, 0, work);
        }
    }

    /** Returns whether it has finished. */
    private boolean runHandler() {
        Consumer<Call> handler = Objects.requireNonNull(handlers.get(command.name()));
        if (!shared.clustered || !command.writes() || planning != null) {
            handler.accept(this);
        } else if (!command.isPlainWrite() || command.name().equals("xnack")) {
            deliver(handler);
        } else if (mayWait() && !command.name().equals("xadd")) {
            changeCurrentCopy(handler);
        } else {
            handler.accept(this);
        }
        return detour == null;
    }

    /** A share's home decides these by itself. Only a copy that is current can say that there is no such group. */
    private void deliver(Consumer<Call> handler) {
        try {
            handler.accept(this);
        } catch (Refusal refusal) {
            if (isCurrent || !refusal.text().matches("(?s)(NOGROUP|WRONGTYPE) .*")) {
                throw refusal;
            }
            isCurrent = true;
            Set<Name> keys = keys();
            goOnAfter(keys, () -> {
                store.awaitCurrent(keys);
                return this::handleAgain;
            });
        }
    }

    private void changeCurrentCopy(Consumer<Call> handler) {
        boolean acknowledgesHere = command.name().startsWith("xack")
                && store.findStream(args.name(1))
                        .flatMap(stream -> stream.findGroup(args.name(2)))
                        .isPresent()
                && store.cluster().orElseThrow().inTouch();
        if (!acknowledgesHere) {
            store.awaitCurrent(request.keys());
        }
        try {
            handler.accept(this);
        } catch (MillraceException e) {
            throw e.reason() != MillraceException.Reason.UNAVAILABLE
                    ? e
                    : new MillraceException(
                            MillraceException.Reason.OUTCOME_UNKNOWN,
                            "The cluster was lost in the middle of the command, which may have been made in part.",
                            e);
        }
    }

    /** Has the handler of a queued request declare its step. False if it refuses the request, as it will when that is run. */
    boolean plan(Request queued, Transaction transaction) {
        Call call = new Call(shared, client, queued, handlers, new ArrayList<>());
        call.planning = transaction;
        RuntimeException unused = Outcomes.failureOf(call::runHandler);
        return call.planned;
    }

    /** For a handler that has parsed its arguments, and changed nothing. If this is true it has declared its step, and must return. */
    public boolean plans(Consumer<StoreTransaction> step) {
        if (planning != null) {
            step.accept(Objects.requireNonNull(planning.steps));
            planned = true;
        }
        return planned;
    }

    /** While it {@link #plans}: the keys that the transaction's commands of this kind name. */
    public Stream<Name> plannedKeys(Predicate<Command> kind) {
        return Stream.ofNullable(planning)
                .flatMap(transaction -> transaction.queued.stream())
                .filter(queued -> queued.command().writes() && kind.test(queued.command()))
                .flatMap(queued -> queued.keys().stream());
    }

    /** Whether the key is a stream or, while it {@link #plans}, may be one by the time that it runs. */
    public boolean mayBeStream(Name key) {
        return store.findStream(key).isPresent()
                || plannedKeys(other -> other.traits().contains("@stream")
                                || (other.name().startsWith("rename")
                                        && !other.name().equals(command.name())))
                        .anyMatch(key::equals);
    }

    /** Has {@code work} done on a worker while it owns the keys, and then what that returns on the dispatcher's thread. */
    public void finishOnWorker(Set<Name> keys, Supplier<Runnable> work) {
        if (mayWait()) {
            work.get().run();
        } else {
            detour = new Detour(keys, true, 0, work);
        }
    }

    public Set<Name> keys() {
        return client.keysOf(request);
    }

    /** Whether waiting here holds up no other client. */
    public boolean mayWait() {
        return effects != null || shared.workers == null;
    }

    /**
     * Unless it {@link #mayWait}, has the handler run again on a worker, and returns true. So the handler must not have changed anything yet,
     * and may use only the store and its own client. If it {@code owns} its keys, no other command that names them runs meanwhile.
     */
    public boolean movesToWorker(boolean owns) {
        return !mayWait() && movesToWorker(keys(), owns);
    }

    public boolean movesToWorker(Set<Name> keys, boolean owns) {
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
        List<Runnable> movedEffects = new ArrayList<>();
        Call moved = new Call(shared, client, request, handlers, movedEffects);
        detour = new Detour(keys, owns, 0, () -> {
            RuntimeException failure = Outcomes.attempt(moved.out, moved::handle);
            return () -> {
                movedEffects.forEach(Runnable::run);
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
    public boolean preparesOnWorker(Runnable work) {
        if (prepared || mayWait()) {
            return false;
        }
        prepared = true;
        detour = new Detour(keys(), true, 0, () -> {
            // The handler meets the same failure, and reports it.
            RuntimeException unused = Outcomes.failureOf(work);
            return this::handleAgain;
        });
        return true;
    }

    /** Has the handler run again after a delay. */
    public void putOff(long delayNs) {
        detour = new Detour(Set.of(), false, delayNs, () -> this::handleAgain);
    }

    private void handleAgain() {
        // A client that has gone must not be given entries, or be left waiting for them.
        if (!client.closing || client.running != null) {
            handle();
        }
    }

    /** It refuses a key that has a value. */
    public Optional<MappedStream> findStream(int keyIndex) {
        if (planning != null) {
            // What the key is by then is for the step to find.
            return Optional.empty();
        }
        Optional<MappedStream> stream = store.findStream(args.name(keyIndex));
        if (stream.isEmpty()
                && shared.canReadValues()
                && store.values().get(args.name(keyIndex)).isPresent()) {
            throw Refusal.wrongType();
        }
        return stream;
    }

    public MappedStream stream(int keyIndex) {
        return findStream(keyIndex).orElseThrow(Refusal::noSuchKey);
    }

    public MappedStream findOrCreateStream(int keyIndex) {
        return findStream(keyIndex).orElseGet(() -> {
            changed(keyIndex);
            return store.stream(args.name(keyIndex), shared.config.forNewStream());
        });
    }

    /** The group of a command that starts {@code key group}. */
    public Optional<ConsumerGroup> findGroup() {
        return findStream(1).flatMap(stream -> stream.findGroup(args.name(2))).map(this::awaited);
    }

    /** As {@link #findGroup}, with the error for a missing key or group. */
    public ConsumerGroup group() {
        return findGroup().orElseThrow(() -> noGroup(1, 2, ""));
    }

    public Refusal noGroup(int keyIndex, int groupIndex, String suffix) {
        return new Refusal("NOGROUP No such key '%s' or consumer group '%s'%s"
                .formatted(args.quote(keyIndex), args.quote(groupIndex), suffix));
    }

    /** The group of a subcommand that goes on {@code key group}. */
    public ConsumerGroup groupOf(MappedStream stream) {
        return stream.findGroup(args.name(3))
                .orElseThrow(() -> new Refusal("NOGROUP No such consumer group '%s' for key name '%s'"
                        .formatted(args.quote(3), args.quote(2))));
    }

    /** Keeps a group that this command may acknowledge in, for WAIT. */
    public ConsumerGroup awaited(ConsumerGroup group) {
        if (shared.clustered && command.writes()) {
            client.unreplicated.add(group);
        }
        return group;
    }

    /** Has the readers blocked on this key try again, once the command or its transaction has ended. */
    public void signal(int keyIndex) {
        if (effects != null) {
            effects.add(() -> shared.waiters.signal(args.name(keyIndex)));
        } else if (!shared.waiters.isEmpty()) {
            shared.waiters.signal(args.name(keyIndex));
        }
    }

    /** As {@link #signal}, and fails the transactions that watch the key. */
    public void changed(int keyIndex) {
        if (effects != null || !shared.waiters.isEmpty() || !shared.watches.isEmpty()) {
            changed(args.name(keyIndex));
        }
    }

    public void changed(Name key) {
        Runnable effect = () -> {
            shared.waiters.signal(key);
            shared.watches.touch(key);
        };
        if (effects != null) {
            effects.add(effect);
        } else {
            effect.run();
        }
    }

    public boolean mayHaveWaiters() {
        return effects != null || !shared.waiters.isEmpty();
    }

    public long nowMillis() {
        return store.clock().time();
    }
}
