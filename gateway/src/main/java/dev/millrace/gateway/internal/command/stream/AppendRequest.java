package dev.millrace.gateway.internal.command.stream;

import dev.millrace.AppendOptions;
import dev.millrace.Name;
import dev.millrace.References;
import dev.millrace.Trim;
import dev.millrace.gateway.internal.request.Args;
import dev.millrace.gateway.internal.request.Ids;
import dev.millrace.gateway.internal.request.Refusal;
import java.util.Objects;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** The options of XADD up to its ID, or those of XTRIM. */
final class AppendRequest {
    private final Args args;
    private final boolean forAppend;
    private @Nullable Trim strategy;
    private boolean approximate;
    private long limit = -1;
    private @Nullable References references;
    private AppendOptions options = AppendOptions.defaults();

    boolean createsStream = true;
    /** Where XADD's ID stands; past the end if there is none. */
    int idIndex = 2;

    AppendRequest(Args args, boolean forAppend) {
        this.args = args;
        this.forAppend = forAppend;
        while (args.has(idIndex) && !(forAppend && args.is(idIndex, '*'))) {
            int words = parseOption(idIndex);
            if (words == 0) {
                parseId();
                break;
            }
            idIndex += words;
        }
        checkTrim();
    }

    static @Nullable References policy(String word) {
        return switch (word) {
            case "keepref" -> References.KEEP;
            case "delref" -> References.DELETE;
            case "acked" -> References.ACKED;
            default -> null;
        };
    }

    AppendOptions options() {
        return strategy == null ? options : options.withTrim(trim());
    }

    Trim trim() {
        Trim trim = Objects.requireNonNull(strategy);
        if (approximate) {
            trim = limit < 0 ? trim.approximately() : trim.approximately(limit);
        }
        return references == null ? trim : trim.withReferences(references);
    }

    /** Returns how many words the option takes up, or 0 if none stands here. */
    private int parseOption(int index) {
        String word = args.word(index);
        if ((word.equals("maxlen") || word.equals("minid")) && args.has(index + 1)) {
            return parseStrategy(index, word.equals("maxlen"));
        }
        if (word.equals("limit") && args.has(index + 1)) {
            limit = args.atLeast(index + 1, 0, "The LIMIT argument must be >= 0.");
            return 2;
        }
        if (references == null && policy(word) != null) {
            references = policy(word);
            return 1;
        }
        if (!forAppend) {
            throw Refusal.syntax();
        }
        if (word.equals("nomkstream")) {
            createsStream = false;
            return 1;
        }
        int words = word.equals("idmp") ? 3 : word.equals("idmpauto") ? 2 : 0;
        if (words > 0 && args.has(index + words - 1)) {
            if (options.producer().isPresent()) {
                throw Refusal.err("syntax error, IDMP/IDMPAUTO specified multiple times");
            }
            options = withKey(options, args, index);
            return words;
        }
        return 0;
    }

    private int parseStrategy(int index, boolean byLength) {
        if (strategy != null) {
            throw Refusal.err("syntax error, MAXLEN and MINID options at the same time are not compatible");
        }
        boolean hasSign = args.has(index + 2) && (args.is(index + 1, '~') || args.is(index + 1, '='));
        approximate = hasSign && args.is(index + 1, '~');
        int threshold = index + (hasSign ? 2 : 1);
        strategy = byLength
                ? Trim.toLength(args.atLeast(threshold, 0, "The MAXLEN argument must be >= 0."))
                : Trim.before(Ids.exact(args.bytes(threshold)));
        return threshold - index + 1;
    }

    /** With the IDMP or IDMPAUTO that stands here, if one does. Its arguments must be there. */
    static AppendOptions withKey(AppendOptions options, Args args, int index) {
        return switch (args.word(index)) {
            case "idmpauto" -> options.withContentKey(nonEmpty(args, index + 1, "IDMPAUTO", "producer"));
            case "idmp" ->
                options.withIdempotencyKey(
                        nonEmpty(args, index + 1, "IDMP", "producer"), nonEmpty(args, index + 2, "IDMP", "idempotent"));
            default -> options;
        };
    }

    private static Name nonEmpty(Args args, int index, String option, String what) {
        if (args.bytes(index).length == 0) {
            throw Refusal.err("syntax error, " + option + " requires a non-empty " + what + " ID");
        }
        return args.name(index);
    }

    private void parseId() {
        byte[] word = args.bytes(idIndex);
        OptionalLong millis = Ids.millisOfWildcard(word);
        options = millis.isPresent() ? options.withIdMillis(millis.getAsLong()) : options.withId(Ids.exact(word));
        if (options.producer().isPresent()) {
            throw Refusal.err("syntax error, IDMP/IDMPAUTO can be used only with auto-generated IDs");
        }
    }

    private void checkTrim() {
        if (strategy == null && limit > 0) {
            throw Refusal.err("syntax error, LIMIT cannot be used without specifying a trimming strategy");
        }
        if (strategy == null && !forAppend) {
            throw Refusal.err("syntax error, XTRIM must be called with a trimming strategy");
        }
        if (limit >= 0 && !approximate) {
            throw Refusal.err("syntax error, LIMIT cannot be used without the special ~ option");
        }
    }
}
