package dev.millrace.bench.scenario;

import dev.millrace.bench.job.Payload;
import dev.millrace.bench.run.Medium;
import dev.millrace.bench.run.Settings;
import java.util.List;

/** One payload on one medium. */
record Variant(Payload payload, Medium medium) {
    /** Each medium with each of the chosen payloads, or of a scenario's own. */
    static List<Variant> all(Settings settings, Payload... own) {
        return settings.media().stream()
                .flatMap(medium ->
                        settings.payloadsOr(List.of(own)).stream().map(payload -> new Variant(payload, medium)))
                .toList();
    }

    boolean is(Payload other) {
        return payload.equals(other);
    }

    /** Names a target's figure. */
    String name(String what) {
        return medium == Medium.TMPFS ? what : what + ", on " + medium;
    }

    /** As many messages as hold the bytes of {@code count} standard ones, but no more than {@code count}. */
    long equivalentOf(long count) {
        return Math.max(1, Math.min(count, count * Settings.STANDARD_PAYLOAD.bytes() / payload.bytes()));
    }
}
