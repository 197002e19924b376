package dev.millrace.gateway.internal.command;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Set;

/** SLOWLOG, and the latest commands that took long. */
final class SlowLog {
    private static final int MOST_WORDS = 32;
    private static final int LONGEST_WORD = 128;
    private static final int DEFAULT_COUNT = 10;
    // Their arguments can be passwords, or they are meant to wait.
    private static final Set<String> NEVER_NOTED = Set.of("auth", "hello", "exec", "wait", "waitaof");

    private record Noted(long id, long atSeconds, long micros, List<String> words, String address, String name) {}

    private final Deque<Noted> latestFirst = new ArrayDeque<>();
    private long nextId;

    void note(Call call, long elapsedNs, Config config) {
        long micros = elapsedNs / 1000;
        if (micros < config.slowMicros || config.slowMicros < 0 || NEVER_NOTED.contains(call.command.name())) {
            return;
        }
        int count = call.args.size();
        List<String> words = new ArrayList<>();
        for (byte[] word : call.args.from(0).subList(0, count > MOST_WORDS ? MOST_WORDS - 1 : count)) {
            words.add(new String(word, 0, Math.min(word.length, LONGEST_WORD), ISO_8859_1)
                    + (word.length > LONGEST_WORD ? "... (%d more bytes)".formatted(word.length - LONGEST_WORD) : ""));
        }
        if (count > MOST_WORDS) {
            words.add("... (%d more arguments)".formatted(count - words.size()));
        }
        latestFirst.push(new Noted(
                nextId++, System.currentTimeMillis() / 1000, micros, words, call.client.address, call.client.name));
        while (latestFirst.size() > config.slowLogLength) {
            latestFirst.removeLast();
        }
    }

    static void get(Call call) {
        if (call.args.has(3)) {
            throw Refusal.subcommandSyntax(call.args);
        }
        long count = call.args.has(2)
                ? call.args.integer(2, -1, "count should be greater than or equal to -1")
                : DEFAULT_COUNT;
        List<Noted> shown = call.dispatcher.slowLog.latestFirst.stream()
                .limit(count < 0 ? Long.MAX_VALUE : count)
                .toList();
        call.out.array(shown.size());
        for (Noted noted : shown) {
            call.out
                    .array(6)
                    .integer(noted.id)
                    .integer(noted.atSeconds)
                    .integer(noted.micros)
                    .array(noted.words.size());
            noted.words.forEach(call.out::bulk);
            call.out.bulk(noted.address).bulk(noted.name);
        }
    }

    static void length(Call call) {
        call.out.integer(call.dispatcher.slowLog.latestFirst.size());
    }

    static void reset(Call call) {
        call.dispatcher.slowLog.latestFirst.clear();
        call.out.ok();
    }
}
