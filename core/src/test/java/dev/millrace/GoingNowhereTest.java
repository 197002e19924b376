package dev.millrace;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.support.Await;
import dev.millrace.testing.StoreFixture;
import java.time.Instant;
import org.assertj.core.util.Files;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What stands around a store must not make its appends vanish or fail. */
class GoingNowhereTest extends StoreFixture {
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aStoreWhoseDirectoryIsRemovedSaysSoAndCloses(boolean replaced) {
        StreamStore store =
                open(StoreOptions.defaults().withCallerHousekeeping(true).withSyncMode(SyncMode.ON_DEMAND));
        StreamWriter writer = store.stream("orders").writer();
        var housekeeper = store.housekeeper();
        store.values().setIfAbsent(Name.of("mark"), Value.of(new byte[1]));

        store.sync();
        store.values().setIfAbsent(Name.of("unsynced"), Value.of(new byte[1]));

        Files.delete(directory.toFile());
        if (replaced) {
            StreamStore.open(directory).close();
        }

        assertThatThrownBy(store::sync)
                .isInstanceOf(DamagedStoreException.class)
                .hasMessageContaining("/store/store");
        Await.until("the housekeeper tells", () -> {
            try {
                housekeeper.doWork();
            } catch (Exception e) {
                throw new AssertionError(e);
            }
            return failures.stream()
                    .anyMatch(failure -> String.valueOf(failure.getMessage()).contains("removed or moved"));
        });
        assertThatThrownBy(writer::begin).hasMessageContaining("removed or moved");
        assertThatThrownBy(store::freeBytes).hasMessageContaining("removed or moved");
        assertThatThrownBy(store::close).isInstanceOf(DamagedStoreException.class);
        failures.clear();
    }

    @Test
    void aProcessThatOnlyFiresTimersDoesNotKeepTheWriterRole() {
        try (StreamStore scheduler = openDriven()) {
            scheduler.stream("orders").schedule(Fields.of("n", "1"), Instant.ofEpochMilli(START_MILLIS + 1000));
        }
        StreamStore bystander = openDriven();
        MappedStream stream = bystander.stream("orders");
        clock.advance(2000);

        keepHouseUntil(bystander, "it fires", () -> stream.length() == 1);

        // Its housekeeper now stands still, as in a paused process.
        assertThat(stream.stats().writer()).isNull();
        openDriven().stream("orders").append(Fields.of("n", "2"));
        assertThat(numbersIn(stream)).containsExactly(1L, 2L);
    }
}
