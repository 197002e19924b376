package dev.millrace.gateway.internal.command.stream;

import dev.millrace.Deletion;
import dev.millrace.References;
import dev.millrace.StreamId;
import dev.millrace.gateway.internal.dispatch.Call;
import dev.millrace.gateway.internal.request.Args;
import dev.millrace.gateway.internal.request.Ids;
import dev.millrace.gateway.internal.request.Refusal;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** XDEL, XDELEX, XACK and XACKDEL. Each notices a missing key before a malformed ID. */
public final class RemovalCommands {
    private RemovalCommands() {}

    public static void xdel(Call call) {
        if (plans(call, call.args.from(2), false, References.KEEP)) {
            return;
        }
        AppendCommands.answerRemoved(
                call,
                call.findStream(1)
                        .map(stream -> count(call.args.from(2), stream::delete))
                        .orElse(0L));
    }

    public static void xack(Call call) {
        if (plans(call, call.args.from(3), true, null)) {
            return;
        }
        call.out.integer(call.findGroup()
                .map(group -> count(call.args.from(3), group::ack))
                .orElse(0L));
        signalNextOfKey(call);
    }

    private static boolean plans(Call call, List<byte[]> ids, boolean acknowledges, @Nullable References deletion) {
        return call.plans(steps ->
                steps.settle(call.args.name(1), Ids.allExact(ids), acknowledges ? call.args.name(2) : null, deletion));
    }

    private static void signalNextOfKey(Call call) {
        if (call.mayHaveWaiters()
                && call.findGroup().flatMap(group -> group.settings().orderBy()).isPresent()) {
            call.signal(1);
        }
    }

    /** Applies {@code action} to each ID in turn and counts its successes. */
    static long count(List<byte[]> ids, Predicate<StreamId> action) {
        long count = 0;
        for (StreamId id : Ids.allExact(ids)) {
            count += action.test(id) ? 1 : 0;
        }
        return count;
    }

    public static void xdelex(Call call) {
        deleteEach(call, 2, call.findStream(1).map(stream -> stream::delete));
    }

    public static void xackdel(Call call) {
        deleteEach(call, 3, call.findGroup().map(group -> group::ackAndDelete));
        signalNextOfKey(call);
    }

    private static void deleteEach(
            Call call, int firstOption, Optional<BiFunction<StreamId, References, Deletion>> target) {
        Args args = call.args;
        References references = null;
        List<byte[]> ids = null;
        for (int i = firstOption; args.has(i); i++) {
            if (references == null && AppendRequest.policy(args.word(i)) != null) {
                references = AppendRequest.policy(args.word(i));
            } else if (args.isOption(i, "ids", 1)) {
                ids = idList(
                        args,
                        i,
                        "Number of IDs must be a positive integer",
                        "The `numids` parameter must match the number of arguments");
                i += 1 + ids.size();
            } else {
                throw Refusal.syntax();
            }
        }
        if (ids == null) {
            throw Refusal.err("IDS option is required");
        }
        References policy = references == null ? References.KEEP : references;
        if (plans(call, ids, call.command.name().equals("xackdel"), policy)) {
            return;
        }
        call.out.array(ids.size());
        if (target.isEmpty()) {
            ids.forEach(unused -> call.out.integer(code(Deletion.ABSENT)));
            return;
        }
        for (StreamId id : Ids.allExact(ids)) {
            Deletion deletion = target.get().apply(id, policy);
            if (deletion == Deletion.DELETED) {
                call.changed(1);
            }
            call.out.integer(code(deletion));
        }
    }

    /** The words of {@code IDS n id...}, which starts at {@code index}. */
    static List<byte[]> idList(Args args, int index, String badCount, String tooFew) {
        long count = args.integer(index + 1, 1, badCount);
        List<byte[]> rest = args.from(index + 2);
        if (count > rest.size()) {
            throw Refusal.err(tooFew);
        }
        return rest.subList(0, (int) count);
    }

    private static int code(Deletion deletion) {
        return switch (deletion) {
            case DELETED -> 1;
            case ABSENT -> -1;
            case REFERENCED -> 2;
        };
    }
}
