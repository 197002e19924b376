package dev.millrace.gateway.internal.access;

import dev.millrace.gateway.internal.request.Args;
import dev.millrace.gateway.internal.request.Command;
import dev.millrace.gateway.internal.request.Refusal;
import dev.millrace.gateway.internal.request.Request;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Decides whether a client may run a command, before it runs or is queued. */
public final class Permissions {
    // They return, or move, what a key holds.
    private static final Set<String> READ_AS_THEY_WRITE =
            Set.of("xreadgroup", "xclaim", "xautoclaim", "rename", "renamenx");

    private Permissions() {}

    /** {@code user} is null for a client that has not logged in. */
    public static @Nullable Refusal refusalOf(@Nullable User user, Request request) {
        Refusal refusal = refusalByOwnRules(user, request);
        return refusal != null
                        && user != null
                        && user.selectors().stream().anyMatch(selector -> refusalOf(selector, request) == null)
                ? null
                : refusal;
    }

    private static @Nullable Refusal refusalByOwnRules(@Nullable User user, Request request) {
        Command command = request.command();
        if (user == null || !user.mayRun(command.name())) {
            return command.traits().contains("no_auth")
                    ? null
                    : user == null
                            ? new Refusal("NOAUTH Authentication required.")
                            : new Refusal("NOPERM User %s has no permissions to run the '%s' command"
                                    .formatted(user.name(), command.name()));
        }
        return user.hasAllKeys() || mayUseKeys(user, command, request.args()) ? null : noKey();
    }

    private static boolean mayUseKeys(User user, Command command, Args args) {
        boolean reads = !command.writes()
                || READ_AS_THEY_WRITE.contains(command.name())
                || (command.name().equals("set")
                        && IntStream.range(3, args.size()).anyMatch(index -> args.isOption(index, "get", 0)));
        boolean isOnEveryKey = command.isFlush() || command.name().equals("config|set");
        return !isOnEveryKey
                && command.keyIndexes(args).allMatch(index -> user.mayUse(args.name(index), reads, command.writes()));
    }

    public static Refusal noKey() {
        return new Refusal("NOPERM No permissions to access a key");
    }
}
