package dev.millrace.gateway.internal.command;

import dev.millrace.gateway.internal.resp.ReplyWriter;
import java.util.Objects;

/** PING, ECHO, SELECT, QUIT, RESET, AUTH, HELLO and ACL WHOAMI. */
final class ConnectionCommands {

    private ConnectionCommands() {}

    static void ping(Call call) {
        switch (call.args.size()) {
            case 1 -> call.out.status("PONG");
            case 2 -> echo(call);
            default -> throw Refusal.arity("ping");
        }
    }

    static void echo(Call call) {
        call.out.bulk(call.args.bytes(1));
    }

    static void select(Call call) {
        long index = call.args.integer(1);
        if (index != (int) index) {
            throw Refusal.err("value is out of range, value must between -2147483648 and 2147483647");
        }
        call.client.inWrongDatabase = index != 0;
        if (index != 0) {
            throw Refusal.err("DB index is out of range");
        }
        call.out.ok();
    }

    static void quit(Call call) {
        call.client.closing = true;
        call.out.ok();
    }

    static void auth(Call call) {
        Args args = call.args;
        if (args.has(3)) {
            throw Refusal.syntax();
        }
        if (!args.has(2) && call.dispatcher.logins.users().forNewClient() != null) {
            throw Refusal.err("AUTH <password> called without any password configured for the default user. Are you"
                    + " sure your configuration is correct?");
        }
        if (call.dispatcher.logins.logIn(
                call, args.has(2) ? args.text(1) : User.DEFAULT, args.bytes(args.size() - 1))) {
            call.out.ok();
        }
    }

    static void whoAmI(Call call) {
        call.out.bulk(Objects.requireNonNull(call.client.user).name());
    }

    static void reset(Call call) {
        Client client = call.client;
        client.transaction = null;
        call.dispatcher.watches.clear(client);
        client.name = "";
        client.inWrongDatabase = false;
        client.user = call.dispatcher.logins.users().forNewClient();
        call.out.useResp3(false);
        call.out.status("RESET");
    }

    static void hello(Call call) {
        Args args = call.args;
        long version = call.out.isResp3() ? 3 : 2;
        if (args.has(1)) {
            version = args.integer(1, "Protocol version is not an integer or out of range");
        }
        if (version != 2 && version != 3) {
            throw new Refusal("NOPROTO unsupported protocol version");
        }
        int userIndex = 0;
        String name = call.client.name;
        for (int i = 2; args.has(i); i++) {
            if (args.isOption(i, "auth", 2)) {
                userIndex = i + 1;
                i += 2;
            } else if (args.isOption(i, "setname", 1)) {
                name = ClientCommands.label(args, ++i, "Client names");
            } else {
                throw Refusal.err("Syntax error in HELLO option '" + args.quote(i) + "'");
            }
        }
        if (userIndex != 0 && !call.dispatcher.logins.logIn(call, args.text(userIndex), args.bytes(userIndex + 1))) {
            return;
        }
        if (!call.client.isAuthenticated()) {
            throw new Refusal("NOAUTH HELLO must be called with the client already authenticated, otherwise the HELLO"
                    + " <proto> AUTH <user> <pass> option can be used to authenticate the client and select the RESP"
                    + " protocol version at the same time");
        }
        call.client.name = name;
        ReplyWriter out = call.out;
        out.useResp3(version == 3);
        out.map(7).bulk("server").bulk("redis");
        out.bulk("version").bulk(InfoCommand.REDIS_VERSION);
        out.bulk("proto").integer(version);
        out.bulk("id").integer(call.client.id);
        out.bulk("mode").bulk("standalone");
        out.bulk("role").bulk("master");
        out.bulk("modules").array(0);
    }
}
