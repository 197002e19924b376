package dev.millrace.internal.catalogue;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.Name;
import dev.millrace.StoreOptions;
import dev.millrace.StreamStore;
import dev.millrace.SyncMode;
import dev.millrace.internal.files.StoreHeader;
import dev.millrace.internal.store.MappedStore;
import dev.millrace.internal.store.stream.StoreParts;
import dev.millrace.testing.StoreFixture;
import java.util.Collections;
import org.junit.jupiter.api.Test;

class CatalogueTest extends StoreFixture {
    @Test
    void aStoreGoesOnAfterAProcessDiedInCompactingItsNamesToNothing() {
        StreamStore store =
                open(StoreOptions.defaults().withCallerHousekeeping(true).withSyncMode(SyncMode.ON_DEMAND));
        StoreParts parts = ((MappedStore) store).streams().parts();
        Catalogue catalogue = parts.catalogue();
        catalogue.lock().run(() -> {
            catalogue.append(Collections.nCopies(2000, new Binding(Scope.STREAMS, 1, null))
                    .toArray(Binding[]::new));
            long before = catalogue.version();
            catalogue.expectUnflushed();
            // As if it had died between publishing the new file and noting that it is flushed.
            parts.context().header().buffer().putLongVolatile(StoreHeader.FLUSHED_NAMES_OFFSET, before);
        });
        assertThat(directory.resolve("catalogue-2")).isEmptyFile();

        store.sync();
        store.stream("orders");

        assertThat(store.streamNames()).containsExactly(Name.of("orders"));
        assertThat(StreamStore.verify(directory).problems()).isEmpty();
    }
}
