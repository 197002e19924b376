package dev.millrace.archive;

import dev.millrace.EntryHandler;
import dev.millrace.EntryView;

/** For a reading that a trim does not concern. */
record OverGaps(EntryHandler handler) implements EntryHandler {
    @Override
    public void onEntry(EntryView entry) {
        handler.onEntry(entry);
    }

    @Override
    public void onGap(long missed) {}
}
