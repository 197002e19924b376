package dev.millrace.cli.internal.why;

import dev.millrace.ConsumerInfo;
import dev.millrace.GroupSettings;
import dev.millrace.cli.internal.snapshot.StreamSnapshot;
import dev.millrace.internal.text.Units;

/** Advice that ends in a command. */
record Remedy(String advice, String command) {
    /** How to free the entries of a consumer that is dead or stuck. */
    static Remedy forEntriesHeld(GroupCase at, ConsumerInfo consumer, Finding.Kind kind) {
        GroupSettings settings = at.group().settings();
        if (consumer.holder() != null && kind == Finding.Kind.DEAD_CONSUMER && !settings.takeoverOnDeath()) {
            return new Remedy(
                    "Or hand them to the other consumers, now and after any death:", at.configure("takeover=on"));
        }
        if ((kind == Finding.Kind.STUCK_CONSUMER || consumer.holder() == null)
                && settings.idleTimeout().isZero()) {
            return new Remedy(
                    "To hand entries held for too long to other consumers:",
                    at.configure("idle-timeout=" + Units.exactTime(at.thresholds().stuckAfter)));
        }
        return new Remedy(
                "The group's settings will also hand them to another consumer that polls. To list them:",
                at.inquiry()
                        .command(
                                "XPENDING",
                                at.stream(),
                                at.group().name(),
                                "-",
                                "+",
                                consumer.pending(),
                                consumer.name()));
    }

    /** How to make a stream smaller. */
    static Remedy forSpace(Inquiry inquiry, StreamSnapshot stream) {
        return stream.settings().noDelete()
                ? new Remedy(
                        "The stream is set to no-delete, so make the file system larger. To keep a compressed copy:",
                        inquiry.command("archive", stream.name(), "--to", "DIR"))
                : new Remedy(
                        "Free some space, or set retention. This drops up to half of the stream now, sparing what a group still needs:",
                        inquiry.command("XTRIM", stream.name(), "MAXLEN", stream.length() / 2, "ACKED"));
    }
}
