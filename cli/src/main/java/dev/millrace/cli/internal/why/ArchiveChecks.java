package dev.millrace.cli.internal.why;

import dev.millrace.archive.internal.ArchiveHold;
import dev.millrace.internal.text.Units;

/** Do deleted streams wait for an archive? */
record ArchiveChecks(Inquiry inquiry) {
    void run() {
        ArchiveHold.in(inquiry.store).stream()
                .filter(hold -> hold.keptBytes() > 0)
                .forEach(hold -> inquiry.add(new Finding(
                        Severity.WARNING,
                        Finding.Kind.ARCHIVE_BEHIND,
                        new Finding.Subject(hold.stream(), null, hold.reader()),
                        "The store keeps %s of '%s', which was deleted, for the archive '%s'."
                                .formatted(Units.size(hold.keptBytes()), hold.stream(), hold.reader()),
                        "Run 'millrace archive' again. To give the archive up, and lose those entries, run:",
                        inquiry.command("remove-reader", hold.stream(), hold.reader()))));
    }
}
