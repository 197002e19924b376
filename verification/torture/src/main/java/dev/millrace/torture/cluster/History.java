package dev.millrace.torture.cluster;

import dev.millrace.gateway.Reply;
import dev.millrace.torture.Violation;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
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
        List<Reply> replies = new ArrayList<>();
        Outcome outcome = Outcome.UNKNOWN;
        try {
            replies.add(execute(commands, member, true));
            outcome = isRefusal(replies.get(0)) ? Outcome.REFUSED : Outcome.ANSWERED;
            if (outcome == Outcome.ANSWERED) {
                looks().map(member).takeWhile(reply -> !isRefusal(reply)).forEach(replies::add);
            }
        } catch (UncheckedIOException noAnswer) {
            // What came before stands.
        }
        Step step = new Step(machine, commands, outcome, replies);
        steps.add(step);
        return step;
    }

    private static String show(List<Reply> replies) {
        return replies.stream()
                .map(reply -> reply instanceof Reply.Array array
                        ? show(array.items())
                        : reply.toString().replaceFirst("^\\w+\\[\\w+=(WRONGTYPE|.*).*]$", "$1"))
                .toList()
                .toString();
    }

    private Stream<String> looks() {
        return keys.stream().flatMap(key -> Stream.of("XRANGE " + key + " - +", "GET " + key));
    }

    private static boolean isRefusal(Reply reply) {
        return reply instanceof Reply.Failure failure
                && failure.message().text().matches("(?s)(EXECABORT .*: )?(NOREPLICAS|OOM) .*");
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
        long unknown =
                steps.stream().filter(step -> step.outcome == Outcome.UNKNOWN).count();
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

    /** {@code choice} has a bit for each step that got no answer, set if it was carried out. Empty if all fits. */
    private String replay(int choice, Function<String, Reply> single) {
        ticket = "1";
        int bit = 0;
        for (int index = 0; index < steps.size(); index++) {
            Step step = steps.get(index);
            if (step.outcome == Outcome.UNKNOWN && (choice >> bit++ & 1) == 1) {
                execute(step.commands, single, false);
            } else if (step.outcome == Outcome.ANSWERED) {
                List<Reply> expected = Stream.concat(
                                Stream.of(execute(step.commands, single, true)), looks().map(single))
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
