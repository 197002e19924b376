package dev.millrace.torture.cluster;

import dev.millrace.gateway.Reply;
import dev.millrace.torture.Violation;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * One client's queue, under the commands that a share's home decides. A single store is no model for those, since what a home has not
 * logged may happen again. So the replies are held against what a cluster does promise. "Confirmed" means that WAIT has said so.
 *
 * <ul>
 *   <li>An entry that is sent again under its key keeps its ID.
 *   <li>An entry is settled only after it was delivered, and every entry is delivered in the end.
 *   <li>After a confirmed delivery, any member acknowledges the entry.
 *   <li>After a confirmed settlement the entry never comes again: at once on that member, and on the others once a lease has run out.
 * </ul>
 */
final class Deliveries {
    static final long LEASE_NS = 2_000_000_000L;

    private static final int COMMANDS_SHOWN = 60;

    enum Move {
        ADD,
        READ,
        AUTOCLAIM,
        CLAIM,
        NACK,
        ACK,
        ACK_AND_DELETE,
        DROP_WITH_CONSUMER
    }

    private static final class Entry {
        final String id;
        boolean mayBeOut;
        boolean isOut;
        boolean mayBeSettled;
        int settledOn = -1;
        long settledAtNs;

        Entry(String id) {
            this.id = id;
        }
    }

    private final String key;
    private final LongSupplier nanoClock;
    private final Map<String, Entry> byId = new HashMap<>();
    // By the number in their one field.
    private final List<Entry> entries = new ArrayList<>();
    private final List<String> record = new ArrayList<>();
    private boolean hasLostARead;

    Deliveries(String key, LongSupplier nanoClock) {
        this.key = key;
        this.nanoClock = nanoClock;
    }

    /** These must have been carried out first. */
    List<String> preparations() {
        return List.of("XGROUP CREATE " + key + " g 0 MKSTREAM", "MR.CONFIG " + key + " GROUP g shares 3");
    }

    int count() {
        return entries.size();
    }

    /** The number of the first entry that has certainly not been settled, or else {@link #count}. */
    int firstOpen() {
        return (int) entries.stream().takeWhile(entry -> entry.mayBeSettled).count();
    }

    long confirmedSettlements() {
        return entries.stream().filter(entry -> entry.settledOn >= 0).count();
    }

    /** With the entry that has this number, if the move needs one. Adding the number {@link #count} makes a new one. */
    void make(Move move, int number, int machine, Function<String, Reply> member) {
        Visit visit = new Visit(machine, member);
        switch (number == count() ? Move.ADD : move) {
            case ADD -> visit.add(number);
            case READ -> visit.read();
            case AUTOCLAIM -> visit.autoClaim();
            case CLAIM -> visit.claim("c", entries.get(number));
            case NACK -> visit.nack(entries.get(number));
            case ACK -> visit.ack("XACK %s g %s", entries.get(number));
            case ACK_AND_DELETE -> visit.ack("XACKDEL %s g IDS 1 %s", entries.get(number));
            case DROP_WITH_CONSUMER -> visit.dropWithConsumer(entries.get(number));
        }
    }

    private void require(boolean holds, String problem, String id) {
        if (!holds) {
            throw new Violation("in %s, %s %s:%n%s"
                    .formatted(
                            key,
                            id,
                            problem,
                            Stream.concat(
                                            record.stream().filter(line -> line.contains(id)),
                                            Stream.concat(
                                                    Stream.of("The last commands:"),
                                                    record.stream().skip(Math.max(0, record.size() - COMMANDS_SHOWN))))
                                    .collect(Collectors.joining("\n"))));
        }
    }

    private static Stream<Reply> leavesOf(Reply reply) {
        return reply instanceof Reply.Array array
                ? array.items().stream().flatMap(Deliveries::leavesOf)
                : Stream.of(reply);
    }

    private static List<String> textsOf(Reply reply) {
        return leavesOf(reply)
                .flatMap(leaf -> leaf instanceof Reply.Bulk bulk ? Stream.of(bulk.text()) : Stream.empty())
                .toList();
    }

    private static boolean isOne(Reply reply) {
        return leavesOf(reply).toList().equals(List.of(new Reply.Int(1)));
    }

    /** The commands on one connection. */
    private final class Visit {
        private final int machine;
        private final Function<String, Reply> member;
        private final long startNs = nanoClock.getAsLong();

        Visit(int machine, Function<String, Reply> member) {
            this.machine = machine;
            this.member = member;
        }

        @SuppressWarnings("AnnotateFormatMethod") // The annotation would be a dependency of its own.
        private Reply ask(String format, Object... words) {
            String command = format.formatted(words);
            String sent = "%d ms, member %d: %s: ".formatted(startNs / 1_000_000, machine, command);
            record.add(sent + "no answer");
            Reply reply = member.apply(command);
            record.set(record.size() - 1, sent + History.show(List.of(reply)));
            require(
                    !(reply instanceof Reply.Failure) || Line.isRefusal(reply) || command.startsWith("WAIT"),
                    "failed",
                    command);
            return reply;
        }

        private boolean isConfirmed() {
            return ask("WAIT 1 500") instanceof Reply.Int copies && copies.value() > 0;
        }

        private Entry entryOf(int number, String id) {
            if (number == count()) {
                entries.add(byId.computeIfAbsent(id, Entry::new));
            }
            require(number < count() && entries.get(number).id.equals(id), "is a second copy of entry " + number, id);
            return entries.get(number);
        }

        void add(int number) {
            if (ask("XADD %s IDMP clerk %d * n %<d", key, number) instanceof Reply.Bulk id) {
                entryOf(number, id.text());
            }
        }

        void read() {
            boolean hadLost = hasLostARead;
            hasLostARead = true;
            // The key, and then each entry's ID, field and value.
            Reply reply = ask("XREADGROUP GROUP g c COUNT 2 STREAMS %s >", key);
            hasLostARead = hadLost;
            List<String> texts = textsOf(reply);
            List<Entry> given = new ArrayList<>();
            for (int index = 1; index < texts.size(); index += 3) {
                given.add(entryOf(Integer.parseInt(texts.get(index + 2)), texts.get(index)));
            }
            given.forEach(entry -> entry.mayBeOut = true);
            given.forEach(this::requirePending);
            if (!given.isEmpty() && isConfirmed()) {
                given.forEach(entry -> entry.isOut = true);
            }
        }

        private void requirePending(Entry entry) {
            require(entry.mayBeOut || hasLostARead, "was pending before it was delivered", entry.id);
            require(
                    entry.settledOn < 0 || (entry.settledOn != machine && startNs - entry.settledAtNs < LEASE_NS),
                    "came again after its settlement was confirmed",
                    entry.id);
        }

        void autoClaim() {
            if (ask("XAUTOCLAIM %s g d 0 0 COUNT 2 JUSTID", key) instanceof Reply.Array parts) {
                for (String id : textsOf(parts.items().get(1))) {
                    // An entry is unknown only if both its XADD and its read went unanswered.
                    requirePending(Objects.requireNonNullElse(byId.get(id), new Entry(id)));
                }
            }
        }

        boolean claim(String consumer, Entry entry) {
            List<String> claimed = textsOf(ask("XCLAIM %s g %s 0 %s JUSTID", key, consumer, entry.id));
            if (!claimed.isEmpty()) {
                require(claimed.equals(List.of(entry.id)), "is not what was claimed", entry.id);
                requirePending(entry);
            }
            return !claimed.isEmpty();
        }

        void nack(Entry entry) {
            if (isOne(ask("XNACK %s g FAIL IDS 1 %s", key, entry.id)) && isConfirmed()) {
                requirePending(entry);
            }
        }

        void ack(String format, Entry entry) {
            boolean mayHaveBeen = entry.mayBeSettled;
            entry.mayBeSettled = true;
            Reply reply = ask(format, key, entry.id);
            if (isOne(reply)) {
                require(entry.mayBeOut || hasLostARead, "was acknowledged before it was delivered", entry.id);
                confirmSettlement(entry);
            } else {
                entry.mayBeSettled = mayHaveBeen;
                require(
                        Line.isRefusal(reply) || mayHaveBeen || !entry.isOut,
                        "is pending, but was not found",
                        entry.id);
            }
        }

        private void confirmSettlement(Entry entry) {
            if (isConfirmed()) {
                requirePending(entry);
                if (entry.settledOn < 0) {
                    entry.settledOn = machine;
                    entry.settledAtNs = nanoClock.getAsLong();
                }
            }
        }

        void dropWithConsumer(Entry entry) {
            String consumer = "brief-" + record.size();
            Reply created = ask("XGROUP CREATECONSUMER %s g %s", key, consumer);
            require(isOne(created) || Line.isRefusal(created), "was there before it was made", consumer);
            boolean isClaimed = claim(consumer, entry);
            entry.mayBeSettled |= isClaimed;
            if (isOne(ask("XGROUP DELCONSUMER %s g %s", key, consumer))) {
                require(isClaimed, "went with a consumer that did not have it", entry.id);
                confirmSettlement(entry);
            }
        }
    }
}
