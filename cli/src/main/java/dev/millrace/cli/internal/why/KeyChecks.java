package dev.millrace.cli.internal.why;

import dev.millrace.WaitingKey;
import dev.millrace.cli.internal.why.Finding.Kind;
import dev.millrace.internal.text.Units;
import java.util.OptionalLong;

/** Names the keys of an ordered group that wait longest, and what each waits for. */
final class KeyChecks {
    private final GroupCase at;

    KeyChecks(GroupCase at) {
        this.at = at;
    }

    void run() {
        // In a busy group some key always waits for a moment.
        at.group().longestWaiting().stream()
                .filter(key -> at.change().before().longestWaiting().stream()
                        .anyMatch(before -> before.oldest().equals(key.oldest())))
                .forEach(this::report);
    }

    private void report(WaitingKey key) {
        OptionalLong millis = at.group().ageOf(key.oldest());
        boolean dead = key.cause() == WaitingKey.Cause.DEAD_LETTER;
        String shared = key.waitsForKey() == null || key.key().equals(key.waitsForKey())
                ? ""
                : " of key '%s' (the two keys hash alike)".formatted(key.waitsForKey());
        String message = "In %s, key '%s' has %s waiting%s, behind entry %s%s, which %s."
                .formatted(
                        at.title(),
                        key.key(),
                        Units.entries(key.entries()),
                        millis.isPresent() ? " for up to " + Units.time(millis.getAsLong()) : "",
                        key.waitsFor(),
                        shared,
                        stateOf(key));
        at.add(
                dead || millis.orElse(0) >= at.thresholds().maxLag.toMillis() ? Severity.WARNING : Severity.NOTE,
                Kind.WAITING_KEY,
                key.consumer(),
                message,
                dead
                        ? "The key goes on once that is redriven or discarded. To list the letters:"
                        : "The key goes on once that is acknowledged. To see it:",
                dead
                        ? at.inquiry()
                                .command("dead-letters", at.stream(), at.group().name())
                        : at.inquiry().command("XRANGE", at.stream(), key.waitsFor(), key.waitsFor()));
    }

    private static String stateOf(WaitingKey key) {
        return switch (key.cause()) {
            case PENDING ->
                key.consumer() == null ? "is pending" : "consumer '%s' has not acknowledged".formatted(key.consumer());
            case BACKING_OFF -> "failed, and is in its back-off";
            case NOT_TAKEN -> "no consumer has taken";
            case DEAD_LETTER -> "is a dead letter";
        };
    }
}
