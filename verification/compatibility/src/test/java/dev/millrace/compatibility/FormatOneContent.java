package dev.millrace.compatibility;

import static dev.millrace.compatibility.FormatOneStore.NOW;
import static dev.millrace.compatibility.FormatOneStore.ORDERS;
import static dev.millrace.compatibility.FormatOneStore.TRIMMED;
import static dev.millrace.compatibility.FormatOneStore.idOf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.ConsumerGroup;
import dev.millrace.DeadLetter;
import dev.millrace.Delivery;
import dev.millrace.Entry;
import dev.millrace.Fields;
import dev.millrace.GroupConsumer;
import dev.millrace.GroupInfo;
import dev.millrace.GroupSettings;
import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.PendingEntry;
import dev.millrace.PendingQuery;
import dev.millrace.ProducerInfo;
import dev.millrace.ReadOptions;
import dev.millrace.StreamId;
import dev.millrace.StreamInfo;
import dev.millrace.StreamSettings;
import dev.millrace.StreamStore;
import dev.millrace.StreamWriter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** Checks that a store holds all that {@link FormatOneStore} wrote, and goes on working. It changes the store. */
final class FormatOneContent {
    private static final Name WORKER = Name.of("worker");

    private FormatOneContent() {}

    static void check(StreamStore store) {
        assertThat(store.streamNames())
                .containsSubsequence(FormatOneStore.BINARY_NAME, Name.of("dead"), Name.of("inbox"), Name.of("orders"));
        checkEntries(store.stream("orders"));
        checkGroups(store.stream("orders"));
        checkInbox(store.stream("inbox"));
        assertThat(store.stream(FormatOneStore.BINARY_NAME).info())
                .extracting(StreamInfo::lastId, StreamInfo::entriesAdded, StreamInfo::maxDeletedId)
                .containsExactly(new StreamId(9, 9), 5L, new StreamId(4, 4));
    }

    private static void checkEntries(MappedStream orders) {
        List<Entry> expected = IntStream.rangeClosed(TRIMMED + 1, ORDERS)
                .filter(order -> !FormatOneStore.isDeleted(order))
                .mapToObj(order -> new Entry(idOf(order), FormatOneStore.fieldsOf(order)))
                .toList();
        assertThat(orders.range(StreamId.MIN, StreamId.MAX, ORDERS)).isEqualTo(expected);
        assertThat(expected)
                .allSatisfy(entry -> assertThat(orders.reverseRange(entry.id(), StreamId.MIN, 1))
                        .containsExactly(entry));
        assertThat(orders.info())
                .extracting(StreamInfo::length, StreamInfo::entriesAdded, StreamInfo::maxDeletedId)
                .containsExactly(1796L, 3000L, idOf(2750));
        assertThat(orders.settings())
                .extracting(StreamSettings::maxSegmentBytes, StreamSettings::maxBacklog)
                .containsExactly(32 << 10, 9000L);
    }

    private static void checkGroups(MappedStream orders) {
        ConsumerGroup risk = orders.group("risk");
        assertThat(risk.pending(PendingQuery.all()))
                .containsExactly(
                        new PendingEntry(idOf(1), WORKER, 5000, NOW - 5000, 1),
                        new PendingEntry(idOf(401), WORKER, 5000, NOW - 5000, 1),
                        new PendingEntry(idOf(801), WORKER, 5000, NOW - 5000, 1),
                        new PendingEntry(idOf(1201), WORKER, NOW, 0, 1),
                        new PendingEntry(idOf(1601), Name.of("other"), 5000, NOW - 5000, 2),
                        new PendingEntry(idOf(2001), null, 0, -1, 1),
                        new PendingEntry(idOf(2401), WORKER, NOW, 0, 1),
                        new PendingEntry(idOf(2801), WORKER, NOW, 0, 1));
        assertThat(risk.info()).isEqualTo(new GroupInfo(Name.of("risk"), 2, 8, idOf(2900), 2900, 100, 1, 0, 0));
        assertThat(risk.consumers().get(1).lastError()).endsWith("lost the line");
        assertThat(risk.ack(idOf(401))).as("a packed record of a trimmed entry").isTrue();
        assertThat(risk.read(WORKER, ReadOptions.defaults().withCount(1)))
                .extracting(Delivery::id)
                .containsExactly(idOf(2901));
        assertThat(orders.group("audit").read(WORKER, ReadOptions.defaults()))
                .hasSize(10)
                .first()
                .extracting(Delivery::id)
                .isEqualTo(idOf(2991));
    }

    private static void checkInbox(MappedStream inbox) {
        ConsumerGroup handlers = inbox.group("handlers");
        assertThat(inbox.settings().retainEntries()).isEqualTo(100);
        assertThat(handlers.settings())
                .extracting(
                        GroupSettings::maxDeliveries,
                        GroupSettings::maxInFlight,
                        GroupSettings::takeoverOnDeath,
                        GroupSettings::longestBackoff)
                .containsExactly(3, 7, true, Duration.ofSeconds(2));
        assertThat(handlers.deadLetters(StreamId.MIN, 10))
                .containsExactly(new DeadLetter(
                        new StreamId(NOW, 0),
                        Name.of("inbox"),
                        Name.of("handlers"),
                        new StreamId(NOW, 2),
                        1,
                        "no such account",
                        Fields.of("note", "poison")));
        assertThat(inbox.append(Fields.of("keyed", "again"), FormatOneStore.KEYED))
                .as("a key whose segment is gone")
                .isEqualTo(new StreamId(NOW, 0));
        assertThat(inbox.producers()).containsExactly(new ProducerInfo(Name.of("gateway"), 30, 20, 1, null));
        try (StreamWriter writer = inbox.writer();
                GroupConsumer handler = handlers.consumer("handler")) {
            assertThat(writer.drain()).isEqualTo(1);
            List<Fields> delivered = new ArrayList<>();
            handler.poll(entry -> delivered.add(entry.toEntry().fields()), 10);
            assertThat(delivered)
                    .as("the released entry is not due")
                    .containsExactly(Fields.of("note", "still in the lane"));
            assertThat(handlers.pendingSummary().released()).isEqualTo(1);
        }
    }
}
