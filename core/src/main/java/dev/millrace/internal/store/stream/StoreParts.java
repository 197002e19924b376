package dev.millrace.internal.store.stream;

import dev.millrace.internal.catalogue.Catalogue;
import dev.millrace.internal.context.StoreContext;
import dev.millrace.internal.files.Failures;
import dev.millrace.internal.files.MappedStreams;
import dev.millrace.internal.store.names.Directories;
import dev.millrace.internal.values.ValueStore;
import java.util.Set;
import java.util.function.Supplier;

/**
 * What the streams of one open store share.
 *
 * @param unsynced the streams that were unmapped although their last sync failed
 */
public record StoreParts(
        StoreContext context,
        Catalogue catalogue,
        Directories directories,

        MappedStreams mapped,
        Set<Long> unsynced,
        ValueStore values,
        Engine engine) {
    /** Syncs what belongs to no stream. */
    public void syncNamesAndValues() {
        if (!context.isReadOnly() && context.format().isKnown()) {
            catalogue.flushNames();
            values.sync();
        }
    }

    /** Runs {@code action} with the store's header kept mapped. */
    public <T> T call(Supplier<T> action) {
        context.requireOpen();
        if (!context.tryRetain()) {
            throw Failures.closed("store");
        }
        try (context) {
            context.format().requireKnown();
            return action.get();
        }
    }
}
