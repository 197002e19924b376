package dev.millrace.gateway.internal.command.session;

import dev.millrace.gateway.internal.access.User;
import dev.millrace.gateway.internal.dispatch.Call;
import dev.millrace.gateway.internal.dispatch.Client;
import dev.millrace.gateway.internal.request.Args;
import dev.millrace.gateway.internal.request.Refusal;
import dev.millrace.gateway.internal.resp.ReplyWriter;
import java.util.Objects;

/** PING, ECHO, SELECT, QUIT, RESET, AUTH, HELLO and ACL WHOAMI. */
public final class ConnectionCommands {

    private ConnectionCommands() {}

    public static void ping(Call call) {
        if (call.shared.isCutOff()) {
            throw Refusal.cutOff();
        }
        switch (call.args.size()) {
            case 1 -> call.out.status("PONG");
            case 2 -> echo(call);
            default -> throw Refusal.arity("ping");
        }
    }

    public static void echo(Call call) {
        call.out.bulk(call.args.bytes(1));
    }

    public static void select(Call call) {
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

    public static void quit(Call call) {
        call.client.closing = true;
        call.out.ok();
    }

    public static void auth(Call call) {
        Args args = call.args;
        if (args.has(3)) {
            throw Refusal.syntax();
        }
        if (!args.has(2) && call.shared.logins.users().forNewClient() != null) {
            throw Refusal.err("AUTH <password> called without any password configured for the default user. Are you"
                    + " sure your configuration is correct?");
        }
        if (logIn(call, args.has(2) ? args.text(1) : User.DEFAULT, args.bytes(args.size() - 1))) {
            call.out.ok();
        }
    }

    /** False if the command has been put off, to be run again. */
    private static boolean logIn(Call call, String name, byte[] password) {
        long waitNs = call.mayWait() ? 0 : call.shared.logins.nsUntilTurn(call.client.address, name);
        if (waitNs > 0) {
            if (call.client.running != null) {
                // It would keep its transaction's keys from everyone meanwhile.
                throw Refusal.err("a login has just failed. Try again outside MULTI.");
            }
            call.putOff(waitNs);
            return false;
        }
        User user = call.shared.logins.logIn(call.client.address, name, password, call.client.trusted);
        if (user == null) {
            throw new Refusal("WRONGPASS invalid username-password pair or user is disabled.");
        }
        call.client.user = user;
        return true;
    }

    public static void whoAmI(Call call) {
        call.out.bulk(Objects.requireNonNull(call.client.user).name());
    }

    public static void reset(Call call) {
        Client client = call.client;
        call.shared.dropTransaction(client);
        client.name = "";
        client.inWrongDatabase = false;
        call.shared.logOut(client);
        call.out.useResp3(false);
        call.out.status("RESET");
    }

    public static void hello(Call call) {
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
        if (userIndex != 0 && !logIn(call, args.text(userIndex), args.bytes(userIndex + 1))) {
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
        out.bulk("role").bulk(call.shared.isCutOff() ? "replica" : "master");
        out.bulk("modules").array(0);
    }
}
