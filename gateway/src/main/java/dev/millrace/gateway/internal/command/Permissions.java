package dev.millrace.gateway.internal.command;

import dev.millrace.Name;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Decides whether a client may run a command, before it runs or is queued. */
final class Permissions {
    // They return, or move, what a key holds.
    private static final Set<String> READ_AS_THEY_WRITE =
            Set.of("xreadgroup", "xclaim", "xautoclaim", "rename", "renamenx");

    private Permissions() {}

    static @Nullable Refusal refusalOf(Client client, Command command, Args args) {
        User user = client.user;
        if (user == null || !user.mayRun(command)) {
            return command.traits().contains("no_auth")
                    ? null
                    : user == null
                            ? new Refusal("NOAUTH Authentication required.")
                            : new Refusal("NOPERM User %s has no permissions to run the '%s' command"
                                    .formatted(user.name(), command.name()));
        }
        if (client.inWrongDatabase && command.writes()) {
            return Refusal.err(
                    "this connection asked for a database other than 0, which is the only one. Use database 0, or send SELECT 0.");
        }
        return user.hasAllKeys() || mayUseKeys(user, command, args) ? null : noKey();
    }

    private static boolean mayUseKeys(User user, Command command, Args args) {
        boolean reads = !command.writes()
                || READ_AS_THEY_WRITE.contains(command.name())
                || (command.name().equals("set")
                        && IntStream.range(3, args.size()).anyMatch(index -> args.isOption(index, "get", 0)));
        boolean isOnEveryKey = KeyCommands.isFlush(command) || command.name().equals("config|set");
        return !isOnEveryKey
                && command.keyIndexes(args).allMatch(index -> user.mayUse(args.name(index), reads, command.writes()));
    }

    static Refusal noKey() {
        return new Refusal("NOPERM No permissions to access a key");
    }

    /** For the commands that list keys, or that name one inside a value. */
    static boolean allows(Call call, Name key, boolean writes) {
        return call.client.user != null && call.client.user.mayUse(key, !writes, writes);
    }
}
