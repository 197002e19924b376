package dev.millrace;

/** Receives a {@link Stage}'s inputs, on the polling thread. */
@FunctionalInterface
public interface StageHandler {
    /** Handles one input. It may commit no output, one or many, and they are published when it returns. */
    void onEntry(EntryView input, StageOutput out);
}
