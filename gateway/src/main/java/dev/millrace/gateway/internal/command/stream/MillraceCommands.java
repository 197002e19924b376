package dev.millrace.gateway.internal.command.stream;

import dev.millrace.AppendOptions;
import dev.millrace.ConsumerGroup;
import dev.millrace.Fields;
import dev.millrace.GroupSettings;
import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.StreamScheduler;
import dev.millrace.StreamSettings;
import dev.millrace.gateway.internal.access.Permissions;
import dev.millrace.gateway.internal.dispatch.Call;
import dev.millrace.gateway.internal.request.Args;
import dev.millrace.gateway.internal.request.Ids;
import dev.millrace.gateway.internal.request.Refusal;
import dev.millrace.internal.settings.Setting;
import dev.millrace.internal.settings.Settings;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** The commands that Redis does not have. */
public final class MillraceCommands {
    private static final String HINT = "Give none to list them; a group's settings go after GROUP and its name.";

    private MillraceCommands() {}

    public static void schedule(Call call) {
        Args args = call.args;
        int time = args.word(2).equals("idmp") ? 5 : args.word(2).equals("idmpauto") ? 4 : 2;
        if (!args.has(time + 3) || (args.size() - time) % 2 != 0) {
            throw Refusal.arity("mr.schedule");
        }
        boolean relative = args.word(time).equals("in");
        if (!relative && !args.word(time).equals("at")) {
            throw Refusal.err(
                    "syntax error. Write MR.SCHEDULE key [IDMP producer id | IDMPAUTO producer] AT|IN ms field value ...");
        }
        AppendOptions options = AppendRequest.withKey(AppendOptions.defaults(), args, 2);
        long millis = args.integer(time + 1, 0, "the time is not a whole number of milliseconds, from 0 up");
        Instant due = Instant.ofEpochMilli(millis).plusMillis(relative ? call.nowMillis() : 0);
        if (due.isAfter(StreamScheduler.LATEST)) {
            throw Refusal.err("the time is after the year 4000. Give it in milliseconds");
        }
        Fields fields = Fields.ofBytes(args.from(time + 2));
        if (call.plans(
                steps -> steps.schedule(args.name(1), fields, due, options, call.shared.config.forNewStream()))) {
            return;
        }
        // A string, because some clients keep integers in 53 bits.
        call.out.bulk(Long.toString(call.findOrCreateStream(1).schedule(fields, due, options)));
    }

    public static void cancel(Call call) {
        long ticket = call.args.integer(2, "that is not a ticket. Give what MR.SCHEDULE returned");
        if (call.plans(steps -> steps.cancel(call.args.name(1), ticket))) {
            return;
        }
        call.out.integer(
                call.findStream(1).filter(stream -> stream.cancel(ticket)).isPresent() ? 1 : 0);
    }

    public static void config(Call call) {
        if (call.args.isOption(2, "group", 1)) {
            ConsumerGroup group = call.findStream(1)
                    .flatMap(stream -> stream.findGroup(call.args.name(3)))
                    .orElseThrow(() -> call.noGroup(1, 3, ""));
            config(
                    call,
                    4,
                    Settings.OF_GROUP,
                    group::settings,
                    change -> group.configure(old -> permitted(call, old, change.apply(old))));
        } else {
            MappedStream stream = call.stream(1);
            config(
                    call,
                    2,
                    Settings.OF_STREAM,
                    stream::settings,
                    change -> stream.configure(old -> permitted(call, old, change.apply(old))));
        }
    }

    /** Anyone may add a protection, or turn retention off. */
    private static StreamSettings permitted(Call call, StreamSettings before, StreamSettings after) {
        Name key = call.args.name(1);
        if (before.noDelete() && !after.noDelete()) {
            Stream.of("xtrim", "xdel", "del").forEach(command -> call.client.requireRightTo(command, key));
        }
        if ((before.keepUnacknowledged() && !after.keepUnacknowledged())
                || (before.keepLatest().isPresent() && after.keepLatest().isEmpty())
                || (after.retainEntries() != 0 && after.retainEntries() != before.retainEntries())
                || (after.retainBytes() != 0 && after.retainBytes() != before.retainBytes())
                || (!after.retainAge().isZero() && !after.retainAge().equals(before.retainAge()))) {
            call.client.requireRightTo("xtrim", key);
        }
        return after;
    }

    /** Dead letters copy the stream's entries to a key that no argument names as one. */
    private static GroupSettings permitted(Call call, GroupSettings before, GroupSettings after) {
        if (!after.deadLetterStream().equals(before.deadLetterStream())
                && after.deadLetterStream()
                        .filter(key -> !call.client.mayUse(key, true) || !call.client.mayUse(call.args.name(1), false))
                        .isPresent()) {
            throw Permissions.noKey();
        }
        return after;
    }

    public static void token(Call call) {
        call.out.integer(call.group().fencingToken(call.args.name(3), Ids.exact(call.args.bytes(4))));
    }

    private static <S> void config(
            Call call, int first, List<Setting<S>> known, Supplier<S> stored, Consumer<UnaryOperator<S>> configure) {
        Args args = call.args;
        if (!args.has(first)) {
            S settings = stored.get();
            call.out.map(known.size());
            known.forEach(
                    setting -> call.out.bulk(setting.name()).bulk(setting.show().apply(settings)));
            return;
        }
        if ((args.size() - first) % 2 != 0) {
            throw Refusal.err(
                    "'%s' needs a value. Give no names to see them all.".formatted(args.quoteBriefly(args.size() - 1)));
        }
        List<Setting.Assignment> assignments = new ArrayList<>();
        for (int i = first; args.has(i); i += 2) {
            assignments.add(new Setting.Assignment(args.quoteBriefly(i), args.name(i + 1)));
        }
        try {
            configure.accept(old -> Setting.assign(old, known, assignments, HINT));
        } catch (IllegalArgumentException | IllegalStateException e) {
            throw Refusal.explained("ERR", e, assignments);
        }
        call.out.ok();
        call.signal(1);
    }
}
