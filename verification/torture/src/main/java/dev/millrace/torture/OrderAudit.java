package dev.millrace.torture;

import dev.millrace.DeadLetter;
import dev.millrace.EntryHandler;
import dev.millrace.EntryView;
import dev.millrace.StreamId;
import java.util.BitSet;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Holds each order, oldest first, against what its source and the consumers were told. */
final class OrderAudit implements EntryHandler {
    private final Ledger ledger;
    private final Set<StreamId> deadLetters = new HashSet<>();
    private final Map<Part, BitSet> seen = new EnumMap<>(Part.class);
    private final long[] lastCommitted = new long[Part.SOURCES.size()];
    private StreamId lastId = StreamId.MIN;
    private long owedToBatch;

    OrderAudit(Ledger ledger, List<DeadLetter> letters) {
        this.ledger = ledger;
        for (DeadLetter letter : letters) {
            require(deadLetters.add(letter.entryId()), letter.entryId(), "became a dead letter twice");
        }
    }

    @Override
    public void onEntry(EntryView order) {
        StreamId id = order.id();
        require(id.compareTo(lastId) > 0, id, "has an ID that does not rise");
        lastId = id;
        checkSending(order, id);
        checkBatch(order, id);
        checkDelivery(order, id);
    }

    private void checkSending(EntryView order, StreamId id) {
        Part source = Workload.requireWhole(order);
        int number = (int) order.getLong(Workload.NUMBER);
        byte fate = ledger.fate(source, number);
        require(
                fate == Ledger.Fate.COMMITTED || fate == Ledger.Fate.IN_DOUBT,
                id,
                "was aborted, refused or never sent");
        require(!seenFrom(source).get(number), id, "is in the stream twice");
        seenFrom(source).set(number);
        // An append whose caller died or gave up may still arrive behind a later one.
        if (fate == Ledger.Fate.COMMITTED) {
            require(number > lastCommitted[source.index()], id, "is out of its source's order");
            lastCommitted[source.index()] = number;
        }
    }

    private void checkBatch(EntryView order, StreamId id) {
        long more = order.indexOf(Workload.MORE) < 0 ? -1 : order.getLong(Workload.MORE);
        require(owedToBatch == 0 || more == owedToBatch - 1, id, "follows part of a batch");
        owedToBatch = Math.max(0, more);
    }

    private void checkDelivery(EntryView order, StreamId id) {
        long ordinal = order.ordinal();
        boolean dead = deadLetters.remove(id);
        int acknowledgements = ledger.count(Ledger.Tally.ACKNOWLEDGEMENTS, ordinal);
        require(dead || ledger.count(Ledger.Tally.HANDLINGS, ordinal) > 0, id, "was skipped by its group");
        require(ledger.count(Ledger.Tally.FIRST_DELIVERIES, ordinal) <= 1, id, "was delivered as new twice");
        require(acknowledgements + (dead ? 1 : 0) <= 1, id, "was settled twice");
    }

    void finish() {
        require(owedToBatch == 0, lastId, "ends the stream inside a batch");
        deadLetters.forEach(id -> require(false, id, "is a dead letter, but is lost from its stream"));
        for (Part source : Part.SOURCES) {
            for (int number = 1; number <= ledger.get(source, Ledger.Word.REACHED); number++) {
                if (ledger.fate(source, number) == Ledger.Fate.COMMITTED
                        && !seenFrom(source).get(number)) {
                    throw new Violation("Order %d of %s was committed and is lost.".formatted(number, source));
                }
            }
        }
    }

    private BitSet seenFrom(Part source) {
        return seen.computeIfAbsent(source, absent -> new BitSet());
    }

    private static void require(boolean holds, StreamId order, String otherwise) {
        if (!holds) {
            throw new Violation("Order %s %s.".formatted(order, otherwise));
        }
    }
}
