package dev.millrace.gateway.internal.dispatch;

import dev.millrace.Name;
import dev.millrace.gateway.internal.request.Command;
import dev.millrace.gateway.internal.request.Request;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The keys of the commands that are on workers. Other commands that name them are parked, and start in order once the keys are free.
 *
 * <pre>
 * a key is   while                                                   and parks
 * shared     appends or acknowledgements to it are on workers        an EXEC, which then owns it
 * owned      any other command, or a transaction, is waiting for it  every command
 * </pre>
 */
public final class Holds {
    /** FLUSHALL owns it, and every EXEC waits for it. */
    public static final Name FLUSHING = Name.of("millrace.flushing");

    // Each borrows a lane of the stream, and lanes stay on disk. In a cluster they share a commit instead.
    private static final int MOST_SHARING = 8;
    private static final int MOST_SHARING_IN_CLUSTER = 64;

    interface Starter {
        void start(Client client, Request request, boolean mayParkAgain);
    }

    private record Parked(Client client, Request request) {}

    private static final class Hold {
        final Deque<Parked> parked = new ArrayDeque<>();
        int sharing;
        int owning;
    }

    private final int mostSharing;
    private final Map<Name, Hold> byKey = new HashMap<>();
    private final Map<Parked, Set<Name>> draining = new LinkedHashMap<>();

    Holds(boolean clustered) {
        this.mostSharing = clustered ? MOST_SHARING_IN_CLUSTER : MOST_SHARING;
    }

    /** Whether the request has been parked, to be started again later. One that {@code hasWaited} need not queue again. */
    boolean parks(Client client, Request request, boolean hasWaited) {
        if (byKey.isEmpty()) {
            return false;
        }
        Command command = request.command();
        boolean isExec = command.isExec();
        Set<Name> keys = command.isFlush() ? byKey.keySet() : client.keysOf(request);
        for (Name key :
                isExec ? Stream.concat(keys.stream(), Stream.of(FLUSHING)).toList() : keys) {
            Hold hold = byKey.get(key);
            if (hold != null
                    && (blocks(hold, command)
                            || (!hasWaited && !hold.parked.isEmpty() && (command.writes() || isExec)))) {
                client.waiting = true;
                hold.parked.add(new Parked(client, request));
                return true;
            }
        }
        if (isExec && isAnyShared(keys)) {
            // It owns them meanwhile, or busy keys might never all be free at once.
            hold(keys, true);
            draining.put(new Parked(client, request), keys);
            client.waiting = true;
        }
        return client.waiting;
    }

    private boolean isAnyShared(Set<Name> keys) {
        return keys.stream().map(byKey::get).anyMatch(hold -> hold != null && hold.sharing > 0);
    }

    private boolean blocks(Hold hold, Command command) {
        return hold.owning > 0 || (command.writes() && hold.sharing >= mostSharing);
    }

    boolean isAnyOwned(Set<Name> keys) {
        return !byKey.isEmpty() && keys.stream().map(byKey::get).anyMatch(hold -> hold != null && hold.owning > 0);
    }

    void hold(Set<Name> keys, boolean owns) {
        for (Name key : keys) {
            Hold hold = byKey.computeIfAbsent(key, absent -> new Hold());
            hold.owning += owns ? 1 : 0;
            hold.sharing += owns ? 0 : 1;
        }
    }

    /** Those that waited go on in this order: transactions, blocked readers, and then parked commands. */
    void release(Set<Name> keys, boolean owned, Runnable serveBlocked, Starter starter) {
        List<Hold> holds =
                keys.stream().map(byKey::get).map(Objects::requireNonNull).toList();
        holds.forEach(hold -> {
            hold.owning -= owned ? 1 : 0;
            hold.sharing -= owned ? 0 : 1;
        });
        for (Parked exec : List.copyOf(draining.keySet())) {
            Set<Name> its = draining.get(exec);
            if (its != null && !isAnyShared(its)) {
                draining.remove(exec);
                starter.start(exec.client, exec.request, false);
                release(its, true, serveBlocked, starter);
            }
        }
        serveBlocked.run();
        for (Hold hold : holds) {
            while (!hold.parked.isEmpty()
                    && !blocks(hold, hold.parked.element().request.command())) {
                Parked next = hold.parked.remove();
                starter.start(next.client, next.request, true);
            }
        }
        keys.forEach(key -> byKey.computeIfPresent(
                key, (same, hold) -> hold.owning + hold.sharing == 0 && hold.parked.isEmpty() ? null : hold));
    }
}
