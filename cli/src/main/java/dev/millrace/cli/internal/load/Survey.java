package dev.millrace.cli.internal.load;

import dev.millrace.StreamId;
import dev.millrace.internal.text.Units;
import org.jspecify.annotations.Nullable;

/** The first pass: checks everything that could make the stream refuse an entry, before any is appended. */
final class Survey {

    private final int maxEntryBytes;
    private final boolean keepsIds;
    private @Nullable Row first;
    private StreamId lastId = StreamId.MIN;
    private long entries;

    Survey(int maxEntryBytes, boolean keepsIds) {
        this.maxEntryBytes = maxEntryBytes;
        this.keepsIds = keepsIds;
    }

    void check(Row row) {
        if (first == null) {
            first = row;
        }
        if (row.items().isEmpty()) {
            throw new BadLine(row.line(), "the entry has no fields. Give it a value, or remove it.");
        }
        long bytes = encodedBytes(row);
        if (bytes > maxEntryBytes) {
            throw new BadLine(
                    row.line(),
                    "the entry takes %s bytes, and the stream accepts %s. Split it, or raise the stream's max-entry-bytes."
                            .formatted(Units.count(bytes), Units.count(maxEntryBytes)));
        }
        StreamId id = row.id();
        if ((id == null) != (first.id() == null)) {
            throw new BadLine(
                    row.line(),
                    "this entry has %s ID such as 1700000000000-0, unlike the one on line %d. Give one to every entry or to none."
                            .formatted(id == null ? "no" : "an", first.line()));
        }
        if (id != null && keepsIds) {
            if (id.compareTo(lastId) <= 0) {
                throw new BadLine(
                        row.line(),
                        "ID %s is not above %s. Sort the file by ID, with one stream in each file."
                                .formatted(id, lastId));
            }
            lastId = id;
        }
        entries++;
    }

    /** Refuses a file whose IDs do not all lie above the stream's last. */
    void requireAbove(StreamId streamLastId) {
        StreamId id = first == null ? null : first.id();
        if (first != null && id != null && keepsIds && id.compareTo(streamLastId) <= 0) {
            throw new BadLine(
                    first.line(),
                    "ID %s is not above the stream's last, %s. Import into another stream."
                            .formatted(id, streamLastId));
        }
    }

    long entries() {
        return entries;
    }

    boolean hasIds() {
        return first != null && first.id() != null;
    }

    private static long encodedBytes(Row row) {
        long bytes = 0;
        for (int i = 0; i < row.items().size(); i++) {
            int length = row.items().get(i).length;
            // A name has a type and a length of seven bits a byte. A test checks this against the engine.
            bytes += length + (i % 2 == 0 ? 1 + (Integer.SIZE + 6 - Integer.numberOfLeadingZeros(length | 1)) / 7 : 0);
        }
        return bytes;
    }
}
