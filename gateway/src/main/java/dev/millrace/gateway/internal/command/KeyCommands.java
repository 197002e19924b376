package dev.millrace.gateway.internal.command;

import dev.millrace.DamagedStoreException;
import dev.millrace.Name;
import dev.millrace.StreamStore;
import dev.millrace.gateway.internal.resp.ReplyWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The commands on keys, every one of which is a stream. */
final class KeyCommands {
    private static final int DEFAULT_SCAN_COUNT = 10;

    private KeyCommands() {}

    static void delete(Call call) {
        call.out.integer(
                deleteAll(call, call.args.from(1).stream().map(Name::of).toList()));
    }

    static void exists(Call call) {
        call.out.integer(IntStream.range(1, call.args.size())
                .filter(i -> call.findStream(i).isPresent())
                .count());
    }

    static void type(Call call) {
        call.out.status(call.findStream(1).isPresent() ? "stream" : "none");
    }

    static void rename(Call call) {
        if (!call.store.renameStream(call.args.name(1), call.args.name(2))) {
            throw Refusal.noSuchKey();
        }
        call.signal(1);
        call.signal(2);
        call.out.ok();
    }

    static void keys(Call call) {
        KeyPattern glob = new KeyPattern(call.args.text(1));
        writeNames(
                call.out,
                call.store.streamNames().stream().filter(glob::matches).toList());
    }

    /** Walks the names in order of their hash, so that a cursor stays valid whatever is created or deleted. */
    static void scan(Call call) {
        Args args = call.args;
        long cursor = parseCursor(args.text(1));
        long count = DEFAULT_SCAN_COUNT;
        KeyPattern glob = new KeyPattern("*");
        boolean wantsStreams = true;
        for (int i = 2; args.has(i); i += 2) {
            if (args.isOption(i, "count", 1)) {
                count = args.atLeast(i + 1, 1, "syntax error");
            } else if (args.isOption(i, "match", 1)) {
                glob = new KeyPattern(args.text(i + 1));
            } else if (args.isOption(i, "type", 1)) {
                wantsStreams = args.isOption(i + 1, "stream", 0);
            } else {
                throw Refusal.syntax();
            }
        }
        TreeMap<Long, List<Name>> ahead = call.store.streamNames().stream()
                .filter(name -> Long.compareUnsigned(position(name), cursor) >= 0)
                .collect(Collectors.groupingBy(KeyCommands::position, TreeMap::new, Collectors.toList()));
        List<Name> visited = new ArrayList<>();
        while (visited.size() < count && !ahead.isEmpty()) {
            visited.addAll(ahead.pollFirstEntry().getValue());
        }
        call.out.array(2).bulk(ahead.isEmpty() ? "0" : ahead.firstKey().toString());
        writeNames(
                call.out, wantsStreams ? visited.stream().filter(glob::matches).toList() : List.of());
    }

    private static long position(Name name) {
        return Integer.toUnsignedLong(name.hashCode());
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

    static void dbsize(Call call) {
        call.out.integer(call.store.streamNames().size());
    }

    static void flush(Call call) {
        if (call.args.has(2) || !isFlushMode(call.args, 1)) {
            throw Refusal.syntax();
        }
        deleteAll(call, call.store.streamNames());
        call.out.ok();
    }

    private static int deleteAll(Call call, List<Name> names) {
        // Protected streams go first, so that the store's refusal comes before anything is lost.
        Map<Boolean, List<Name>> byProtection =
                names.stream().collect(Collectors.partitioningBy(name -> isProtected(call.store, name)));
        int deleted = 0;
        for (boolean protection : List.of(true, false)) {
            for (Name name : byProtection.getOrDefault(protection, List.of())) {
                deleted += call.store.deleteStream(name) ? 1 : 0;
                call.dispatcher.waiters.signal(name);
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
    static void flushFunctions(Call call) {
        if (call.args.has(3)) {
            throw Refusal.subcommandSyntax(call.args);
        }
        if (!isFlushMode(call.args, 2)) {
            throw Refusal.err("FUNCTION FLUSH only supports SYNC|ASYNC option");
        }
        call.out.ok();
    }

    private static boolean isFlushMode(Args args, int index) {
        return !args.has(index) || args.isOption(index, "sync", 0) || args.isOption(index, "async", 0);
    }

    static void memoryUsage(Call call) {
        for (int i = 3; call.args.has(i); i += 2) {
            if (!call.args.isOption(i, "samples", 1)) {
                throw Refusal.syntax();
            }
            call.args.atLeast(i + 1, 0, "syntax error");
        }
        call.findStream(2)
                .ifPresentOrElse(stream -> call.out.integer(stream.stats().diskBytes()), call.out::nil);
    }
}
