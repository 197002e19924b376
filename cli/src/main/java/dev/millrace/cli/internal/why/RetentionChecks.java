package dev.millrace.cli.internal.why;

import dev.millrace.Holdback;
import dev.millrace.MappedStream;
import dev.millrace.cli.internal.snapshot.StreamSnapshot;
import dev.millrace.cli.internal.why.Finding.Kind;
import dev.millrace.internal.text.Units;
import java.time.Duration;

/** Does anything keep retention from freeing space? */
record RetentionChecks(Inquiry inquiry, StreamSnapshot stream) {
    // More than a wrong time zone explains.
    private static final long FAR_AHEAD_MS = Duration.ofDays(1).toMillis();

    void run() {
        if (!stream.settings().retainAge().isZero()
                && Long.compareUnsigned(stream.lastId().millis(), stream.takenAtMillis() + FAR_AHEAD_MS) > 0) {
            inquiry.add(new Finding(
                    Severity.CRITICAL,
                    Kind.ID_IN_FUTURE,
                    new Finding.Subject(stream.name(), null, null),
                    "The last ID of '%s', %s, is far in the future, as if it were not in milliseconds. Later IDs must be higher, so retain-age will remove none of them."
                            .formatted(stream.name(), stream.lastId()),
                    "Mend its sender and start a new stream, or retain by size:",
                    inquiry.command("config", stream.name(), "retain-age=off", "retain-bytes=SIZE")));
        }
        inquiry.store
                .findStream(stream.name())
                .flatMap(MappedStream::holdback)
                .filter(held -> held.kind() == Holdback.Kind.KEPT_KEYS || held.bytes() > held.freeBytes() / 2)
                .ifPresent(this::report);
    }

    private void report(Holdback held) {
        boolean isGroup = held.kind() == Holdback.Kind.GROUP || held.kind() == Holdback.Kind.HELD_LETTER;
        inquiry.add(new Finding(
                held.isPastBound() ? Severity.CRITICAL : Severity.WARNING,
                Kind.HELD_BACK,
                new Finding.Subject(
                        stream.name(),
                        isGroup ? held.holder() : null,
                        isGroup || held.kind() == Holdback.Kind.KEPT_KEYS ? null : held.holder()),
                "%s holds back %s of '%s', and the store has %s free. %s"
                        .formatted(
                                held.describeHolder(),
                                Units.size(held.bytes()),
                                stream.name(),
                                Units.size(held.freeBytes()),
                                held.isPastBound()
                                        ? "So appends to this stream are refused."
                                        : "Once it holds more than is free, appends to this stream are refused."),
                switch (held.kind()) {
                    case HELD_LETTER -> "Redrive or discard the letter. To list them:";
                    case KEPT_KEYS ->
                        "Retention has stopped, so that no latest entry is lost: %d keys, or 1 GiB of entries, are all that may be kept. Delete the latest entries of unwanted keys, turn keep-latest off, or raise the limit:"
                                .formatted(stream.settings().maxKeptKeys());
                    default -> "Let it catch up. To give it up, with all that it has yet to handle:";
                },
                switch (held.kind()) {
                    case GROUP -> inquiry.command("XGROUP", "DESTROY", stream.name(), held.holder());
                    case HELD_LETTER -> inquiry.command("dead-letters", stream.name(), held.holder());
                    case KEPT_KEYS -> inquiry.command("config", stream.name(), "max-kept-keys=N");
                    case READER, ARCHIVE -> inquiry.command("remove-reader", stream.name(), held.holder());
                }));
    }
}
