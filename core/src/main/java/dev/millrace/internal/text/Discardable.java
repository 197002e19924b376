package dev.millrace.internal.text;

import dev.millrace.EntryBuilder;

/** An entry builder that tells a failure from a change of mind, since only a failure spoils its batch. */
public interface Discardable {
    void discardAsFailed();

    static void fail(EntryBuilder entry) {
        if (entry instanceof Discardable failed) {
            failed.discardAsFailed();
        } else {
            entry.abort();
        }
    }
}
