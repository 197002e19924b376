package dev.millrace.cli.internal.migrate;

import dev.millrace.ConsumerGroup;
import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.StoreOptions;
import dev.millrace.StreamStore;
import dev.millrace.cli.internal.shell.Failure;
import dev.millrace.cli.internal.shell.Progress;
import dev.millrace.cli.internal.shell.StopSignal;
import dev.millrace.cli.internal.shell.Subcommand;
import dev.millrace.gateway.CommandSession;
import dev.millrace.internal.text.Units;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "migrate",
        header = "Copy streams from Redis or to it, with their groups and pending entries.",
        description =
                "It never changes the source, goes on where it was after a kill, and ends by comparing both sides. Exits with 1 if they differ.",
        footer = {
            "  millrace migrate --from redis://old-host:6379 --follow",
            "  millrace migrate 'orders*' --to redis://127.0.0.1:6379"
        })
public final class MigrateCommand extends Subcommand {
    private static final Duration ROUND = Duration.ofMillis(200);

    @Parameters(paramLabel = "PATTERN", description = "The streams, as globs. Default: all.")
    private List<Name> patterns = new ArrayList<>();

    @Option(
            names = "--from",
            paramLabel = "URL",
            description =
                    "redis://[USER@]HOST[:PORT][/DATABASE], or rediss:// for TLS. The password is $MILLRACE_REDIS_PASSWORD.")
    private @Nullable String from;

    @Option(names = "--to", paramLabel = "URL", description = "The same, to copy the other way.")
    private @Nullable String to;

    @Option(
            names = {"-f", "--follow"},
            description =
                    "Keep up with the source. At the cut-over, stop its clients, and then press Ctrl-C or send SIGTERM.")
    private boolean follow;

    private boolean stopping;

    @Override
    public Integer call() throws Exception {
        require((from == null) != (to == null), "Give either --from or --to");
        StopSignal signal = follow ? new StopSignal(Duration.ofDays(1)) : null;
        return signal != null ? signal.run(console(), () -> migrate(signal)) : migrate(null) ? 0 : 1;
    }

    private boolean migrate(@Nullable StopSignal signal) {
        try (Side redis = new RedisSide(
                        Objects.requireNonNullElse(from, to), console().variable("MILLRACE_REDIS_PASSWORD"));
                StreamStore store = from != null
                        ? directory().open(StoreOptions.defaults())
                        : directory().openReadOnly();
                Progress progress = new Progress(console(), "copied", true)) {
            Side own = new StoreSide(CommandSession.on(store));
            Side source = from != null ? redis : own;
            Map<Name, StreamCopy> copies = new TreeMap<>();
            boolean wasLevel = false;
            do {
                Set<Name> keys = keysAt(source);
                copies.keySet().retainAll(keys);
                for (Name key : keys) {
                    if (copies.putIfAbsent(key, new StreamCopy(source, from != null ? own : redis, key, progress))
                            == null) {
                        Objects.requireNonNull(copies.get(key)).prepare();
                    }
                }
                long changes =
                        copies.values().stream().mapToLong(StreamCopy::catchUp).sum();
                if (signal != null && !wasLevel) {
                    wasLevel = true;
                    console()
                            .warn(
                                    "Caught up after %s changes, and following. At the cut-over, stop the source's clients, and then press Ctrl-C."
                                            .formatted(Units.count(changes)));
                }
            } while (signal != null && !isLast(signal));
            return finish(store, copies);
        }
    }

    /** One more round follows the signal, for a stream that was created just before it. */
    private boolean isLast(StopSignal signal) {
        boolean was = stopping;
        stopping = signal.await(ROUND);
        return was;
    }

    private Set<Name> keysAt(Side side) {
        Set<Name> keys = new TreeSet<>();
        for (Name pattern : patterns.isEmpty() ? List.of(Name.of("*")) : patterns) {
            Name cursor = Name.of("0");
            do {
                Answer step = side.run("SCAN", cursor, "MATCH", pattern, "TYPE", "stream", "COUNT", 10_000);
                step.get(1).items().forEach(key -> keys.add(key.name()));
                cursor = step.get(0).name();
            } while (!cursor.equals(Name.of("0")));
        }
        return keys;
    }

    private boolean finish(StreamStore store, Map<Name, StreamCopy> copies) {
        if (copies.isEmpty()) {
            throw new Failure("The source has no such stream. Check the address, its database and the patterns.");
        }
        List<String> problems = new ArrayList<>();
        copies.forEach((key, copy) -> {
            copy.finish()
                    .ifPresent(difference -> problems.add(
                            "Stream '%s' differs in %s. If the source is still in use, stop its clients and run this again, or pass --follow."
                                    .formatted(key, difference)));
            if (to != null) {
                store.findStream(key).ifPresent(stream -> findWhatRedisCannotHold(store, stream, problems));
            }
        });
        problems.forEach(console()::warn);
        if (problems.isEmpty()) {
            console()
                    .println("Both sides have the same entries, groups, consumers and pending entries. Streams: %s."
                            .formatted(Units.count(copies.size())));
        }
        return problems.isEmpty();
    }

    private static void findWhatRedisCannotHold(StreamStore store, MappedStream stream, List<String> problems) {
        if (stream.scheduledCount() > 0) {
            problems.add(
                    "Stream '%s' has scheduled entries, which Redis cannot hold. Let them fall due, or cancel them."
                            .formatted(stream.name()));
        }
        for (ConsumerGroup group : stream.groups()) {
            boolean isSplit = group.shares().size() > 1
                    || group.shares().stream()
                            .anyMatch(share -> share.home()
                                    != store.cluster().orElseThrow().member());
            if ((group.settings().orderBy().isPresent() && group.info().lag() > 0)
                    || (isSplit && group.info().lag() + group.info().pending() > 0)) {
                problems.add(
                        "Group '%s' of '%s' is ordered or is on other machines, so Redis cannot hold where it stands. Let it catch up, and run this again."
                                .formatted(group.name(), stream.name()));
            }
        }
    }
}
