package dev.millrace.gateway.internal.command.stream;

import dev.millrace.AppendOptions;
import dev.millrace.Fields;
import dev.millrace.MappedStream;
import dev.millrace.MillraceException;
import dev.millrace.StreamId;
import dev.millrace.StreamSettings;
import dev.millrace.Trim;
import dev.millrace.gateway.internal.dispatch.Call;
import dev.millrace.gateway.internal.dispatch.Config;
import dev.millrace.gateway.internal.request.Args;
import dev.millrace.gateway.internal.request.Ids;
import dev.millrace.gateway.internal.request.Refusal;
import java.time.Duration;
import java.util.Locale;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** XADD, XTRIM, XSETID and XCFGSET. */
public final class AppendCommands {
    private AppendCommands() {}

    public static void xadd(Call call) {
        AppendRequest request = new AppendRequest(call.args, true);
        int words = call.args.size() - request.idIndex - 1;
        if (words < 2 || words % 2 != 0) {
            throw Refusal.arity("xadd");
        }
        AppendOptions options = request.options();
        if (options.id().filter(StreamId.MIN::equals).isPresent()) {
            throw Refusal.err("The ID specified in XADD must be greater than 0-0");
        }
        if (options.trim().isPresent()) {
            call.client.requireRightTo("xtrim", call.args.name(1));
        }
        Fields fields = Fields.ofBytes(call.args.from(request.idIndex + 1));
        if (call.plans(steps -> steps.append(
                call.args.name(1),
                fields,
                options,
                request.createsStream ? call.shared.config.forNewStream() : null))) {
            return;
        }
        MappedStream stream = call.findStream(1).orElse(null);
        if (stream == null && !request.createsStream) {
            call.out.nil();
            return;
        }
        if (stream == null && call.movesToWorker(true)) {
            return;
        }
        stream = stream != null ? stream : call.findOrCreateStream(1);
        Optional<StreamId> id =
                call.mayWait() ? Optional.of(stream.append(fields, options)) : stream.tryAppend(fields, options);
        if (id.isPresent() || !call.movesToWorker(false)) {
            call.out.id(id.orElseThrow());
            call.changed(1);
        }
    }

    public static void xtrim(Call call) {
        Trim trim = new AppendRequest(call.args, false).trim();
        if (call.plans(steps -> steps.trim(call.args.name(1), trim))) {
            return;
        }
        answerRemoved(call, call.findStream(1).map(stream -> stream.trim(trim)).orElse(0L));
    }

    static void answerRemoved(Call call, long count) {
        if (count > 0) {
            call.changed(1);
        }
        call.out.integer(count);
    }

    public static void xsetid(Call call) {
        Args args = call.args;
        StreamId id = Ids.exact(args.bytes(2));
        Long entriesAdded = null;
        StreamId maxDeleted = StreamId.MIN;
        for (int i = 3; args.has(i); i += 2) {
            if (args.isOption(i, "entriesadded", 1)) {
                entriesAdded = args.atLeast(i + 1, 0, "entries_added must be positive");
            } else if (args.isOption(i, "maxdeletedid", 1)) {
                maxDeleted = Ids.exact(args.bytes(i + 1));
                if (id.compareTo(maxDeleted) < 0) {
                    throw Refusal.err("The ID specified in XSETID is smaller than the provided max_deleted_entry_id");
                }
            } else {
                throw Refusal.syntax();
            }
        }
        setLastId(call.stream(1), id, entriesAdded, maxDeleted);
        call.out.ok();
    }

    private static void setLastId(MappedStream stream, StreamId id, @Nullable Long entriesAdded, StreamId maxDeleted) {
        try {
            stream.setLastId(id, entriesAdded, maxDeleted.equals(StreamId.MIN) ? null : maxDeleted);
        } catch (MillraceException failure) {
            if (failure.reason() != MillraceException.Reason.ID_TOO_SMALL) {
                throw failure;
            }
            // With no live entry above the ID, Redis would have agreed, so its error would mislead.
            throw id.equals(StreamId.MAX)
                            || stream.range(id.next(), StreamId.MAX, 1).isEmpty()
                    ? Refusal.explained("ERR", failure)
                    : Refusal.err("The ID specified in XSETID is smaller than the target stream top item");
        }
    }

    public static void xcfgset(Call call) {
        MappedStream stream = call.stream(1);
        Args args = call.args;
        int seconds = 0;
        int keys = 0;
        for (int i = 2; args.has(i); i += 2) {
            if (args.isOption(i, "idmp-duration", 1)) {
                seconds = parseSetting(args, i, seconds, Config.Setting.IDMP_DURATION, "seconds");
            } else if (args.isOption(i, "idmp-maxsize", 1)) {
                keys = parseSetting(args, i, keys, Config.Setting.IDMP_MAXSIZE, "entries");
            } else {
                throw Refusal.syntax();
            }
        }
        if (seconds == 0 && keys == 0) {
            throw Refusal.err("At least one parameter must be specified");
        }
        stream.configure(idempotence(seconds, keys));
        call.out.ok();
    }

    /** Zero leaves a setting as it is. */
    private static UnaryOperator<StreamSettings> idempotence(int seconds, int keys) {
        return old -> old.withIdempotenceWindow(seconds == 0 ? old.idempotenceWindow() : Duration.ofSeconds(seconds))
                .withIdempotenceKeys(keys == 0 ? old.idempotenceKeys() : keys);
    }

    private static int parseSetting(Args args, int index, int earlier, Config.Setting setting, String unit) {
        String option = args.word(index).toUpperCase(Locale.ROOT);
        if (earlier != 0) {
            throw Refusal.err(option + " specified multiple times");
        }
        long value = args.integer(index + 1);
        if (!setting.allows(value)) {
            throw Refusal.err(option + " must be between " + setting.least + " and " + setting.most + " " + unit);
        }
        return (int) value;
    }
}
