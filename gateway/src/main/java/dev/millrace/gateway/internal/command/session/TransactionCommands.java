package dev.millrace.gateway.internal.command.session;

import dev.millrace.MappedStream;
import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.gateway.internal.dispatch.Call;
import dev.millrace.gateway.internal.dispatch.Recording;
import dev.millrace.gateway.internal.dispatch.Transaction;
import dev.millrace.gateway.internal.request.Refusal;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.BooleanSupplier;

/** MULTI, EXEC, DISCARD, WATCH and UNWATCH. */
public final class TransactionCommands {
    private static final int MOST_WATCHED = 1 << 16;
    private static final int MOST_WATCHED_BYTES = 4 << 20;
    private static final long ABSENT = -1;

    private TransactionCommands() {}

    public static void multi(Call call) {
        if (call.client.transaction != null) {
            throw Refusal.err("MULTI calls can not be nested");
        }
        call.client.transaction = new Transaction();
        call.out.ok();
    }

    public static void discard(Call call) {
        if (call.client.transaction == null) {
            throw Refusal.err("DISCARD without MULTI");
        }
        call.shared.dropTransaction(call.client);
        call.out.ok();
    }

    /** The commands themselves run once this has returned. */
    public static void exec(Call call) {
        Transaction transaction = call.client.transaction;
        if (transaction == null) {
            throw Refusal.err("EXEC without MULTI");
        }
        Set<Name> keys = call.keys();
        boolean wasChanged = call.client.watchedKeyChanged;
        Map<Name, Long> watched = Map.copyOf(call.client.watched);
        BooleanSupplier isSpoilt = () ->
                wasChanged || watched.entrySet().stream().anyMatch(key -> key.getValue() != markOf(call, key.getKey()));
        call.shared.dropTransaction(call.client);
        if (transaction.isDoomed()) {
            throw new Refusal("EXECABORT Transaction discarded because of previous errors.");
        }
        if (wasChanged || !Recording.isNeeded(call, transaction, keys)) {
            begin(call, transaction, !isSpoilt.getAsBoolean());
        } else {
            call.finishOnWorker(keys, () -> {
                boolean runs = Recording.record(call, transaction, watched.keySet(), isSpoilt);
                return () -> begin(call, transaction, runs);
            });
        }
    }

    private static void begin(Call call, Transaction transaction, boolean runs) {
        if (!runs) {
            call.out.nilArray();
        } else {
            transaction.beginReply(call.out);
            call.client.running = transaction;
        }
    }

    public static void watch(Call call) {
        if (call.client.transaction != null) {
            throw Refusal.err("WATCH inside MULTI is not allowed");
        }
        long bytes = call.args.from(1).stream().mapToLong(key -> key.length).sum();
        if (call.client.watched.size() + call.args.size() > MOST_WATCHED
                || call.client.watchedBytes + bytes > MOST_WATCHED_BYTES) {
            throw Refusal.err("a connection can watch 65,535 keys, with 4 MiB of names. Use UNWATCH.");
        }
        Set<Name> keys = call.keys();
        Runnable mark = () -> {
            keys.forEach(key -> call.shared.watches.add(call.client, key, markOf(call, key)));
            call.out.ok();
        };
        if (call.shared.clustered) {
            call.finishOnWorker(keys, () -> {
                catchUp(call, keys);
                return mark;
            });
        } else {
            mark.run();
        }
    }

    /** Or EXEC would take a change that was confirmed before the WATCH for one that came after it. */
    private static void catchUp(Call call, Set<Name> keys) {
        try {
            call.store.awaitCurrent(keys);
        } catch (MillraceException e) {
            // A refused WATCH would leave a pipelined EXEC unguarded. An old mark can only abort it.
            if (e.reason() != MillraceException.Reason.UNAVAILABLE) {
                throw e;
            }
        }
    }

    public static void unwatch(Call call) {
        call.shared.watches.clear(call.client);
        call.out.ok();
    }

    /** It shows what no command of this gateway has done: a stream's last ordinal, or a negative digest of a value. */
    private static long markOf(Call call, Name key) {
        return call.store
                .findStream(key)
                .map(MappedStream::lastOrdinal)
                .or(() -> Optional.of(key)
                        .filter(unused -> call.shared.canReadValues())
                        .flatMap(call.store.values()::get)
                        .map(value -> UUID.nameUUIDFromBytes(value.bytes()).getMostSignificantBits() | Long.MIN_VALUE))
                .orElse(ABSENT);
    }
}
