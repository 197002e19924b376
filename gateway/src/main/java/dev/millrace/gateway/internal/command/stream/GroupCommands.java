package dev.millrace.gateway.internal.command.stream;

import dev.millrace.ConsumerGroup;
import dev.millrace.MappedStream;
import dev.millrace.StreamId;
import dev.millrace.gateway.internal.dispatch.Call;
import dev.millrace.gateway.internal.request.Args;
import dev.millrace.gateway.internal.request.Ids;
import dev.millrace.gateway.internal.request.Refusal;
import java.util.Optional;

/** XGROUP's subcommands. */
public final class GroupCommands {
    private static final int MOST_CREATE_WORDS = 8;

    private GroupCommands() {}

    public static void create(Call call) {
        boolean createsStream = parseOptions(call.args, true);
        if (call.args.size() <= MOST_CREATE_WORDS
                && call.plans(steps -> steps.createGroup(
                        call.args.name(2),
                        call.args.name(3),
                        call.args.is(4, '$') ? null : Ids.exact(call.args.bytes(4)),
                        createsStream ? call.shared.config.forNewStream() : null))) {
            return;
        }
        Optional<MappedStream> existing = createsStream ? call.findStream(2) : Optional.of(stream(call));
        if (call.args.size() > MOST_CREATE_WORDS) {
            throw call.args.subcommandSyntax();
        }
        StreamId after = call.args.is(4, '$')
                ? existing.map(MappedStream::lastId).orElse(StreamId.MIN)
                : Ids.exact(call.args.bytes(4));
        existing.orElseGet(() -> call.findOrCreateStream(2)).createGroup(call.args.name(3), after);
        call.out.ok();
    }

    public static void setId(Call call) {
        parseOptions(call.args, false);
        boolean hasRightLength = call.args.size() == 5 || call.args.size() == 7;
        if (hasRightLength
                && call.plans(steps -> steps.moveGroup(
                        call.args.name(2),
                        call.args.name(3),
                        call.args.is(4, '$') ? null : Ids.bound(call.args.bytes(4), 0)))) {
            return;
        }
        MappedStream stream = stream(call);
        ConsumerGroup group = call.groupOf(stream);
        if (!hasRightLength) {
            throw call.args.subcommandSyntax();
        }
        group.setId(call.args.is(4, '$') ? stream.lastId() : Ids.bound(call.args.bytes(4), 0));
        call.out.ok();
    }

    public static void destroy(Call call) {
        if (call.plans(steps -> steps.deleteGroup(call.args.name(2), call.args.name(3)))) {
            return;
        }
        call.out.integer(stream(call).deleteGroup(call.args.name(3)) ? 1 : 0);
        call.signal(2);
    }

    public static void createConsumer(Call call) {
        if (call.plans(steps -> steps.setConsumer(call.args.name(2), call.args.name(3), call.args.name(4), true))) {
            return;
        }
        call.out.integer(call.groupOf(stream(call)).createConsumer(call.args.name(4)) ? 1 : 0);
    }

    public static void deleteConsumer(Call call) {
        if (call.plans(steps -> steps.setConsumer(call.args.name(2), call.args.name(3), call.args.name(4), false))) {
            return;
        }
        call.out.integer(call.groupOf(stream(call)).removeConsumerAndDropPending(call.args.name(4)));
    }

    /** Returns whether MKSTREAM is given. ENTRIESREAD is only checked, as the store always knows the true figure. */
    private static boolean parseOptions(Args args, boolean forCreate) {
        boolean createsStream = false;
        for (int i = 5; args.has(i); i++) {
            if (forCreate && args.isOption(i, "mkstream", 0)) {
                createsStream = true;
            } else if (args.isOption(i, "entriesread", 1)) {
                args.atLeast(++i, -1, "value for ENTRIESREAD must be positive or -1");
            } else {
                throw args.subcommandSyntax();
            }
        }
        return createsStream;
    }

    private static MappedStream stream(Call call) {
        return call.findStream(2)
                .orElseThrow(() -> Refusal.err("The XGROUP subcommand requires the key to exist. Note that for CREATE"
                        + " you may want to use the MKSTREAM option to create an empty stream automatically."));
    }
}
