package dev.millrace.gateway.internal.command.session;

import dev.millrace.gateway.internal.dispatch.Call;
import java.util.List;
import java.util.Locale;

/** The HELP subcommands. */
public final class Help {
    private static final String USAGE = """
            XGROUP CREATE <key> <group> <id|$> [MKSTREAM] [ENTRIESREAD <n>]: start a group after that ID.
            XGROUP SETID <key> <group> <id|$> [ENTRIESREAD <n>]: move a group's cursor.
            XGROUP DESTROY <key> <group>: delete a group and its pending list.
            XGROUP CREATECONSUMER <key> <group> <consumer>: add a consumer.
            XGROUP DELCONSUMER <key> <group> <consumer>: delete a consumer and drop its pending entries.
            XINFO STREAM <key> [FULL [COUNT <n>]]: describe a stream.
            XINFO GROUPS <key>: describe a stream's groups.
            XINFO CONSUMERS <key> <group>: describe a group's consumers.
            XINFO SHARES <key> <group>: give the home of each of a group's shares, in a cluster.
            ACL WHOAMI: give this connection's user.
            SLOWLOG GET [<count>]: give the latest slow commands.
            SLOWLOG LEN: count them.
            SLOWLOG RESET: forget them.
            CLIENT INFO: describe this connection.
            CLIENT KILL <address> | <ID|ADDR|LADDR|USER|TYPE|MAXAGE|SKIPME> <value> ...: close connections.
            CLIENT ID: give this connection's number.
            CLIENT SETNAME <name>: name this connection.
            CLIENT GETNAME: give this connection's name.
            CLIENT SETINFO <LIB-NAME|LIB-VER> <value>: say which library is connecting.
            CLIENT LIST [TYPE <type> | ID <id> ...]: describe connections.
            CLIENT UNBLOCK <id> [TIMEOUT|ERROR]: end a connection's blocking read.
            COMMAND INFO [<command> ...]: give arities, flags and key positions.
            COMMAND COUNT: give the number of commands.
            COMMAND LIST [FILTERBY <ACLCAT|PATTERN|MODULE> <value>]: give the commands' names.
            COMMAND GETKEYS <command> [<arg> ...]: pick out a command's keys.
            CONFIG GET <pattern> ...: give the settings that match.
            CONFIG SET <name> <value> ...: change the stream-* and slowlog-* settings.
            CONFIG RESETSTAT: zero INFO's counters.
            MEMORY USAGE <key> [SAMPLES <n>]: give the size of a stream's files.
            FUNCTION FLUSH [SYNC|ASYNC]: do nothing, as there are no functions.
            """;

    private Help() {}

    public static void reply(Call call) {
        String prefix = call.args.word(0).toUpperCase(Locale.ROOT) + " ";
        List<String> lines =
                USAGE.lines().filter(line -> line.startsWith(prefix)).toList();
        call.out.array(1 + lines.size()).status(prefix + "<subcommand> [<arg> ...]");
        lines.forEach(line -> call.out.status(line.substring(prefix.length())));
    }
}
