package dev.millrace;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceException.Reason;
import dev.millrace.internal.catalogue.Catalogue;
import dev.millrace.internal.catalogue.Scope;
import dev.millrace.internal.context.StoreContext;
import dev.millrace.internal.offheap.Access;
import dev.millrace.internal.offheap.Disk;
import dev.millrace.internal.offheap.TwinRecord;
import dev.millrace.testing.StoreFixture;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.agrona.concurrent.UnsafeBuffer;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a later release may leave in a store. The engine's own parts stand in for it. */
class LaterReleaseTest extends StoreFixture {
    @Test
    void aStoreThatNeedsAnUnknownFeatureIsRefusedByName() {
        openDriven().close();
        requireFeatures("time-travel,teleport");

        assertRefused(Reason.NEWER_FORMAT, this::open, "time-travel", "teleport", "Upgrade");
        assertRefused(Reason.NEWER_FORMAT, () -> StreamStore.openReadOnly(directory), "time-travel");
        assertRefused(Reason.NEWER_FORMAT, () -> StreamStore.verify(directory), "time-travel");
    }

    @Test
    void aFeatureThatIsTurnedOnStopsEveryOpenHandleAndTheHousekeeper() {
        List<Throwable> told = new ArrayList<>();
        StreamStore store = closeLater(StreamStore.open(
                directory, StoreOptions.defaults().withCallerHousekeeping(true).withErrorHandler(told::add)));
        MappedStream stream = store.stream("orders");
        ConsumerGroup group = stream.createGroup("risk", StreamId.MIN);
        GroupConsumer consumer = group.consumer("worker");
        StreamReader reader = stream.readerAfter(StreamId.MIN);
        StreamProducer producer = stream.producer("feed");
        EntryBuilder begun = stream.writer().begin().put(NUMBER, 1);

        requireFeatures("time-travel");

        Stream.<ThrowingCallable>of(
                        begun::commit,
                        producer::begin,
                        () -> take(consumer),
                        () -> reader.poll(entry -> {}, 1),
                        stream::length,
                        group::info,
                        store::streamNames,
                        store::sync)
                .forEach(call -> assertRefused(Reason.NEWER_FORMAT, call, "time-travel"));
        keepHouse(store);
        keepHouse(store);
        store.close();
        assertThat(told).singleElement().asString().contains("time-travel");
        assertThat(directory.resolve("s1/seal")).doesNotExist();
    }

    @ParameterizedTest
    @CsvSource({"s1/stream, 512, 28", "s1/g2/group, 2816, 78"})
    void configureKeepsSettingsThatItDoesNotKnow(String file, int offset, int words) {
        MappedStream stream = openDriven().stream("orders");
        ConsumerGroup group = stream.createGroup("risk", StreamId.MIN);
        group.configure(settings -> settings.withMaxInFlight(1));
        TwinRecord record = new TwinRecord(map(file), offset, words);
        long[] later = record.read();
        later[words - 1] = 42;
        record.write(later);

        stream.configure(settings -> settings.withMaxBacklog(7));
        group.configure(settings -> settings.withMaxInFlight(7));

        assertThat(record.read()).contains(7).endsWith(42);
    }

    @Test
    void namesOfAnUnknownKindOutliveARewriteAndGoWithTheirStream() {
        StreamStore store = openDriven();
        store.stream("orders");
        Catalogue later = new Catalogue(closeLater(StoreContext.open(directory, StoreOptions.defaults(), false)));
        Scope unknown = new Scope(99, 1);
        later.lock().run(() -> later.bind(unknown, 1_000_000, Name.of("kept")));

        for (int i = 0; i < 600; i++) {
            store.renameStream(Name.of("orders"), Name.of("renamed"));
            store.renameStream(Name.of("renamed"), Name.of("orders"));
        }

        assertThat(directory.resolve("catalogue-2")).exists();
        assertThat(later.list(unknown)).containsExactly(Map.entry(Name.of("kept"), 1_000_000L));
        assertThat(StreamStore.verify(directory).problems()).isEmpty();
        store.deleteStream(Name.of("orders"));
        assertThat(later.list(unknown)).isEmpty();
    }

    private void requireFeatures(String names) {
        long[] words = new long[30];
        ByteBuffer.wrap(Arrays.copyOf(names.getBytes(US_ASCII), 240))
                .order(ByteOrder.LITTLE_ENDIAN)
                .asLongBuffer()
                .get(words);
        new TwinRecord(map("store"), 512, words.length).write(words);
    }

    private UnsafeBuffer map(String file) {
        Disk disk = new Disk(false, Access.PRIVATE, (operation, path, cause) -> new UncheckedIOException(cause));
        return closeLater(disk.map(directory.resolve(file))).buffer();
    }
}
