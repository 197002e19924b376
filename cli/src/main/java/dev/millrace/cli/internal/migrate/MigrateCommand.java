package dev.millrace.cli.internal.migrate;

import dev.millrace.Name;
import dev.millrace.StoreOptions;
import dev.millrace.StreamStore;
import dev.millrace.cli.internal.shell.Failure;
import dev.millrace.cli.internal.shell.Progress;
import dev.millrace.cli.internal.shell.StopSignal;
import dev.millrace.cli.internal.shell.Subcommand;
import dev.millrace.gateway.CommandSession;
import dev.millrace.internal.text.Units;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "migrate",
        header = "Copy streams from Redis or to it, with their groups and pending entries.",
        description =
                "It never changes the source, goes on where it was after a kill, and ends by comparing both sides. It refuses a target that is not its own unchanged copy. Exits with 1 if the sides differ or anything was left behind.",
        footer = {
            "  millrace migrate --from redis://old-host:6379 --follow",
            "  millrace migrate 'orders*' --to redis://127.0.0.1:6379"
        })
public final class MigrateCommand extends Subcommand {
    private static final Duration ROUND = Duration.ofMillis(200);
    private static final Duration RETRY = Duration.ofSeconds(1);

    @Parameters(paramLabel = "PATTERN", description = "The streams, as globs. Default: all.")
    private List<Name> patterns = new ArrayList<>();

    @Option(
            names = "--from",
            paramLabel = "URL",
            description = "redis://[USER@]HOST[:PORT][/DATABASE], or rediss:// for TLS.")
    private @Nullable String from;

    @Option(names = "--to", paramLabel = "URL", description = "The same, to copy the other way.")
    private @Nullable String to;

    @Option(
            names = {"-f", "--follow"},
            description =
                    "Keep up with the source. At the cut-over, stop its clients, and then press Ctrl-C or send SIGTERM.")
    private boolean follow;

    @Mixin
    private RedisOptions redisOptions = new RedisOptions();

    private final Map<Name, Origin> followed = new TreeMap<>();
    private @Nullable String redisLife;
    private boolean isOutageReported;

    @Override
    public Integer call() throws Exception {
        require((from == null) != (to == null), "Give either --from or --to");
        StopSignal signal = follow ? new StopSignal(Duration.ofDays(1)) : null;
        return signal != null ? signal.run(console(), () -> migrate(signal)) : migrate(null) ? 0 : 1;
    }

    private boolean migrate(@Nullable StopSignal signal) throws IOException {
        while (true) {
            boolean isLastTry = signal == null || signal.requested().isDone();
            try (RedisSide redis = redisOptions.connect(Objects.requireNonNullElse(from, to), console());
                    StreamStore store = from != null
                            ? directory().open(StoreOptions.defaults())
                            : directory().openReadOnly()) {
                // A Redis that comes back empty has not deleted its streams. It has lost them.
                if (from != null && !redis.life().equals(redisLife)) {
                    followed.clear();
                }
                redisLife = redis.life();
                Side own = new StoreSide(store, CommandSession.on(store));
                return from != null ? copy(redis, own, signal) : copy(own, redis, signal);
            } catch (Setback setback) {
                if (signal == null || isLastTry || redisLife == null) {
                    throw new Failure(
                            setback.getMessage()
                                    + " Check the address, the login and the certificates, and run this again: it goes on where it was.",
                            setback);
                }
                if (!isOutageReported) {
                    isOutageReported = true;
                    console().warn(setback.getMessage() + " Trying again.");
                }
                signal.await(RETRY);
            }
        }
    }

    private boolean copy(Side source, Side target, @Nullable StopSignal signal) {
        List<Name> globs = patterns.isEmpty() ? List.of(Name.of("*")) : patterns;
        Migration migration = new Migration(source, target, globs, followed);
        try (Progress progress = new Progress(console(), "copied", true)) {
            if (signal != null) {
                migration.round(false, progress);
                isOutageReported = false;
                console()
                        .warn(
                                "Caught up, and following. Streams: %s. At the cut-over, stop the source's clients, and then press Ctrl-C."
                                        .formatted(Units.count(followed.size())));
                while (!signal.await(ROUND)) {
                    migration.round(false, progress);
                }
            }
            migration.round(true, progress);
        }
        List<String> differences = migration.finish();
        if (!differences.isEmpty()) {
            throw new Failure(
                    "The copy is not finished: %s. Stop the source's clients and run this again, or pass --follow. If a stream still differs, delete its copy first."
                            .formatted(String.join("; ", differences)));
        }
        String left = new Leftovers(source, target, globs, followed.keySet()).list();
        if (followed.isEmpty()) {
            throw new Failure("The source has no such stream. Check the address, its database and the patterns."
                    + (left.isEmpty() ? "" : " Not copied: " + left + "."));
        }
        console()
                .println("Both sides have the same entries, groups, consumers and pending entries. Streams: %s."
                        .formatted(Units.count(followed.size())));
        if (!left.isEmpty()) {
            console().flush();
            console().warn("Not copied: " + left + ".");
        }
        return left.isEmpty();
    }
}
