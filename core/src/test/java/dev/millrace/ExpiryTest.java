package dev.millrace;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testing.StoreFixture;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ExpiryTest extends StoreFixture {
    private static final Instant SOON = Instant.ofEpochMilli(START_MILLIS + 5_000);

    @Test
    void aStreamGoesAtItsTimeUnderWhateverNameAndItsFilesFollow() {
        try (StreamStore store = openDriven()) {
            fill(store.stream("orders"), 3);
            store.stream("orders").expireAt(SOON);
            store.renameStream(Name.of("orders"), Name.of("old"));
        }
        StreamStore store = openDriven();
        assertThat(store.findStream("old").orElseThrow().expiresAt()).contains(SOON);

        clock.update(SOON.toEpochMilli() + 1);

        assertThat(store.findStream("old")).isEmpty();
        keepHouseUntil(store, "its files are gone", () -> {
            clock.advance(100);
            return bytesOnDisk("/s[0-9]+/.*") == 0;
        });
        assertThat(store.stream("old").length()).isZero();
        assertThat(store.stream("old").expiresAt()).isEmpty();
    }

    @Test
    void aProtectedStreamNeverExpires() {
        StreamStore store = openDriven();
        MappedStream stream = store.stream("orders");
        stream.expireAt(SOON);
        stream.configure(settings -> settings.withNoDelete(true));
        assertRefused(MillraceException.Reason.NO_DELETE, () -> stream.expireAt(SOON), "orders");

        clock.advance(60_000);
        keepHouse(store);
        stream.configure(settings -> settings.withNoDelete(false));

        assertThat(store.findStream("orders").orElseThrow().expiresAt()).isEmpty();
    }

    @Test
    void severalStreamsAreDeletedTogetherOrNotAtAll() {
        StreamStore store = openDriven();
        List<Name> names = Stream.of("a", "b", "c").map(Name::of).toList();
        store.stream("a");
        store.stream("b").configure(settings -> settings.withNoDelete(true));

        assertRefused(MillraceException.Reason.NO_DELETE, () -> store.deleteStreams(names), "'b'");
        assertThat(store.streamNames()).hasSize(2);

        store.stream("b").configure(settings -> settings.withNoDelete(false));
        assertThat(store.deleteStreams(names)).isEqualTo(2);
        assertThat(store.streamNames()).isEmpty();
    }

    @Test
    void nothingIsAcceptedBetweenTheExpiryAndTheDeletion() {
        StreamStore store = openDriven();
        MappedStream stream = store.stream("orders");
        StreamWriter writer = stream.writer();
        StreamProducer producer = stream.producer("desk");
        writer.begin().put(NUMBER, 1).commit();
        stream.expireAt(SOON);
        assertThat(writer.begin().put(NUMBER, 2).commit()).isEqualTo(2);
        EntryBuilder begun = writer.begin().put(NUMBER, 3);

        clock.update(SOON.toEpochMilli());

        assertRefused(MillraceException.Reason.DELETED, begun::commit, "orders");
        assertRefused(MillraceException.Reason.DELETED, producer::begin, "orders");
        writer.close();
        assertRefused(MillraceException.Reason.DELETED, () -> stream.append(Fields.of("n", "4")), "orders");
        store.stream("orders").append(Fields.of("n", "5"));
        assertThat(numbersIn(store.stream("orders"))).containsExactly(5L);
    }
}
