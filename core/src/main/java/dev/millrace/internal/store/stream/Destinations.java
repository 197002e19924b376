package dev.millrace.internal.store.stream;

import dev.millrace.Name;
import dev.millrace.StreamSettings;
import dev.millrace.internal.group.outbox.Outbox;

/** How one stream reaches the others of its store, which is above it. */
interface Destinations {
    /** The stream of this name, created with {@code settings} if it is absent. */
    Outbox.Destination open(Name name, StreamSettings settings);
}
