package dev.millrace.gateway.differential;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.StreamId;
import dev.millrace.gateway.support.Resp;
import dev.millrace.gateway.support.Wire;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Sends one episode to Redis and to the gateway, and finds the first reply that differs. */
final class Comparison {
    private static final long NEAR_MILLIS = Duration.ofHours(1).toMillis();
    private static final Pattern UNSETTLES_READ_COUNTER =
            Pattern.compile("(?i)^(XDEL|XACKDEL|XTRIM|XSETID)|MAXLEN|MINID|SETID|ENTRIESREAD|LASTID");
    // Where a node closes by bytes is a documented difference, so that limit is off.
    private static final List<String> RESET = Wire.split("CONFIG SET stream-node-max-bytes 0"
            + " stream-node-max-entries 100 stream-idmp-duration 1000 stream-idmp-maxsize 100");

    private final Reference redis;
    private final Wire gateway;
    private final AtomicLong gatewayClock;
    private final List<List<String>> queued = new ArrayList<>();
    private final Queue<String> trimmedById = new ArrayDeque<>();
    private AllowedDifferences allowed;
    private boolean redisGuesses;
    private boolean partedAsDocumented;

    long compared;

    Comparison(Reference redis, Wire gateway, AtomicLong gatewayClock) {
        this.redis = redis;
        this.gateway = gateway;
        this.gatewayClock = gatewayClock;
    }

    Optional<String> firstDifference(int protocol, List<List<String>> commands) throws IOException {
        for (List<String> reset : List.of(
                List.of("DISCARD"),
                List.of("HELLO", "" + protocol),
                List.of("SELECT", "0"),
                List.of("FLUSHALL"),
                RESET)) {
            assertThat(gateway.call(reset).type())
                    .as("%s", reset)
                    .isEqualTo(redis.call(reset).type());
        }
        gatewayClock.set(redis.call(List.of("TIME")).get(0).number() * 1000);
        allowed = new AllowedDifferences(gatewayClock.get());
        queued.clear();
        trimmedById.clear();
        redisGuesses = false;
        partedAsDocumented = false;
        for (List<String> command : commands) {
            Optional<String> difference = step(command);
            if (partedAsDocumented || (difference.isEmpty() && redisKeptAnEmptyNode())) {
                break;
            }
            if (difference.isPresent()) {
                return difference;
            }
        }
        return Optional.empty();
    }

    private Optional<String> step(List<String> command) throws IOException {
        Resp expected = redis.call(command);
        Stream.concat(Stream.of(expected), expected.items().stream()).forEach(this::followClock);
        Resp actual = gateway.call(command);
        compared++;
        if (expected.toString().equals("+QUEUED")) {
            queued.add(command);
            return expected.equals(actual) ? Optional.empty() : describe(Recording.show(command), expected, actual);
        } else if (command.get(0).equals("MULTI") && expected.type() == '+') {
            queued.clear();
        } else if (command.get(0).equals("EXEC")
                && !expected.items().isEmpty()
                && actual.items().size() == queued.size()) {
            return IntStream.range(0, queued.size())
                    .mapToObj(i -> compare(queued.get(i), expected.get(i), actual.get(i)))
                    .flatMap(Optional::stream)
                    .findFirst();
        }
        Optional<String> difference = compare(command, expected, actual);
        boolean listsGroups = command.size() == 3 && command.subList(0, 2).equals(List.of("XINFO", "GROUPS"));
        return difference.isEmpty() && listsGroups ? checkCounters(command.get(2), expected, actual) : difference;
    }

    /** An exact MINID trim can leave Redis a node with no entry, after which its nodes close at other places. */
    private boolean redisKeptAnEmptyNode() throws IOException {
        for (String key = trimmedById.poll(); key != null; key = trimmedById.poll()) {
            List<String> info = List.of("XINFO", "STREAM", key);
            Resp expected = redis.call(info);
            Resp actual = gateway.call(info);
            if (expected.isAggregate()
                    && expected.get("length").equals(actual.get("length"))
                    && expected.get("radix-tree-keys").number()
                            == actual.get("radix-tree-keys").number() + 1) {
                return true;
            }
        }
        return false;
    }

    /** Sets the gateway's clock to the time in Redis's latest automatic ID, so that both make the same one. */
    private void followClock(Resp reply) {
        if (reply.type() == '$' && reply.text().matches("\\d{13}-\\d+")) {
            long millis = StreamId.parse(reply.text()).millis();
            gatewayClock.updateAndGet(now -> millis > now && millis < now + NEAR_MILLIS ? millis : now);
        }
    }

    private Optional<String> compare(List<String> command, Resp expected, Resp actual) {
        redisGuesses |=
                UNSETTLES_READ_COUNTER.matcher(String.join(" ", command)).find();
        partedAsDocumented |= command.get(0).equals("XSETID")
                && expected.type() == '+'
                && actual.text().contains("without groups");
        if (expected.type() != '-' && command.stream().anyMatch("MINID"::equalsIgnoreCase)) {
            trimmedById.add(command.get(1));
        }
        Resp left = allowed.remove(command, expected);
        Resp right = allowed.remove(command, actual);
        return left.equals(right) ? Optional.empty() : describe(Recording.show(command), left, right);
    }

    /** Redis's lag may be nil or a guess, so the true one is counted from its entries. */
    private Optional<String> checkCounters(String key, Resp expected, Resp actual) throws IOException {
        for (int i = 0; i < expected.items().size(); i++) {
            String cursor = expected.get(i).get("last-delivered-id").text();
            int unread = redis.call(List.of("XRANGE", key, "(" + cursor, "+"))
                    .items()
                    .size();
            if (actual.get(i).get("lag").number() != unread) {
                return describe("The lag of " + key, unread, actual.get(i));
            }
            Resp read = expected.get(i).get("entries-read");
            if (!redisGuesses
                    && read.type() == ':'
                    && !read.equals(actual.get(i).get("entries-read"))) {
                return describe("The entries read of " + key, expected.get(i), actual.get(i));
            }
        }
        return Optional.empty();
    }

    private static Optional<String> describe(String what, Object expected, Object actual) {
        return Optional.of("%s%n  Redis:    %s%n  Millrace: %s".formatted(what, expected, actual));
    }

    /** Drops every command that is not needed for the servers to differ. */
    List<List<String>> shrink(int protocol, List<List<String>> commands) throws IOException {
        List<List<String>> kept = commands;
        for (int run = commands.size() / 2; run > 0; run /= 2) {
            for (int end = kept.size(); end >= run; end -= run) {
                List<List<String>> fewer = new ArrayList<>(kept);
                fewer.subList(end - run, end).clear();
                if (firstDifference(protocol, fewer).isPresent()) {
                    kept = fewer;
                }
            }
        }
        return kept;
    }
}
