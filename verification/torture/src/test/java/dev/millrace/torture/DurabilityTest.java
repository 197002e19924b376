package dev.millrace.torture;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.DamagedStoreException;
import dev.millrace.MappedStream;
import dev.millrace.Recovery;
import dev.millrace.StoreOptions;
import dev.millrace.StreamId;
import dev.millrace.StreamStore;
import dev.millrace.SyncMode;
import dev.millrace.support.Await;
import dev.millrace.support.Needs;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What callers see of syncing and recovery. A copy of an open store stands in for what a reboot finds. */
class DurabilityTest {
    private static final StoreOptions ON_DEMAND = StoreOptions.defaults().withSyncMode(SyncMode.ON_DEMAND);

    @TempDir
    Path root;

    @BeforeAll
    static void needsADisk() {
        Needs.temporaryFilesOnADisk();
    }

    @Test
    void byDefaultEntriesBecomeDurableUnasked() {
        try (StreamStore store = StreamStore.open(root)) {
            MappedStream stream = store.stream("orders");
            StreamId last = Numbered.append(stream, 10, 100);

            assertThat(stream.awaitDurable(last, Await.DEADLINE)).isTrue();
            assertThat(stream.durableId()).isEqualTo(last);
            assertThat(stream.stats().unsyncedEntries()).isZero();
        }
    }

    @Test
    void onDemandSyncsOnlyWhenAskedAndAtClose() {
        StreamId last;
        try (StreamStore store = StreamStore.open(root, ON_DEMAND.withSyncInterval(Duration.ofMillis(1)))) {
            MappedStream stream = store.stream("orders");
            StreamId first = Numbered.append(stream, 10, 100);
            assertThat(stream.awaitDurable(first, Duration.ofMillis(200))).isFalse();
            assertThat(stream.stats().unsyncedEntries()).isEqualTo(10);

            store.sync();
            last = Numbered.append(stream, 10, 100);
            assertThat(stream.durableId()).isEqualTo(first);
        }
        try (StreamStore store = StreamStore.openReadOnly(root)) {
            assertThat(store.stream("orders").durableId()).isEqualTo(last);
            assertThat(store.stream("orders").lastRecovery()).isEmpty();
        }
    }

    @Test
    void neverClaimsNothingAndRefusesToSync() {
        try (StreamStore store = StreamStore.open(root, StoreOptions.defaults().withSyncMode(SyncMode.NEVER))) {
            Numbered.append(store.stream("orders"), 10, 100);
            assertThatThrownBy(store::sync).hasMessageContaining("SyncMode.NEVER");
        }
        try (StreamStore store = StreamStore.openReadOnly(root)) {
            assertThat(store.stream("orders").durableId()).isEqualTo(StreamId.MIN);
            assertThat(store.stream("orders").length()).isEqualTo(10);
        }
    }

    @Test
    void lostUnsyncedPageIsCutAndReported() throws Exception {
        Path copy = crashWithPageLost(5);
        assertThat(StreamStore.verify(copy).problems()).isEmpty();

        try (StreamStore store = StreamStore.open(copy)) {
            MappedStream stream = store.stream("orders");
            // The page is in the fourth node of five entries.
            assertThat(Numbered.numbersIn(stream)).isEqualTo(Numbered.upTo(15));
            Recovery recovery = stream.lastRecovery().orElseThrow();
            assertThat(recovery.lastId()).isEqualTo(stream.lastId()).isEqualTo(stream.durableId());
            assertThat(recovery.cutBytes()).isBetween(10_000L, 10_500L);
        }
    }

    @Test
    void lostSyncedPageIsDamageAndNotAnEarlyEnd() throws Exception {
        Path copy = crashWithPageLost(1);
        assertThat(StreamStore.verify(copy).isSound()).isFalse();

        try (StreamStore store = StreamStore.open(copy)) {
            assertThatThrownBy(() -> store.stream("orders").length())
                    .isInstanceOf(DamagedStoreException.class)
                    .hasMessageContaining("0.seg");
        }
    }

    /** Ten entries of a kilobyte are synced, and fifteen more are not. */
    private Path crashWithPageLost(int page) throws IOException, InterruptedException {
        try (StreamStore store = StreamStore.open(root.resolve("live"), ON_DEMAND)) {
            Numbered.append(store.stream("orders"), 10, 1000);
            store.sync();
            Numbered.append(store.stream("orders"), 15, 1000);
            Path copy = CopiesTest.copy(root.resolve("live"), root.resolve("copy"));
            new Harm("s1/0.seg", Harm.Kind.ZERO, page * 4096, 4096).applyTo(copy);
            return copy;
        }
    }
}
