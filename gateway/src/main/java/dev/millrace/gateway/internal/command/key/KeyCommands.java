package dev.millrace.gateway.internal.command.key;

import dev.millrace.DamagedStoreException;
import dev.millrace.Name;
import dev.millrace.StreamStore;
import dev.millrace.Value;
import dev.millrace.Values;
import dev.millrace.gateway.internal.dispatch.Call;
import dev.millrace.gateway.internal.dispatch.Holds;
import dev.millrace.gateway.internal.request.Args;
import dev.millrace.gateway.internal.request.KeyPattern;
import dev.millrace.gateway.internal.request.Refusal;
import dev.millrace.gateway.internal.resp.ReplyWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The commands on keys, each of which is a stream or a small value. */
public final class KeyCommands {
    private static final int DEFAULT_SCAN_COUNT = 10;
    // Values come first in a walk, since RENAME can put a stream in the place of a value, but never the other way
    // round.
    private static final long FIRST_STREAM_CURSOR = 1L << 32;
    // A command on more keys than this goes to a worker.
    private static final int FEW_KEYS = 128;
    private static final int DELETED_AT_ONCE = 256;

    private KeyCommands() {}

    public static void delete(Call call) {
        List<Name> keys = new ArrayList<>(call.args.size() - 1);
        call.args.from(1).forEach(key -> keys.add(Name.of(key)));
        if (call.plans(steps -> steps.delete(keys))) {
            return;
        }
        boolean isQuick = keys.size() <= FEW_KEYS && !call.store.values().changeWouldWait();
        for (int i = 0; isQuick && i < keys.size(); i++) {
            isQuick = call.store.findStream(keys.get(i)).isEmpty();
        }
        if (isQuick) {
            call.out.integer(deleteValues(call, keys));
        } else if (!call.movesToWorker(true)) {
            call.out.integer(deleteAll(call, keys));
        }
    }

    public static void exists(Call call) {
        call.out.integer(IntStream.range(1, call.args.size())
                .filter(i -> !typeOf(call, call.args.name(i)).equals("none"))
                .count());
    }

    public static void type(Call call) {
        call.out.status(typeOf(call, call.args.name(1)));
    }

    private static String typeOf(Call call, Name key) {
        return call.store.findStream(key).isPresent()
                ? "stream"
                : call.store.values().get(key).isPresent() ? "string" : "none";
    }

    /** Those that the client may read. */
    private static List<Name> allKeys(Call call) {
        return Stream.concat(
                        call.store.streamNames().stream()
                                .filter(name -> call.store.findStream(name).isPresent()),
                        call.store.values().keys().stream())
                .filter(key -> call.client.mayUse(key, false))
                .distinct()
                .toList();
    }

    public static void rename(Call call) {
        Name from = call.args.name(1);
        Name to = call.args.name(2);
        boolean replaces = call.command.name().equals("rename");
        if (call.plans(steps -> {
            if (replaces && call.mayBeStream(to)) {
                call.client.requireRightTo("del", to);
            }
            steps.rename(from, to, replaces);
        })) {
            return;
        }
        String type = typeOf(call, from);
        if (type.equals("none")) {
            throw Refusal.noSuchKey();
        }
        boolean renamed = (replaces || typeOf(call, to).equals("none"))
                && (from.equals(to)
                        || (type.equals("stream")
                                ? moveStream(call, from, to, replaces)
                                : moveValue(call, from, to, replaces)));
        if (renamed && !from.equals(to)) {
            Stream.of(from, to).forEach(call::changed);
        }
        if (replaces && !renamed) {
            throw Refusal.noSuchKey();
        } else if (replaces) {
            call.out.ok();
        } else {
            call.out.integer(renamed ? 1 : 0);
        }
    }

    private static boolean moveStream(Call call, Name from, Name to, boolean replaces) {
        if (replaces && call.store.findStream(to).isPresent()) {
            call.client.requireRightTo("del", to);
        }
        boolean moved = replaces ? call.store.renameStream(from, to) : call.store.renameStreamIfAbsent(from, to);
        boolean unused = moved && replaces && call.store.values().remove(to);
        return moved;
    }

    private static boolean moveValue(Call call, Name from, Name to, boolean replaces) {
        if (call.store.findStream(to).isPresent()) {
            throw Refusal.wrongType();
        }
        Values values = call.store.values();
        Optional<Value> value = values.get(from);
        return value.isPresent()
                && (values.getAndUpdate(to, present -> replaces || present.isEmpty() ? value : present)
                                .isEmpty()
                        || replaces)
                && values.remove(from);
    }

    public static void keys(Call call) {
        KeyPattern glob = new KeyPattern(call.args.text(1));
        writeNames(call.out, allKeys(call).stream().filter(glob::matches).toList());
    }

    public static void scan(Call call) {
        Args args = call.args;
        long cursor = parseCursor(args.text(1));
        long count = DEFAULT_SCAN_COUNT;
        Predicate<Name> matches = key -> true;
        String type = null;
        for (int i = 2; args.has(i); i += 2) {
            if (args.isOption(i, "count", 1)) {
                count = args.atLeast(i + 1, 1, "syntax error");
            } else if (args.isOption(i, "match", 1)) {
                matches = new KeyPattern(args.text(i + 1))::matches;
            } else if (args.isOption(i, "type", 1)) {
                type = args.word(i + 1);
            } else {
                throw Refusal.syntax();
            }
        }
        if (count <= FEW_KEYS || !call.movesToWorker(true)) {
            List<Name> keys = new ArrayList<>();
            call.out.array(2).bulk(Long.toString(stride(call.store, cursor, Args.clamp(count), type, keys)));
            keys.removeIf(matches.negate().or(key -> !call.client.mayUse(key, false)));
            writeNames(call.out, keys);
        }
    }

    /** Returns the next cursor. A name that both a stream and a value have is of the type stream, and may come twice. */
    private static long stride(StreamStore store, long cursor, int count, @Nullable String type, List<Name> keys) {
        if (cursor >= 0 && cursor < FIRST_STREAM_CURSOR && (type == null || type.equals("string"))) {
            long next = store.values().scan(cursor, count, keys);
            keys.removeIf(key -> type != null && store.findStream(key).isPresent());
            if (next != 0) {
                return next;
            }
        }
        if (cursor < 0 || (type != null && !type.equals("stream"))) {
            return 0;
        }
        long next = store.scanStreamNames(Math.max(0, cursor - FIRST_STREAM_CURSOR), count - keys.size(), keys);
        return next == 0 ? 0 : FIRST_STREAM_CURSOR + next;
    }

    private static long parseCursor(String word) {
        try {
            return Long.parseUnsignedLong(word);
        } catch (NumberFormatException e) {
            throw Refusal.err("invalid cursor");
        }
    }

    private static void writeNames(ReplyWriter out, List<Name> names) {
        out.array(names.size());
        for (Name name : names) {
            if (out.roomBytes() <= 0) {
                throw Refusal.replyTooLarge();
            }
            out.bulk(name);
        }
    }

    public static void dbsize(Call call) {
        call.out.integer(allKeys(call).size());
    }

    public static void flush(Call call) {
        if (call.args.has(2) || !isFlushMode(call.args, 1)) {
            throw Refusal.syntax();
        }
        if (call.plans(steps -> steps.delete(Stream.concat(allKeys(call).stream(), call.plannedKeys(any -> true))
                .distinct()
                .toList()))) {
            return;
        }
        if (!call.movesToWorker(
                Stream.concat(call.store.streamNames().stream(), Stream.of(Holds.FLUSHING))
                        .collect(Collectors.toSet()),
                true)) {
            deleteAll(call, allKeys(call));
            call.out.ok();
        }
    }

    private static int deleteAll(Call call, List<Name> keys) {
        Map<Boolean, List<Name>> byType = keys.stream()
                .distinct()
                .collect(Collectors.partitioningBy(
                        key -> call.store.findStream(key).isPresent()));
        // Protected streams go first, so that the store's refusal comes before anything is lost.
        List<Name> streams = byType.getOrDefault(true, List.of()).stream()
                .collect(Collectors.groupingBy(
                        name -> !isProtected(call.store, name), TreeMap::new, Collectors.toList()))
                .values()
                .stream()
                .flatMap(List::stream)
                .toList();
        int deleted = 0;
        // In parts, since nobody can create a stream meanwhile.
        for (int first = 0; first < streams.size(); first += DELETED_AT_ONCE) {
            List<Name> part = streams.subList(first, Math.min(streams.size(), first + DELETED_AT_ONCE));
            deleted += call.store.deleteStreams(part);
            part.forEach(call::changed);
        }
        return deleted + deleteValues(call, byType.getOrDefault(false, List.of()));
    }

    private static int deleteValues(Call call, List<Name> keys) {
        int deleted = 0;
        for (Name key : keys) {
            if (call.store.values().remove(key)) {
                deleted++;
                call.changed(key);
            }
        }
        return deleted;
    }

    private static boolean isProtected(StreamStore store, Name name) {
        try {
            return store.findStream(name)
                    .filter(stream -> stream.settings().noDelete())
                    .isPresent();
        } catch (DamagedStoreException damaged) {
            // Deleting is one way to be rid of it.
            return false;
        }
    }

    /** There are never any functions, but test suites flush them. */
    public static void flushFunctions(Call call) {
        if (call.args.has(3)) {
            throw call.args.subcommandSyntax();
        }
        if (!isFlushMode(call.args, 2)) {
            throw Refusal.err("FUNCTION FLUSH only supports SYNC|ASYNC option");
        }
        call.out.ok();
    }

    private static boolean isFlushMode(Args args, int index) {
        return !args.has(index) || args.isOption(index, "sync", 0) || args.isOption(index, "async", 0);
    }

    public static void memoryUsage(Call call) {
        for (int i = 3; call.args.has(i); i += 2) {
            if (!call.args.isOption(i, "samples", 1)) {
                throw Refusal.syntax();
            }
            call.args.atLeast(i + 1, 0, "syntax error");
        }
        Name key = call.args.name(2);
        call.store
                .findStream(key)
                .map(stream -> stream.stats().diskBytes())
                .or(() -> call.store.values().get(key).map(value -> (long) key.toBytes().length + value.bytes().length))
                .ifPresentOrElse(call.out::integer, call.out::nil);
    }
}
