package dev.millrace;

/** What became of one of a producer's numbers. */
public enum Acceptance {
    /** An entry was accepted under it, so sending it again is a harmless repeat. */
    ACCEPTED,
    /** The producer went past it. No entry has it, and none can any more. */
    SKIPPED,
    /** It is above the last that was accepted. */
    NOT_YET,
    /** It is too old to tell. */
    UNKNOWN
}
