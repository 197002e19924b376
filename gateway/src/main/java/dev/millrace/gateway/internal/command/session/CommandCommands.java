package dev.millrace.gateway.internal.command.session;

import dev.millrace.gateway.internal.dispatch.Call;
import dev.millrace.gateway.internal.request.Args;
import dev.millrace.gateway.internal.request.Command;
import dev.millrace.gateway.internal.request.KeyPattern;
import dev.millrace.gateway.internal.request.Refusal;
import dev.millrace.gateway.internal.resp.ReplyWriter;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.function.Predicate;

/** COMMAND and its subcommands. There is no DOCS, so that redis-cli falls back on its own hints. */
public final class CommandCommands {
    private CommandCommands() {}

    public static void count(Call call) {
        call.out.integer(call.shared.commands.all().size());
    }

    public static void list(Call call) {
        List<Command> commands = call.shared
                .commands
                .allWithSubcommands()
                .filter(parseFilter(call.args))
                .toList();
        call.out.array(commands.size());
        commands.forEach(command -> call.out.bulk(command.name()));
    }

    private static Predicate<Command> parseFilter(Args args) {
        if (!args.has(2)) {
            return command -> true;
        }
        if (args.size() != 5 || !args.isOption(2, "filterby", 2)) {
            throw Refusal.syntax();
        }
        return switch (args.word(3)) {
            case "module" -> command -> false;
            case "aclcat" -> command -> command.traits().contains("@" + args.word(4));
            case "pattern" -> command -> new KeyPattern(args.text(4).toLowerCase(Locale.ROOT)).matches(command.name());
            default -> throw Refusal.syntax();
        };
    }

    public static void info(Call call) {
        ReplyWriter out = call.out;
        if (!call.args.has(2)) {
            describeAll(out, call.shared.commands.all());
            return;
        }
        out.array(call.args.size() - 2);
        for (int i = 2; call.args.has(i); i++) {
            if (out.roomBytes() <= 0) {
                throw Refusal.replyTooLarge();
            }
            String name = call.args.word(i);
            call.shared
                    .commands
                    .allWithSubcommands()
                    .filter(command -> command.name().equals(name))
                    .findFirst()
                    .ifPresentOrElse(command -> describe(out, command), out::nil);
        }
    }

    private static void describeAll(ReplyWriter out, Collection<Command> commands) {
        out.array(commands.size());
        commands.forEach(command -> describe(out, command));
    }

    private static void describe(ReplyWriter out, Command command) {
        Command.Keys keys = command.keys();
        out.array(10).bulk(command.name()).integer(command.arity());
        writeTraits(out, command, false);
        out.integer(keys.first()).integer(keys.last()).integer(keys.first() == 0 ? 0 : 1);
        writeTraits(out, command, true);
        // No tips and no key specifications: they guide cluster clients.
        out.set(0).set(0);
        describeAll(out, command.subcommands().values());
    }

    private static void writeTraits(ReplyWriter out, Command command, boolean categories) {
        List<String> traits = command.traits().stream()
                .filter(trait -> trait.startsWith("@") == categories)
                .toList();
        out.set(traits.size());
        traits.forEach(out::status);
    }

    public static void getKeys(Call call) {
        Args args = new Args(call.args.from(2));
        Command command = call.shared.commands.find(args);
        if (command == null) {
            throw Refusal.err("Invalid command specified");
        }
        Command.Keys keys = command.keys();
        boolean movable = command.traits().contains("movablekeys");
        if (keys.first() == 0 && !movable) {
            throw Refusal.err("The command has no key arguments");
        }
        if (!command.accepts(args.size())) {
            throw Refusal.err("Invalid number of arguments specified for command");
        }
        List<byte[]> found = command.keyIndexes(args).mapToObj(args::bytes).toList();
        if (found.isEmpty()) {
            throw Refusal.err("Invalid arguments specified for command");
        }
        call.out.array(found.size());
        found.forEach(call.out::bulk);
    }
}
