package dev.millrace.gateway.internal.dispatch;

import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.StoreTransaction;
import dev.millrace.gateway.internal.request.Refusal;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BooleanSupplier;

/** Has the store record a transaction before its commands run, which makes it whole or absent. Each command is one step. */
public final class Recording {
    // Their handlers call Call.plans. Any other command's step does nothing, so a survivor leaves it out.
    private static final Set<String> PLANNED = Set.of(
            ("xadd xtrim xdel xdelex xack xackdel mr.schedule mr.cancel xgroup|create xgroup|setid xgroup|destroy"
                            + " xgroup|createconsumer xgroup|delconsumer set setnx setex psetex expire pexpire expireat"
                            + " pexpireat persist del unlink rename renamenx flushdb flushall")
                    .split(" "));

    // The store makes each of these whole by itself.
    private static final Set<String> INDIVISIBLE = Set.of("xadd", "set", "setnx", "setex", "psetex");

    private Recording() {}

    /** {@code keys} are those that it names or watches. */
    public static boolean isNeeded(Call exec, Transaction transaction, Set<Name> keys) {
        List<String> writes = transaction.queued.stream()
                .map(request -> request.command().name())
                .filter(PLANNED::contains)
                .toList();
        return exec.shared.clustered
                ? !writes.isEmpty()
                : writes.size() > 1
                        || !INDIVISIBLE.containsAll(writes)
                        || keys.stream().anyMatch(key -> hasTimers(exec, key));
    }

    private static boolean hasTimers(Call exec, Name key) {
        try {
            return exec.store
                    .findStream(key)
                    .filter(stream -> stream.scheduledCount() > 0)
                    .isPresent();
        } catch (MillraceException forItsCommandToMeet) {
            return false;
        }
    }

    /** On a worker. Returns false, with nothing recorded, if it {@code isSpoilt} once no scheduled entry can come. */
    public static boolean record(Call exec, Transaction transaction, Set<Name> watched, BooleanSupplier isSpoilt) {
        try {
            return commit(exec, transaction, watched, isSpoilt);
        } catch (MillraceException refusal) {
            return switch (refusal.reason()) {
                case OUTCOME_UNKNOWN -> throw refusal;
                case READ_ONLY -> !isSpoilt.getAsBoolean();
                default -> throw Refusal.abort(Refusal.of(refusal));
            };
        }
    }

    /** On a worker. If they are refused together, as near a backlog limit, each is left to try by itself. */
    static void recordPipeline(Call first, Transaction pipeline) {
        try {
            commit(first, pipeline, Set.of(), () -> false);
        } catch (MillraceException refusal) {
            if (refusal.reason() == MillraceException.Reason.OUTCOME_UNKNOWN) {
                throw refusal;
            }
            pipeline.refusal = refusal.reason() == MillraceException.Reason.UNAVAILABLE ? refusal : null;
        }
    }

    private static boolean commit(Call exec, Transaction transaction, Set<Name> watched, BooleanSupplier isSpoilt) {
        boolean isCommitted = false;
        try {
            StoreTransaction steps = exec.store.transaction();
            transaction.steps = steps;
            exec.shared.recorded.add(transaction);
            transaction.time.standStill(() -> {
                Set<Name> read = new HashSet<>(watched);
                transaction.queued.forEach(request -> {
                    if (!PLANNED.contains(request.command().name()) || !exec.plan(request, transaction)) {
                        steps.pass();
                        read.addAll(request.keys());
                    }
                });
                steps.reserve(read);
                return true;
            });
            if (!isSpoilt.getAsBoolean()) {
                steps.commit();
                isCommitted = true;
            }
            return isCommitted;
        } finally {
            if (!isCommitted) {
                end(exec.shared, transaction);
            }
        }
    }

    static void end(Shared shared, Transaction transaction) {
        StoreTransaction steps = transaction.steps;
        if (steps != null) {
            shared.recorded.remove(transaction);
            transaction.steps = null;
            steps.close();
        }
    }
}
