package dev.millrace.internal.text;

/** An entry builder that tells a failure from a change of mind, since only a failure spoils its batch. */
public interface Discardable {
    void discardAsFailed();
}
