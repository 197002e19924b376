package dev.millrace;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.support.Await;
import dev.millrace.testing.StoreFixture;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Idempotency keys of scheduled entries, on one machine. The simulator has deaths and power losses. */
class ScheduleKeysTest extends StoreFixture {
    private static final String PAGES = "[.]timers";
    // A quiet queue may keep 16 KiB open, beside its packed pages.
    private static final int IDLE_BYTES = 32 << 10;
    private static final String PADDING = "x".repeat(1000);

    private static long schedule(MappedStream stream, long key) {
        return stream.schedule(
                Fields.of("text", PADDING),
                Instant.ofEpochMilli(START_MILLIS),
                AppendOptions.defaults().withIdempotencyKey(Name.of("handler"), Name.of("k" + key)));
    }

    private static List<Long> scheduleAll(MappedStream stream, long from, long to) {
        return LongStream.range(from, to)
                .map(key -> schedule(stream, key))
                .boxed()
                .toList();
    }

    @Test
    void theLatestKeysOutliveTheirEntriesAndThenGiveTheirSpaceBack() {
        StreamStore store = openDriven();
        MappedStream stream =
                store.stream(Name.of("orders"), StreamSettings.defaults().withIdempotenceKeys(100));
        List<Long> tickets = scheduleAll(stream, 0, 2000);
        clock.advance(11_000);
        keepHouseUntil(store, "only the remembered keys are kept", () -> bytesOnDisk(PAGES) < 500_000);
        stream.trim(Trim.toLength(0));
        store.close();

        StreamStore reopened = openDriven();
        assertThat(scheduleAll(reopened.stream("orders"), 1900, 2000)).isEqualTo(tickets.subList(1900, 2000));
        assertThat(reopened.stream("orders").scheduledCount()).isZero();

        clock.advance(89_000);
        keepHouseUntil(reopened, "the keys have gone", () -> bytesOnDisk(PAGES) <= IDLE_BYTES);
        assertThat(schedule(reopened.stream("orders"), 1999)).isGreaterThan(tickets.get(1999));
        assertThat(StreamStore.verify(directory).problems()).isEmpty();
    }

    @Test
    void openingsThatRaceWithTheSameKeysGetTheSameTickets() {
        List<MappedStream> streams =
                Stream.generate(() -> open().stream("orders")).limit(3).toList();

        List<CompletableFuture<List<Long>>> tickets = streams.stream()
                .map(stream -> CompletableFuture.supplyAsync(
                        () -> scheduleAll(stream, 0, 3000), task -> new Thread(task).start()))
                .toList();

        assertThat(tickets.stream().map(CompletableFuture::join).distinct()).hasSize(1);
        Await.until("all are appended", () -> streams.get(0).scheduledCount() == 0);
        Await.until("the last has landed", () -> streams.get(0).length() >= 3000);
        assertThat(streams.get(0).length()).isEqualTo(3000);
    }
}
