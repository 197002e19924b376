package dev.millrace;

/**
 * Entries that retention or a removal would have freed, had somebody not still needed them. A stream may hold back as much
 * as its store has {@linkplain StreamStore#freeBytes free}. Past that its appends are back-pressured, and other streams go on.
 *
 * @param holder the name of whoever is furthest behind
 * @param bytes what is kept for it, in whole segments
 * @param freeBytes what the store has free
 */
public record Holdback(Kind kind, Name holder, long bytes, long freeBytes) {
    /** What the holder is. */
    public enum Kind {
        /** A group that has entries pending or unread. */
        GROUP,
        /** A group in which a key waits for its dead letter. */
        HELD_LETTER,
        /** A named reader or a stage. */
        READER,
        /** An archive's reader. */
        ARCHIVE,
        /** The field of {@link StreamSettings#keepLatest}, which has more values than may be kept. */
        KEPT_KEYS
    }

    /** Whether the stream's appends are refused for it. */
    public boolean isPastBound() {
        return bytes > freeBytes;
    }

    /** The holder in words, as in "Group 'risk'". */
    public String describeHolder() {
        return switch (kind) {
            case GROUP -> "Group '%s'".formatted(holder);
            case HELD_LETTER -> "A dead letter of group '%s'".formatted(holder);
            case READER -> "Reader '%s'".formatted(holder);
            case ARCHIVE -> "Archive '%s'".formatted(holder);
            case KEPT_KEYS -> "The limit on the kept keys of field '%s'".formatted(holder);
        };
    }
}
