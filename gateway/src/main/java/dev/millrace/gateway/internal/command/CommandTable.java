package dev.millrace.gateway.internal.command;

import static dev.millrace.gateway.internal.request.Command.Keys.ALL;
import static dev.millrace.gateway.internal.request.Command.Keys.FIRST;
import static dev.millrace.gateway.internal.request.Command.Keys.FIRST_TWO;
import static dev.millrace.gateway.internal.request.Command.Keys.NONE;
import static dev.millrace.gateway.internal.request.Command.Keys.SECOND;

import dev.millrace.StreamStore;
import dev.millrace.gateway.GatewayOptions;
import dev.millrace.gateway.internal.access.Users;
import dev.millrace.gateway.internal.command.key.ExpiryCommands;
import dev.millrace.gateway.internal.command.key.KeyCommands;
import dev.millrace.gateway.internal.command.key.ValueCommands;
import dev.millrace.gateway.internal.command.session.ClientCommands;
import dev.millrace.gateway.internal.command.session.CommandCommands;
import dev.millrace.gateway.internal.command.session.ConfigCommands;
import dev.millrace.gateway.internal.command.session.ConnectionCommands;
import dev.millrace.gateway.internal.command.session.Help;
import dev.millrace.gateway.internal.command.session.InfoCommand;
import dev.millrace.gateway.internal.command.session.ServerCommands;
import dev.millrace.gateway.internal.command.session.SlowLogCommands;
import dev.millrace.gateway.internal.command.session.TransactionCommands;
import dev.millrace.gateway.internal.command.stream.AppendCommands;
import dev.millrace.gateway.internal.command.stream.ClaimCommands;
import dev.millrace.gateway.internal.command.stream.FindCommands;
import dev.millrace.gateway.internal.command.stream.GroupCommands;
import dev.millrace.gateway.internal.command.stream.GroupRead;
import dev.millrace.gateway.internal.command.stream.MillraceCommands;
import dev.millrace.gateway.internal.command.stream.PendingCommands;
import dev.millrace.gateway.internal.command.stream.RangeCommands;
import dev.millrace.gateway.internal.command.stream.RemovalCommands;
import dev.millrace.gateway.internal.command.stream.StreamInfoCommands;
import dev.millrace.gateway.internal.command.stream.StreamRead;
import dev.millrace.gateway.internal.dispatch.Call;
import dev.millrace.gateway.internal.dispatch.Dispatcher;
import dev.millrace.gateway.internal.dispatch.Shared;
import dev.millrace.gateway.internal.dispatch.Workers;
import dev.millrace.gateway.internal.request.Command;
import dev.millrace.gateway.internal.request.Commands;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Every command, with the arity and flags that Redis gives it. */
public final class CommandTable {
    private static final String WRITE = "write @write @stream @slow";
    private static final String FAST_WRITE = "write fast @write @stream @fast";
    private static final String GROW = "write denyoom @write @stream @slow";
    private static final String FAST_GROW = "write denyoom fast @write @stream @fast";
    private static final String READ = "readonly @read @stream @slow";
    private static final String BLOCKING_READ = "readonly blocking movablekeys @read @stream @slow @blocking";
    private static final String BLOCKING_WRITE = "write blocking movablekeys @write @stream @slow @blocking";
    private static final String KEY_READ = "readonly fast @keyspace @read @fast";
    private static final String KEY_WRITE = "write @keyspace @write @slow";
    private static final String FAST_KEY_WRITE = "write fast @keyspace @write @fast";
    private static final String VALUE_WRITE = "write denyoom @write @string @slow";
    private static final String WAITING = "blocking @slow @blocking @connection";
    private static final String SLOW_LOG = "admin loading stale @admin @slow @dangerous";
    private static final String GREETING = "noscript loading stale fast no_auth allow_busy @fast @connection";
    private static final String SESSION = "loading stale fast @fast @connection";
    private static final String CLIENT = "noscript loading stale @slow @connection";
    private static final String ABOUT = "loading stale @slow @connection";
    private static final String ADMIN = "admin noscript loading stale @admin @slow @dangerous";
    private static final String TRANSACTION = "noscript loading stale fast allow_busy @fast @transaction";

    public static final Commands COMMANDS = new Commands();

    private static final Map<String, Consumer<Call>> HANDLERS = new HashMap<>();

    static {
        addStreamCommands();
        addKeyCommands();
        addValueCommands();
        addConnectionCommands();
        addServerCommands();
    }

    private CommandTable() {}

    /** Without {@code workers}, a command that waits holds up the calling thread. */
    public static Dispatcher dispatcher(
            StreamStore store, GatewayOptions options, Users users, @Nullable Workers workers) {
        return new Dispatcher(new Shared(store, options, COMMANDS, users, workers), HANDLERS);
    }

    private static void addStreamCommands() {
        add("xadd", -5, FAST_GROW, FIRST, AppendCommands::xadd);
        add("xtrim", -4, WRITE, FIRST, slowInCluster(AppendCommands::xtrim));
        add("xsetid", -3, FAST_GROW, FIRST, slow(AppendCommands::xsetid));
        add("xcfgset", -2, FAST_WRITE, FIRST, slow(AppendCommands::xcfgset));
        add("xlen", 2, "readonly fast @read @stream @fast", FIRST, RangeCommands::xlen);
        add("xrange", -4, READ, FIRST, RangeCommands::xrange);
        add("xrevrange", -4, READ, FIRST, RangeCommands::xrevrange);
        add("mr.find", -4, READ, FIRST, FindCommands::find);
        add("mr.latest", -3, READ, FIRST, FindCommands::latest);
        add("xread", -4, BLOCKING_READ, NONE, StreamRead::xread);
        add("xreadgroup", -7, BLOCKING_WRITE, NONE, GroupRead::xreadgroup);
        add("xdel", -3, FAST_WRITE, FIRST, slowInCluster(RemovalCommands::xdel));
        add("xdelex", -5, FAST_WRITE, FIRST, slowInCluster(RemovalCommands::xdelex));
        add("xack", -4, FAST_WRITE, FIRST, slowInCluster(RemovalCommands::xack));
        add("xackdel", -6, FAST_WRITE, FIRST, slowInCluster(RemovalCommands::xackdel));
        add("xnack", -7, FAST_WRITE, FIRST, PendingCommands::xnack);
        add("xpending", -3, READ, FIRST, PendingCommands::xpending);
        add("xclaim", -6, FAST_WRITE, FIRST, ClaimCommands::xclaim);
        add("xautoclaim", -6, FAST_WRITE, FIRST, ClaimCommands::xautoclaim);
        add("xgroup|create", -5, GROW, SECOND, slow(GroupCommands::create));
        add("xgroup|setid", -5, WRITE, SECOND, slow(GroupCommands::setId));
        add("xgroup|destroy", 4, WRITE, SECOND, slow(GroupCommands::destroy));
        add("xgroup|createconsumer", 5, GROW, SECOND, slow(GroupCommands::createConsumer));
        add("xgroup|delconsumer", 5, WRITE, SECOND, slow(GroupCommands::deleteConsumer));
        add("xgroup|help", 2, "loading stale @stream @slow", NONE, Help::reply);
        add("xinfo|stream", -3, READ, SECOND, StreamInfoCommands::stream);
        add("xinfo|groups", 3, READ, SECOND, StreamInfoCommands::groups);
        add("xinfo|consumers", 4, READ, SECOND, StreamInfoCommands::consumers);
        add("xinfo|shares", 4, READ, SECOND, StreamInfoCommands::shares);
        add("mr.token", 5, "readonly fast @read @stream @fast", FIRST, MillraceCommands::token);
        add("xinfo|help", 2, "loading stale @stream @slow", NONE, Help::reply);
        add("mr.config", -2, WRITE, FIRST, slow(MillraceCommands::config));
        add("mr.schedule", -6, FAST_GROW, FIRST, slow(MillraceCommands::schedule));
        add("mr.cancel", 3, FAST_WRITE, FIRST, slowInCluster(MillraceCommands::cancel));
    }

    private static void addKeyCommands() {
        add("del", -2, KEY_WRITE, ALL, KeyCommands::delete);
        add("unlink", -2, FAST_KEY_WRITE, ALL, KeyCommands::delete);
        add("exists", -2, KEY_READ, ALL, KeyCommands::exists);
        add("type", 2, KEY_READ, FIRST, KeyCommands::type);
        add("rename", 3, KEY_WRITE, FIRST_TWO, slow(KeyCommands::rename));
        add("renamenx", 3, FAST_KEY_WRITE, FIRST_TWO, slow(KeyCommands::rename));
        Stream.of("expire", "pexpire", "expireat", "pexpireat")
                .forEach(name -> add(name, -3, FAST_KEY_WRITE, FIRST, ExpiryCommands::expire));
        Stream.of("ttl", "pttl", "expiretime", "pexpiretime")
                .forEach(name -> add(name, 2, KEY_READ, FIRST, ExpiryCommands::timeLeft));
        add("persist", 2, FAST_KEY_WRITE, FIRST, ExpiryCommands::persist);
        add("keys", 2, "readonly @keyspace @read @slow @dangerous", NONE, slow(KeyCommands::keys));
        add("scan", -2, "readonly @keyspace @read @slow", NONE, KeyCommands::scan);
        add("dbsize", 1, KEY_READ, NONE, slow(KeyCommands::dbsize));
        add("flushdb", -1, KEY_WRITE + " @dangerous", NONE, KeyCommands::flush);
        add("flushall", -1, KEY_WRITE + " @dangerous", NONE, KeyCommands::flush);
        add("memory|usage", -3, "readonly @read @slow", SECOND, KeyCommands::memoryUsage);
        add("memory|help", 2, "loading stale @slow", NONE, Help::reply);
        add("function|flush", -2, "write noscript @write @slow @scripting", NONE, KeyCommands::flushFunctions);
        add("function|help", 2, "loading stale @slow @scripting", NONE, Help::reply);
    }

    private static void addValueCommands() {
        add("get", 2, "readonly fast @read @string @fast", FIRST, ValueCommands::get);
        add("set", -3, VALUE_WRITE, FIRST, changingValue(ValueCommands::set));
        add("setnx", 3, "write denyoom fast @write @string @fast", FIRST, changingValue(ValueCommands::setIfAbsent));
        Stream.of("setex", "psetex")
                .forEach(name -> add(name, 4, VALUE_WRITE, FIRST, changingValue(ValueCommands::setWithExpiry)));
    }

    private static void addConnectionCommands() {
        add("reset", 1, GREETING, NONE, ConnectionCommands::reset);
        add("acl|whoami", 2, "noscript loading stale @slow", NONE, ConnectionCommands::whoAmI);
        add("acl|help", 2, "loading stale @slow", NONE, Help::reply);
        add("client|info", 2, CLIENT, NONE, ClientCommands::info);
        add("client|kill", -3, ADMIN + " @connection", NONE, ClientCommands::kill);
        add("watch", -2, TRANSACTION, ALL, TransactionCommands::watch);
        add("unwatch", 1, TRANSACTION, NONE, TransactionCommands::unwatch);
        add("wait", 3, WAITING, NONE, ServerCommands::waitForReplicas);
        add("waitaof", 4, WAITING, NONE, ServerCommands::waitForDisks);
        add("ping", -1, "fast @fast @connection", NONE, ConnectionCommands::ping);
        add("echo", 2, SESSION, NONE, ConnectionCommands::echo);
        add("select", 2, SESSION, NONE, ConnectionCommands::select);
        add("quit", -1, GREETING, NONE, ConnectionCommands::quit);
        add("hello", -1, GREETING, NONE, ConnectionCommands::hello);
        add("auth", -2, GREETING, NONE, ConnectionCommands::auth);
        add("client|id", 2, CLIENT, NONE, ClientCommands::id);
        add("client|setname", 3, CLIENT, NONE, ClientCommands::setName);
        add("client|getname", 2, CLIENT, NONE, ClientCommands::getName);
        add("client|setinfo", 4, CLIENT, NONE, ClientCommands::setInfo);
        add("client|list", -2, ADMIN + " @connection", NONE, ClientCommands::list);
        add("client|unblock", -3, ADMIN + " @connection", NONE, ClientCommands::unblock);
        add("client|help", 2, ABOUT, NONE, Help::reply);
        add("multi", 1, TRANSACTION, NONE, TransactionCommands::multi);
        add("exec", 1, "noscript loading stale skip_slowlog @slow @transaction", NONE, TransactionCommands::exec);
        add("discard", 1, TRANSACTION, NONE, TransactionCommands::discard);
    }

    private static void addServerCommands() {
        add("time", 1, "loading stale fast @fast", NONE, ServerCommands::time);
        add("role", 1, "noscript loading stale fast @admin @fast @dangerous", NONE, ServerCommands::role);
        add("slowlog|get", -2, SLOW_LOG, NONE, SlowLogCommands::get);
        add("slowlog|len", 2, SLOW_LOG, NONE, SlowLogCommands::length);
        add("slowlog|reset", 2, SLOW_LOG, NONE, SlowLogCommands::reset);
        add("slowlog|help", 2, "loading stale @slow", NONE, Help::reply);
        add("info", -1, "loading stale @slow @dangerous", NONE, InfoCommand::info);
        add("config|get", -3, ADMIN, NONE, ConfigCommands::get);
        add("config|set", -4, ADMIN, NONE, slow(ConfigCommands::set));
        add("config|resetstat", 2, ADMIN, NONE, ConfigCommands::resetStat);
        add("config|help", 2, "loading stale @slow", NONE, Help::reply);
        add("command", -1, ABOUT, NONE, CommandCommands::info);
        add("command|info", -2, ABOUT, NONE, CommandCommands::info);
        add("command|count", 2, ABOUT, NONE, CommandCommands::count);
        add("command|list", -2, ABOUT, NONE, CommandCommands::list);
        add("command|getkeys", -3, ABOUT, NONE, CommandCommands::getKeys);
        add("command|help", 2, ABOUT, NONE, Help::reply);
    }

    /** For a command that waits for the disk, or looks at every key. */
    private static Consumer<Call> slow(Consumer<Call> handler) {
        return call -> {
            if (!call.movesToWorker(true)) {
                handler.accept(call);
            }
        };
    }

    private static Consumer<Call> changingValue(Consumer<Call> handler) {
        return call -> {
            if (!call.store.values().changeWouldWait() || !call.movesToWorker(true)) {
                handler.accept(call);
            }
        };
    }

    /** For one that waits only if there is a node to ask. */
    private static Consumer<Call> slowInCluster(Consumer<Call> handler) {
        return call -> {
            if (!call.shared.clustered || !call.movesToWorker(false)) {
                handler.accept(call);
            }
        };
    }

    private static void add(String name, int arity, String traits, Command.Keys keys, Consumer<Call> handler) {
        COMMANDS.add(Command.of(name, arity, traits, keys));
        HANDLERS.put(name, handler);
    }
}
