package dev.millrace.gateway.internal.request;

import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The commands that there are, by name. */
public final class Commands {
    private static final int LONGEST_QUOTED_ARGUMENTS = 128;

    private final Map<String, Command> byName = new LinkedHashMap<>();

    public void add(Command command) {
        String[] names = command.name().split("\\|", 2);
        if (names.length == 1) {
            byName.put(names[0], command);
        } else {
            byName.computeIfAbsent(names[0], parent -> Command.of(parent, -2, "@slow", Command.Keys.NONE))
                    .subcommands()
                    .put(names[1], command);
        }
    }

    public Collection<Command> all() {
        return byName.values();
    }

    public Stream<Command> allWithSubcommands() {
        return all().stream()
                .flatMap(command -> Stream.concat(Stream.of(command), command.subcommands().values().stream()));
    }

    public @Nullable Command find(String name) {
        return byName.get(name.toLowerCase(Locale.ROOT));
    }

    /** The command or subcommand that the words name, whatever their number. */
    public @Nullable Command find(Args args) {
        Command command = byName.get(args.word(0));
        return command == null || command.subcommands().isEmpty() || !args.has(1)
                ? command
                : command.subcommands().get(args.word(1));
    }

    public boolean mayWrite(List<byte[]> words) {
        Command command = words.isEmpty() ? null : find(new Args(words));
        return command != null
                && (command.writes()
                        || Set.of("multi", "exec", "config|set", "waitaof").contains(command.name()));
    }

    public Refusal unknown(Args args) {
        // Redisson takes "unknown command" to mean that it should send the script another way, and does so for ever.
        if (args.word(0).matches("(eval|evalsha|fcall)(_ro)?|script")) {
            return Refusal.err(
                    "Millrace runs no scripts. Send the script's commands themselves, inside MULTI if they belong together.");
        }
        if (find(args.word(0)) != null) {
            return Refusal.err("unknown subcommand '%s'. Try %s HELP."
                    .formatted(args.quoteBriefly(1), args.word(0).toUpperCase(Locale.ROOT)));
        }
        StringBuilder quoted = new StringBuilder();
        for (int i = 1; args.has(i) && quoted.length() < LONGEST_QUOTED_ARGUMENTS; i++) {
            int length = Math.min(args.quoteBriefly(i).length(), LONGEST_QUOTED_ARGUMENTS - quoted.length());
            quoted.append('\'').append(args.quoteBriefly(i), 0, length).append("' ");
        }
        return Refusal.err("unknown command '" + args.quoteBriefly(0) + "'"
                + (args.has(1) ? ", with args beginning with: " + quoted : ""));
    }
}
