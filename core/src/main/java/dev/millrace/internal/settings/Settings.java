package dev.millrace.internal.settings;

import static dev.millrace.internal.settings.ValueType.COUNT;
import static dev.millrace.internal.settings.ValueType.INT_COUNT;
import static dev.millrace.internal.settings.ValueType.INT_SIZE;
import static dev.millrace.internal.settings.ValueType.NAME;
import static dev.millrace.internal.settings.ValueType.SIZE;
import static dev.millrace.internal.settings.ValueType.SWITCH;
import static dev.millrace.internal.settings.ValueType.TIME;

import dev.millrace.Field;
import dev.millrace.GroupSettings;
import dev.millrace.Name;
import dev.millrace.StreamSettings;
import dev.millrace.internal.text.Units;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The list of settings. */
public final class Settings {
    public static final List<Setting<StreamSettings>> OF_STREAM = List.of(
            Setting.of(
                    "retain-entries",
                    COUNT.orOff(0L),
                    StreamSettings::retainEntries,
                    StreamSettings::withRetainEntries,
                    "Keep the newest N entries"),
            Setting.of(
                    "retain-bytes",
                    SIZE.orOff(0L),
                    StreamSettings::retainBytes,
                    StreamSettings::withRetainBytes,
                    "Keep about this much"),
            Setting.of(
                    "retain-age",
                    TIME.orOff(Duration.ZERO),
                    StreamSettings::retainAge,
                    StreamSettings::withRetainAge,
                    "Keep entries for this long"),
            Setting.of(
                    "keep-unacknowledged",
                    SWITCH,
                    StreamSettings::keepUnacknowledged,
                    StreamSettings::withKeepUnacknowledged,
                    "Retention spares what a group still needs"),
            Setting.of(
                    "no-delete",
                    SWITCH,
                    StreamSettings::noDelete,
                    StreamSettings::withNoDelete,
                    "Refuse trims and deletes"),
            Setting.of(
                    "max-backlog",
                    COUNT.orOff(0L),
                    StreamSettings::maxBacklog,
                    StreamSettings::withMaxBacklog,
                    "Refuse appends at N unacknowledged"),
            Setting.of(
                    "reserve-bytes",
                    SIZE.orOff(0L),
                    StreamSettings::reserveBytes,
                    StreamSettings::withReserveBytes,
                    "Keep this much room ready"),
            Setting.of(
                    "wake-sleepers",
                    SWITCH,
                    StreamSettings::wakeSleepers,
                    StreamSettings::withWakeSleepers,
                    "The writer wakes blocked readers"),
            Setting.of(
                    "max-entry-bytes",
                    INT_SIZE,
                    StreamSettings::maxEntryBytes,
                    StreamSettings::withMaxEntryBytes,
                    "Refuse larger entries"),
            Setting.of(
                    "max-segment-bytes",
                    INT_SIZE,
                    StreamSettings::maxSegmentBytes,
                    StreamSettings::withMaxSegmentBytes,
                    "Segments double up to this size"),
            Setting.of(
                    "node-max-entries",
                    INT_COUNT.orOff(0),
                    StreamSettings::nodeMaxEntries,
                    StreamSettings::withNodeMaxEntries,
                    "A node closes at N entries"),
            Setting.of(
                    "node-max-bytes",
                    INT_SIZE.orOff(0),
                    StreamSettings::nodeMaxBytes,
                    StreamSettings::withNodeMaxBytes,
                    "A node closes at this size"),
            Setting.of(
                    "lane-capacity",
                    INT_COUNT,
                    StreamSettings::laneCapacity,
                    StreamSettings::withLaneCapacity,
                    "Entries that may wait in a new lane"),
            Setting.of(
                    "idempotence-window",
                    TIME,
                    StreamSettings::idempotenceWindow,
                    StreamSettings::withIdempotenceWindow,
                    "How long idempotency keys are kept"),
            Setting.of(
                    "idempotence-keys",
                    INT_COUNT,
                    StreamSettings::idempotenceKeys,
                    StreamSettings::withIdempotenceKeys,
                    "Keys kept for each producer"));

    public static final List<Setting<GroupSettings>> OF_GROUP = List.of(
            Setting.of(
                    "max-in-flight",
                    INT_COUNT.orOff(0),
                    GroupSettings::maxInFlight,
                    GroupSettings::withMaxInFlight,
                    "Pending entries that one consumer may hold"),
            Setting.of(
                    "takeover",
                    SWITCH,
                    GroupSettings::takeoverOnDeath,
                    GroupSettings::withTakeoverOnDeath,
                    "Release a dead consumer's entries"),
            Setting.of(
                    "idle-timeout",
                    TIME.orOff(Duration.ZERO),
                    GroupSettings::idleTimeout,
                    GroupSettings::withIdleTimeout,
                    "Release entries pending for this long"),
            new Setting<>(
                    "backoff",
                    "Delay of a retry, doubling: FIRST..LONGEST",
                    Settings::showBackoff,
                    Settings::withBackoff),
            Setting.of(
                    "max-deliveries",
                    INT_COUNT.orOff(0),
                    GroupSettings::maxDeliveries,
                    GroupSettings::withMaxDeliveries,
                    "Deliveries before a dead letter"),
            Setting.of(
                    "dead-letter-stream",
                    NAME,
                    GroupSettings::deadLetterStream,
                    (settings, name) -> settings.withDeadLetterStream(name.orElse(null)),
                    "Where dead letters go"),
            Setting.of(
                    "order-by",
                    NAME,
                    settings -> settings.orderBy().map(field -> Name.of(field.toBytes())),
                    (settings, name) -> settings.withOrderBy(
                            name.map(field -> Field.of(field.toBytes())).orElse(null)),
                    "Keep the entries with one value of this field in order"),
            Setting.of(
                    "hold-key",
                    SWITCH,
                    GroupSettings::holdKey,
                    GroupSettings::withHoldKey,
                    "A dead letter's key waits for it"),
            new Setting<>(
                    "filter", "Only entries that match: FIELD=PATTERN,PATTERN", FilterText::show, FilterText::apply),
            Setting.of(
                    "shares",
                    INT_COUNT,
                    GroupSettings::shares,
                    GroupSettings::withShares,
                    "Machines of a cluster that can deliver at once"));

    // What is in quotes is the user's own text.
    private static final Pattern QUOTE_OR_JAVA_NAME = Pattern.compile("(?<!\\w)'[^']*'|\\b[a-z]+(?:[A-Z][a-z]+)+\\b");

    private Settings() {}

    /** Has an error of the engine's spell each setting as it was typed, or else as it would be. */
    public static String respell(String message, List<Setting.Assignment> typed) {
        return QUOTE_OR_JAVA_NAME
                .matcher(message)
                .replaceAll(word -> Matcher.quoteReplacement(Stream.concat(OF_STREAM.stream(), OF_GROUP.stream())
                        .filter(setting -> setting.javaName().equals(word.group()))
                        .findFirst()
                        .map(setting -> typed.stream()
                                .map(Setting.Assignment::name)
                                .filter(setting.name()::equalsIgnoreCase)
                                .findFirst()
                                .orElse(setting.name()))
                        .orElse(word.group())));
    }

    private static Name showBackoff(GroupSettings settings) {
        return Name.of(
                settings.longestBackoff().isZero()
                        ? ValueType.OFF
                        : Units.exactTime(settings.firstBackoff()) + ".." + Units.exactTime(settings.longestBackoff()));
    }

    private static GroupSettings withBackoff(GroupSettings settings, Name text) {
        String[] ends = text.toString().split("\\.\\.", 2);
        Function<Name, Duration> parse = TIME.orOff(Duration.ZERO).parse();
        return settings.withBackoff(parse.apply(Name.of(ends[0])), parse.apply(Name.of(ends[ends.length - 1])));
    }
}
