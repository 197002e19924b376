package dev.millrace.cli.internal.why;

import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.internal.text.Units;

/** Is a stream's index so far behind that look-ups are slow? */
record IndexChecks(Inquiry inquiry, Name stream) {
    private static final long FAR_BEHIND = 250_000;

    void run() {
        long lag = inquiry.store.findStream(stream).map(MappedStream::indexLag).orElse(0L);
        if (lag >= FAR_BEHIND) {
            inquiry.add(new Finding(
                    Severity.NOTE,
                    Finding.Kind.INDEX_BEHIND,
                    new Finding.Subject(stream, null, null),
                    "The index of '%s' lacks %s. Look-ups scan those, so they are right but slow."
                            .formatted(stream, Units.entries(lag)),
                    "It is built while the disk has room, by any process that has the store open for writing, such as:",
                    inquiry.command("serve")));
        }
    }
}
