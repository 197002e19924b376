package dev.millrace.torture.cluster;

import dev.millrace.StreamId;
import dev.millrace.gateway.Reply;
import dev.millrace.torture.Violation;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * What one client sent about two keys, what it was told, and what the same member then showed. A single store must say the same, given
 * the answered commands and some choice of those that got no answer.
 */
final class History {
    /** In a command, stands for the last that MR.SCHEDULE returned, which differs between stores. */
    static final String TICKET = "<ticket>";

    private static final List<String> LOOKS =
            List.of("XRANGE %s - +", "GET %s", "TTL %s", "XINFO STREAM %s", "MR.CONFIG %s");
    // The fields of a map that the clerks' writes set.
    private static final Set<String> COMPARED = Set.of(
            "last-generated-id",
            "max-deleted-entry-id",
            "entries-added",
            "idmp-duration",
            "retain-entries",
            "name",
            "last-delivered-id");

    enum Outcome {
        ANSWERED,
        REFUSED,
        UNKNOWN
    }

    /** {@code replies} has that of the last of the commands, and then as many of the looks as the member lived to answer. */
    record Step(int machine, String commands, Outcome outcome, List<Reply> replies) {
        @Override
        public String toString() {
            return "%s on member %d: %s %s".formatted(commands, machine, outcome, show(replies));
        }
    }

    private final List<String> keys;
    private final List<Step> steps = new ArrayList<>();
    private String ticket = "1";

    History(String... keys) {
        this.keys = List.of(keys);
    }

    List<String> keys() {
        return keys;
    }

    /** Sends commands, which have semicolons between them. {@code member} throws {@link UncheckedIOException} for no answer. */
    Step record(int machine, String commands, Function<String, Reply> member) {
        return record(machine, commands, member, true);
    }

    /** No look can come between the commands of a pipeline. */
    Step record(int machine, String commands, Function<String, Reply> member, boolean looks) {
        List<Reply> replies = new ArrayList<>();
        Outcome outcome = Outcome.UNKNOWN;
        try {
            replies.add(execute(commands, member, true));
            outcome = Line.isRefusal(replies.get(0)) ? Outcome.REFUSED : Outcome.ANSWERED;
            if (outcome == Outcome.ANSWERED && looks) {
                looksAfter(commands, member)
                        .takeWhile(reply -> !Line.isRefusal(reply))
                        .forEach(replies::add);
            }
        } catch (UncheckedIOException noAnswer) {
            // What came before stands.
        }
        Step step = new Step(machine, commands, outcome, replies);
        steps.add(step);
        return step;
    }

    static String show(List<Reply> replies) {
        return replies.stream()
                .map(reply -> reply instanceof Reply.Array array
                        ? show(array.items())
                        : reply.toString().replaceFirst("^\\w+\\[\\w+=(WRONGTYPE|.*).*]$", "$1"))
                .toList()
                .toString();
    }

    /** A member's groups follow the log a moment later than its streams, unless the command was theirs. */
    private Stream<Reply> looksAfter(String commands, Function<String, Reply> store) {
        // These may be answered without a commit, so the member may still be behind. The next step's looks see their
        // effect.
        if (commands.startsWith("XACK") || commands.startsWith("FUNCTION")) {
            return Stream.empty();
        }
        Stream<String> ofGroups = commands.startsWith("XGROUP")
                ? Stream.of("XINFO GROUPS " + commands.split(" ", -1)[2])
                : Stream.empty();
        Map<String, Reply> seen = new HashMap<>();
        return Stream.concat(keys.stream().flatMap(key -> LOOKS.stream().map(look -> look.formatted(key))), ofGroups)
                .map(look -> {
                    Reply reply = comparable(look, store.apply(look));
                    seen.put(look, reply);
                    return look.startsWith("XINFO GROUPS")
                                    && reply instanceof Reply.Array groups
                                    && seen.get(LOOKS.get(0).formatted(look.split(" ", -1)[2]))
                                            instanceof Reply.Array entries
                            ? new Reply.Array(groups.items().stream()
                                    .map(group -> withEntriesLeft((Reply.Array) group, entries))
                                    .toList())
                            : reply;
                });
    }

    /** A cluster may count removed entries as delivered, so a group's position is compared by what it has yet to deliver. */
    private static Reply withEntriesLeft(Reply.Array group, Reply.Array entries) {
        StreamId position = idOf(group.items().get(1));
        long left = entries.items().stream()
                .filter(entry -> idOf(((Reply.Array) entry).items().get(0)).compareTo(position) > 0)
                .count();
        return new Reply.Array(List.of(group.items().get(0), new Reply.Int(left)));
    }

    private static StreamId idOf(Reply text) {
        return StreamId.parse(((Reply.Bulk) text).text());
    }

    private static Reply comparable(String look, Reply reply) {
        if (look.startsWith("TTL") && reply instanceof Reply.Int seconds) {
            return new Reply.Int(Math.min(seconds.value(), 1));
        }
        if (look.startsWith("XRANGE") || !(reply instanceof Reply.Array array)) {
            return reply;
        }
        List<Reply> items = array.items();
        return new Reply.Array(
                look.startsWith("XINFO GROUPS")
                        ? items.stream().map(group -> comparable("", group)).toList()
                        : IntStream.range(1, items.size())
                                .filter(index -> items.get(index - 1) instanceof Reply.Bulk name
                                        && COMPARED.contains(name.text()))
                                .mapToObj(items::get)
                                .toList());
    }

    private Reply execute(String commands, Function<String, Reply> store, boolean isHeard) {
        List<Reply> replies = Stream.of(commands.replace(TICKET, ticket).split(";", -1))
                .map(store)
                .toList();
        Reply last = replies.get(replies.size() - 1);
        if (commands.startsWith("MR.SCHEDULE") && last instanceof Reply.Bulk issued) {
            ticket = isHeard ? issued.text() : ticket;
            return new Reply.Status(TICKET);
        }
        return last;
    }

    void check(Function<String, Reply> single) {
        int unknown = steps.stream()
                .filter(step -> step.outcome == Outcome.UNKNOWN)
                .mapToInt(step -> makesStreamFirst(step) ? 2 : 1)
                .sum();
        List<String> objections = new ArrayList<>();
        for (int choice = 0; choice < 1 << unknown; choice++) {
            Reply unused = single.apply("DEL " + String.join(" ", keys));
            String objection = replay(choice, single);
            if (objection.isEmpty()) {
                return;
            }
            objections.add(objection);
        }
        throw new Violation("no single store has this history:%n%s%n%s"
                .formatted(
                        IntStream.range(0, steps.size())
                                .mapToObj(index -> index + " " + steps.get(index))
                                .collect(Collectors.joining("\n")),
                        objections.stream().distinct().collect(Collectors.joining("\n"))));
    }

    /** Such a command takes two commits, so one that is cut short can leave an empty stream. */
    private static boolean makesStreamFirst(Step step) {
        return step.commands.startsWith("XADD")
                ? !step.commands.contains("NOMKSTREAM")
                : step.commands.endsWith(" MKSTREAM");
    }

    /** {@code choice} has a bit for each part of a step that got no answer, set if it was carried out. Empty if all fits. */
    private String replay(int choice, Function<String, Reply> single) {
        ticket = "1";
        int bit = 0;
        for (int index = 0; index < steps.size(); index++) {
            Step step = steps.get(index);
            if (step.outcome == Outcome.UNKNOWN && makesStreamFirst(step) && (choice >> bit++ & 1) == 1) {
                String key = step.commands.split(" ", -1)[step.commands.startsWith("XADD") ? 1 : 2];
                execute("XGROUP CREATE %1$s brief 0 MKSTREAM;XGROUP DESTROY %1$s brief".formatted(key), single, false);
            }
            if (step.outcome == Outcome.UNKNOWN && (choice >> bit++ & 1) == 1) {
                execute(step.commands, single, false);
            } else if (step.outcome == Outcome.ANSWERED) {
                List<Reply> expected = Stream.concat(
                                Stream.of(execute(step.commands, single, true)), looksAfter(step.commands, single))
                        .limit(step.replies.size())
                        .toList();
                if (!expected.equals(step.replies)) {
                    return "At step %d it would give %s".formatted(index, show(expected));
                }
            }
        }
        return "";
    }
}
