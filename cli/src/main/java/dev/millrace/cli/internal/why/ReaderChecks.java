package dev.millrace.cli.internal.why;

import dev.millrace.Name;
import dev.millrace.ReaderInfo;
import dev.millrace.RoleHolder;
import dev.millrace.archive.Archiver;
import dev.millrace.cli.internal.snapshot.Change;
import dev.millrace.cli.internal.snapshot.ReaderSnapshot;
import dev.millrace.cli.internal.snapshot.StageNames;
import dev.millrace.cli.internal.snapshot.StreamSnapshot;
import dev.millrace.cli.internal.text.SafeText;
import dev.millrace.cli.internal.why.Finding.Kind;
import dev.millrace.internal.text.Units;
import java.time.Duration;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** Is a named reader or a stage dead, behind, overtaken, or holding the writer back? */
record ReaderChecks(Inquiry inquiry, StreamSnapshot stream, Change<ReaderSnapshot> change) {
    // It may be run only once a night.
    private static final long LONGEST_ARCHIVE_LAG_MILLIS = Duration.ofHours(25).toMillis();

    void run() {
        if (change.now().isArchive()) {
            checkArchive();
            return;
        } else if (StageNames.journalOf(change.now().name()).equals(stream.name())) {
            // Its inputs say how it is doing.
            return;
        }
        ReaderInfo reader = change.now().info();
        RoleHolder holder = reader.holder();
        if (reader.missed() > 0) {
            add(
                    Severity.CRITICAL,
                    Kind.READER_OVERTAKEN,
                    "has missed %s that trimming removed.".formatted(Units.entries(reader.missed())),
                    "Set keep-unacknowledged to prevent this. To go on without them, close it and run:",
                    moveToOldest());
        }
        long limit = stream.settings().maxBacklog();
        if (limit > 0 && reader.lag() >= limit) {
            add(
                    Severity.CRITICAL,
                    Kind.BACKLOG_LIMIT,
                    "is at the backlog limit of %s, so appends are refused.".formatted(Units.entries(limit)),
                    "Let it catch up, or raise the limit:",
                    inquiry.command("config", stream.name(), "max-backlog=" + 2 * limit));
        }
        String error = reader.stage() ? reader.lastError() : null;
        if (error != null) {
            reportFailed(error);
        }
        if (holder != null && !holder.alive()) {
            add(
                    reader.lag() > 0 ? Severity.CRITICAL : Severity.WARNING,
                    Kind.DEAD_READER,
                    "(%s) died, and has %s to read.".formatted(Inquiry.process(holder), Units.entries(reader.lag())),
                    "Restart it, and it goes on where it was.",
                    null);
        } else if (error == null && isBehind()) {
            reportBehind(reader, holder);
        }
    }

    /** Each of its inputs has the error, and one report is enough. */
    private void reportFailed(String error) {
        Name name = change.now().name();
        String message = "The stage '%s' has failed, and has got no further since. It said: %s"
                .formatted(name, SafeText.line(error));
        if (inquiry.findings().stream().noneMatch(finding -> finding.message().equals(message))) {
            inquiry.add(new Finding(
                    Severity.CRITICAL,
                    Kind.STAGE_ERROR,
                    new Finding.Subject(stream.name(), null, name),
                    message,
                    "Mend that, and it goes on where it was. To pass over an input instead, close it and use 'millrace move-stage'. To see where it stands:",
                    inquiry.command("ls", stream.name())));
        }
    }

    private void checkArchive() {
        ReaderInfo reader = change.now().info();
        String holds = "The store keeps the %s that it lacks.".formatted(Units.entries(reader.lag()));
        String forget = inquiry.command("remove-reader", stream.name(), reader.name());
        String unless = " To give the archive up, and let the store drop those, stop it and run:";
        if (reader.lastError() != null && reader.lastError().startsWith(Archiver.GAP_REPORT)) {
            add(Severity.CRITICAL, Kind.READER_OVERTAKEN, "lacks entries.", SafeText.line(reader.lastError()), null);
        } else if (reader.lastError() != null) {
            add(
                    Severity.CRITICAL,
                    Kind.ARCHIVE_BEHIND,
                    "has failed. %s It said: %s".formatted(holds, SafeText.line(reader.lastError())),
                    "It goes on where it was once that is mended." + unless,
                    forget);
        } else if (reader.missed() > 0) {
            add(
                    Severity.CRITICAL,
                    Kind.READER_OVERTAKEN,
                    "has missed %s that the store no longer has.".formatted(Units.entries(reader.missed())),
                    "Run 'millrace archive' again, which records the gap and goes on.",
                    null);
        } else if (change.now().isDead() || change.now().lagMillis().orElse(0) > LONGEST_ARCHIVE_LAG_MILLIS) {
            add(
                    Severity.WARNING,
                    Kind.ARCHIVE_BEHIND,
                    (change.now().isDead() ? "died. " : "is over a day behind. ") + holds,
                    "Run 'millrace archive' again." + unless,
                    forget);
        }
    }

    private boolean hasMoved() {
        return !change.before().info().lastId().equals(change.now().info().lastId());
    }

    private boolean isBehind() {
        OptionalLong age = change.now().lagMillis();
        return change.now().info().lag() > 0
                && (age.isPresent()
                        ? age.getAsLong() >= inquiry.thresholds.maxLag.toMillis()
                        : change.before().info().lag() > 0 && !hasMoved());
    }

    private void reportBehind(ReaderInfo reader, @Nullable RoleHolder holder) {
        String behind = "is %s behind, and ".formatted(Units.entries(reader.lag()));
        if (holder == null) {
            add(
                    Severity.WARNING,
                    Kind.READER_BEHIND,
                    behind + "is not running.",
                    "Start it. If it is no longer needed, this forgets its position and lets retention trim what it has not read:",
                    inquiry.command("remove-reader", stream.name(), reader.name()));
        } else if (hasMoved()) {
            add(
                    Severity.WARNING,
                    Kind.READER_BEHIND,
                    behind + "is working.",
                    "Speed up its handler. To watch the lag:",
                    inquiry.command("top"));
        } else {
            add(
                    Severity.CRITICAL,
                    Kind.READER_BEHIND,
                    behind + "stands still after %s in %s.".formatted(reader.lastId(), Inquiry.process(holder)),
                    "It is not polling, or its handler keeps failing%s. To see the entry:"
                            .formatted(reader.stage() ? ", or it is replaying, or its output is back-pressured" : ""),
                    inquiry.command("XRANGE", stream.name(), "(" + reader.lastId(), "+", "COUNT", 1));
        }
    }

    private String moveToOldest() {
        Name name = change.now().name();
        if (!change.now().info().stage()) {
            return inquiry.command("move-reader", stream.name(), name, "--oldest");
        }
        return inquiry.store.findStream(StageNames.journalOf(name)).isPresent()
                ? inquiry.command("move-stage", stream.name(), name, "--oldest")
                : inquiry.command("move-stage", stream.name(), name, "OUTPUT", "--oldest");
    }

    private void add(Severity severity, Kind kind, String predicate, String advice, @Nullable String command) {
        ReaderSnapshot reader = change.now();
        inquiry.add(new Finding(
                severity,
                kind,
                new Finding.Subject(stream.name(), null, reader.name()),
                "The %s '%s' of '%s' %s".formatted(reader.kind(), reader.name(), stream.name(), predicate),
                advice,
                command));
    }
}
