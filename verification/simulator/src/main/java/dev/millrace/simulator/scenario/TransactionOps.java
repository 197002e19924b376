package dev.millrace.simulator.scenario;

import static dev.millrace.simulator.scenario.Scenario.given;

import dev.millrace.AppendOptions;
import dev.millrace.Delivery;
import dev.millrace.Fields;
import dev.millrace.MappedStream;
import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.PendingEntry;
import dev.millrace.PendingQuery;
import dev.millrace.ReadOptions;
import dev.millrace.StoreTransaction;
import dev.millrace.StreamId;
import dev.millrace.StreamScheduler;
import dev.millrace.StreamStore;
import dev.millrace.StreamWriter;
import dev.millrace.Value;
import dev.millrace.simulator.model.Fact;
import dev.millrace.simulator.model.Violation;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.locks.LockSupport;

/** Orders, each of which is one transaction over a mark and two streams. Some also settle an input, and some change names and groups. */
final class TransactionOps {
    private static final Name INPUTS = Name.of("inputs");
    private static final Name GROUP = Name.of(Client.GROUP);
    private static final List<Name> BOOKS = List.of(Name.of("buys"), Name.of("sells"));
    private static final Name LATER = Name.of("later");
    private static final Name TEST = Name.of("tester");
    private static final int ORDERS = 4;

    private enum Extra {
        NONE,
        ACK,
        NAMES
    }

    private TransactionOps() {}

    static void addTo(Map<String, Scenario> all) {
        all.put(
                "transaction",
                given("first", createInputs(), order(1, Extra.NONE), StoreOps.syncAll())
                        .race("first", order(2, Extra.NONE), order(3, Extra.NONE))
                        .race("second", syncOneBook(), order(4, Extra.NONE), StoreOps.housekeep(1)));
        all.put(
                "transaction-ack",
                given("first", createInputs(), StoreOps.syncAll(), deliverInputs())
                        .race("first", order(2, Extra.ACK), order(1, Extra.ACK), order(3, Extra.NONE))
                        .race("second", syncOneBook()));
        all.put(
                "transaction-names",
                given("first", createInputs(), StoreOps.syncAll(), order(1, Extra.NONE))
                        .race("first", order(2, Extra.NAMES), order(3, Extra.NONE))
                        .race("second", syncOneBook()));
        all.put(
                "transaction-relayed",
                given("writer", createInputs(), StoreOps.syncAll(), drainOneBook(1))
                        .race("first", order(1, Extra.NONE), order(2, Extra.NONE))
                        .race("writer", drainOneBook(40), StoreOps.close()));
    }

    private static Op createInputs() {
        return new Op("create the inputs", client -> {
            MappedStream inputs = client.store().stream(INPUTS, StoreOps.SETTINGS);
            inputs.createGroup(GROUP, StreamId.MIN);
            for (int order = 1; order <= ORDERS; order++) {
                inputs.append(fieldsOf(order), AppendOptions.defaults().withId(idOf(order)));
            }
        });
    }

    private static Op deliverInputs() {
        return new Op("deliver the inputs", TransactionOps::readInputs);
    }

    private static List<Delivery> readInputs(Client client) {
        return client.store().stream(INPUTS)
                .group(GROUP)
                .read(TEST, ReadOptions.defaults().withCount(ORDERS));
    }

    private static Op syncOneBook() {
        return new Op(
                "sync one book",
                client -> client.store().findStream(BOOKS.get(0)).ifPresent(MappedStream::sync));
    }

    private static Op drainOneBook(int times) {
        return new Op("drain one book as its writer", client -> {
            StreamWriter writer = client.writerOf(client.store().stream(BOOKS.get(1), StoreOps.SETTINGS));
            for (int i = 0; i < times; i++) {
                writer.drain();
                LockSupport.parkNanos(1_000_000);
            }
        });
    }

    private static Op order(int order, Extra extra) {
        return new Op("commit order " + order, client -> {
            Fact made = client.model().lifetime("order " + order).created();
            client.model().lifetime(extra + " " + order).created().begin();
            made.begin();
            try (StoreTransaction steps = client.store().transaction()) {
                steps.set(nameOf("mark", order), Value.of(new byte[1]), true, false, false);
                steps.append(BOOKS.get(0), fieldsOf(order), AppendOptions.defaults(), StoreOps.SETTINGS);
                if (extra == Extra.ACK) {
                    steps.settle(INPUTS, List.of(idOf(order)), GROUP, null);
                } else if (extra == Extra.NAMES) {
                    steps.append(nameOf("draft", order), fieldsOf(order), AppendOptions.defaults(), StoreOps.SETTINGS);
                    steps.rename(nameOf("draft", order), nameOf("final", order), true);
                    steps.createGroup(nameOf("final", order), GROUP, StreamId.MIN, null);
                    steps.schedule(
                            LATER,
                            fieldsOf(order),
                            StreamScheduler.LATEST,
                            AppendOptions.defaults(),
                            StoreOps.SETTINGS);
                }
                steps.append(BOOKS.get(1), fieldsOf(order), AppendOptions.defaults(), StoreOps.SETTINGS);
                steps.reserve(List.of());
                steps.commit();
            } catch (MillraceException e) {
                if (e.reason() != MillraceException.Reason.OUTCOME_UNKNOWN) {
                    throw e;
                }
                return;
            }
            made.complete();
        });
    }

    private static Name nameOf(String what, int order) {
        return Name.of(what + order);
    }

    private static StreamId idOf(int order) {
        return new StreamId(order, 0);
    }

    private static Fields fieldsOf(int order) {
        return Fields.of("order", Integer.toString(order));
    }

    private static long countIn(StreamStore store, Name stream, int order) {
        return store.findStream(stream).stream()
                .flatMap(found -> found.range(StreamId.MIN, StreamId.MAX, Integer.MAX_VALUE).stream())
                .filter(entry -> entry.fields().equals(fieldsOf(order)))
                .count();
    }

    static void audit(Client client) {
        StreamStore store = client.store();
        if (store.findStream(INPUTS).isEmpty()) {
            return;
        }
        readInputs(client);
        List<StreamId> open = store.stream(INPUTS).group(GROUP).pending(PendingQuery.all()).stream()
                .map(PendingEntry::id)
                .toList();
        for (int order = 1; order <= ORDERS; order++) {
            Map<String, Long> parts = new TreeMap<>();
            parts.put("mark", store.values().get(nameOf("mark", order)).stream().count());
            for (Name book : BOOKS) {
                parts.put(book.toString(), countIn(store, book, order));
            }
            if (has(client, Extra.ACK, order)) {
                parts.put("acknowledged", open.contains(idOf(order)) ? 0L : 1L);
            } else if (has(client, Extra.NAMES, order)) {
                Name renamed = nameOf("final", order);
                parts.put(
                        "renamed", countIn(store, renamed, order) + 2 * countIn(store, nameOf("draft", order), order));
                parts.put(
                        "group",
                        store.findStream(renamed)
                                .map(stream -> (long) stream.groups().size())
                                .orElse(0L));
                parts.put(
                        "scheduled",
                        store.findStream(LATER)
                                .map(MappedStream::scheduledCount)
                                .orElse(0L));
            }
            Violation.require(
                    Set.copyOf(parts.values()).size() == 1, "order %d is neither whole nor absent: %s", order, parts);
            client.model().lifetime("order " + order).check("order " + order, parts.containsValue(1L));
        }
    }

    private static boolean has(Client client, Extra extra, int order) {
        return client.model().lifetime(extra + " " + order).created().isPossible();
    }
}
