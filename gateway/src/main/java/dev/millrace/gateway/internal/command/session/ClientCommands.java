package dev.millrace.gateway.internal.command.session;

import dev.millrace.gateway.internal.access.User;
import dev.millrace.gateway.internal.dispatch.Call;
import dev.millrace.gateway.internal.dispatch.Client;
import dev.millrace.gateway.internal.dispatch.Transaction;
import dev.millrace.gateway.internal.dispatch.Waiter;
import dev.millrace.gateway.internal.request.Args;
import dev.millrace.gateway.internal.request.Refusal;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** CLIENT's subcommands. */
public final class ClientCommands {
    private static final int LONGEST_LABEL = 1024;

    private ClientCommands() {}

    public static void id(Call call) {
        call.out.integer(call.client.id);
    }

    public static void setName(Call call) {
        call.client.name = label(call.args, 2, "Client names");
        call.out.ok();
    }

    public static void getName(Call call) {
        if (call.client.name.isEmpty()) {
            call.out.nil();
        } else {
            call.out.bulk(call.client.name);
        }
    }

    public static void setInfo(Call call) {
        switch (call.args.word(2)) {
            case "lib-name" -> call.client.libraryName = label(call.args, 3, call.args.text(2));
            case "lib-ver" -> call.client.libraryVersion = label(call.args, 3, call.args.text(2));
            default -> throw Refusal.err("Unrecognized option '" + call.args.quote(2) + "'");
        }
        call.out.ok();
    }

    /** A word that is safe to show in CLIENT LIST. */
    static String label(Args args, int index, String what) {
        String label = args.text(index);
        if (label.chars().anyMatch(unit -> unit < '!' || unit > '~')) {
            throw Refusal.err(what + " cannot contain spaces, newlines or special characters.");
        }
        if (label.length() > LONGEST_LABEL) {
            throw Refusal.err(what + " cannot be longer than " + LONGEST_LABEL + " bytes.");
        }
        return label;
    }

    public static void list(Call call) {
        call.out.verbatim(select(call).stream().map(ClientCommands::describe).collect(Collectors.joining()));
    }

    private static Collection<Client> select(Call call) {
        Args args = call.args;
        Map<Long, Client> clients = call.shared.clients;
        if (!args.has(2)) {
            return clients.values();
        }
        if (args.size() == 4 && args.isOption(2, "type", 1)) {
            return isNormal(args, 3) ? clients.values() : List.of();
        }
        if (!args.isOption(2, "id", 1)) {
            throw Refusal.syntax();
        }
        return IntStream.range(3, args.size())
                .mapToObj(i -> clients.get(args.integer(i, "Invalid client ID")))
                .filter(Objects::nonNull)
                .distinct()
                .toList();
    }

    private static boolean isNormal(Args args, int index) {
        return switch (args.word(index)) {
            case "normal" -> true;
            case "master", "replica", "slave", "pubsub" -> false;
            default -> throw Refusal.err("Unknown client type '" + args.quote(index) + "'");
        };
    }

    public static void info(Call call) {
        call.out.verbatim(describe(call.client));
    }

    public static void kill(Call call) {
        Args args = call.args;
        boolean byAddress = args.size() == 3;
        boolean sparesCaller = !byAddress;
        Predicate<Client> chosen = client -> !byAddress || client.address.equals(args.text(2));
        for (int i = 2; !byAddress && args.has(i); i += 2) {
            if (!args.isOption(i, "skipme", 1)) {
                chosen = chosen.and(filterAt(call, i));
            } else if (args.word(i + 1).matches("yes|no")) {
                sparesCaller = args.word(i + 1).equals("yes");
            } else {
                throw Refusal.syntax();
            }
        }
        List<Client> doomed = new ArrayList<>(
                call.shared.clients.values().stream().filter(chosen).toList());
        if (sparesCaller) {
            doomed.remove(call.client);
        }
        if (byAddress && doomed.isEmpty()) {
            throw Refusal.err("No such client");
        }
        doomed.forEach(call.shared::kill);
        if (byAddress) {
            call.out.ok();
        } else {
            call.out.integer(doomed.size());
        }
    }

    private static Predicate<Client> filterAt(Call call, int index) {
        Args args = call.args;
        String value = args.has(index + 1) ? args.text(index + 1) : "";
        return switch (args.has(index + 1) ? args.word(index) : "") {
            case "id" -> {
                long id = args.integer(index + 1, 1, "client-id should be greater than 0");
                yield client -> client.id == id;
            }
            case "addr" -> client -> client.address.equals(value);
            case "laddr" -> client -> client.localAddress.equals(value);
            case "type" -> {
                boolean isNormal = isNormal(args, index + 1);
                yield client -> isNormal;
            }
            case "maxage" -> {
                long seconds = args.integer(index + 1, "maxage is not an integer or out of range");
                if (seconds <= 0) {
                    throw Refusal.err("maxage should be greater than 0");
                }
                yield client -> TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - client.connectedAtNs) >= seconds;
            }
            case "user" -> {
                if (call.shared.logins.users().find(value) == null) {
                    throw Refusal.err("No such user '" + args.quote(index + 1) + "'");
                }
                yield client -> client.user != null && client.user.name().equals(value);
            }
            default -> throw Refusal.syntax();
        };
    }

    private static String describe(Client client) {
        long nowNs = System.nanoTime();
        Transaction transaction = client.transaction;
        return "id=" + client.id
                + " addr=" + client.address
                + " laddr=" + client.localAddress
                + " name=" + client.name
                + " age=" + TimeUnit.NANOSECONDS.toSeconds(nowNs - client.connectedAtNs)
                + " idle=" + TimeUnit.NANOSECONDS.toSeconds(nowNs - client.activeAtNs)
                + " flags=" + (client.isBlocked() ? "b" : transaction != null ? "x" : "N")
                + " db=0 sub=0 psub=0 ssub=0"
                + " multi=" + (transaction == null ? -1 : transaction.size())
                + " multi-mem=" + client.queuedBytes()
                + " cmd=" + client.lastCommand
                + " user=" + (client.user == null ? User.DEFAULT : client.user.name())
                + " resp=" + (client.out().isResp3() ? 3 : 2)
                + " lib-name=" + client.libraryName
                + " lib-ver=" + client.libraryVersion
                + "\n";
    }

    public static void unblock(Call call) {
        Args args = call.args;
        if (args.has(4)) {
            throw args.subcommandSyntax();
        }
        boolean withError = args.isOption(3, "error", 0);
        if (args.has(3) && !withError && !args.isOption(3, "timeout", 0)) {
            throw Refusal.err("CLIENT UNBLOCK reason should be TIMEOUT or ERROR");
        }
        Client target = call.shared.clients.get(args.integer(2));
        Waiter waiter = target == null ? null : call.shared.waiters.of(target);
        if (waiter != null) {
            call.shared.waiters.end(
                    waiter, withError ? new Refusal("UNBLOCKED client unblocked via CLIENT UNBLOCK") : null);
        }
        call.out.integer(waiter == null ? 0 : 1);
    }
}
