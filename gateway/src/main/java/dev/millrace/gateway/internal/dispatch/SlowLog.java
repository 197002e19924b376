package dev.millrace.gateway.internal.dispatch;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.millrace.gateway.internal.request.Request;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Set;

/** The latest commands that took long. */
public final class SlowLog {
    private static final int MOST_WORDS = 32;
    private static final int LONGEST_WORD = 128;

    // Their arguments can be passwords, or they are meant to wait.
    private static final Set<String> NEVER_NOTED = Set.of("auth", "hello", "exec", "wait", "waitaof");

    public record Noted(long id, long atSeconds, long micros, List<String> words, String address, String name) {}

    public final Deque<Noted> latestFirst = new ArrayDeque<>();
    private long nextId;

    void note(Client client, Request request, long elapsedNs, Config config) {
        long micros = elapsedNs / 1000;
        if (micros < config.slowMicros
                || config.slowMicros < 0
                || NEVER_NOTED.contains(request.command().name())) {
            return;
        }
        int count = request.args().size();
        List<String> words = new ArrayList<>();
        for (byte[] word : request.args().from(0).subList(0, count > MOST_WORDS ? MOST_WORDS - 1 : count)) {
            words.add(new String(word, 0, Math.min(word.length, LONGEST_WORD), ISO_8859_1)
                    + (word.length > LONGEST_WORD ? "... (%d more bytes)".formatted(word.length - LONGEST_WORD) : ""));
        }
        if (count > MOST_WORDS) {
            words.add("... (%d more arguments)".formatted(count - words.size()));
        }
        latestFirst.push(
                new Noted(nextId++, System.currentTimeMillis() / 1000, micros, words, client.address, client.name));
        while (latestFirst.size() > config.slowLogLength) {
            latestFirst.removeLast();
        }
    }
}
