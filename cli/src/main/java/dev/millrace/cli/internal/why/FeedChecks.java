package dev.millrace.cli.internal.why;

import dev.millrace.ClusterStatus;
import dev.millrace.ProducerInfo;
import dev.millrace.RoleHolder;
import dev.millrace.cli.internal.snapshot.Change;
import dev.millrace.cli.internal.snapshot.StageNames;
import dev.millrace.cli.internal.snapshot.StreamSnapshot;
import dev.millrace.cli.internal.why.Finding.Kind;
import dev.millrace.internal.text.Units;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;

/** Is anything wrong on the way into a stream? */
final class FeedChecks {
    // A process that opens a store can take a second to come to a stream.
    private static final long OVERDUE_MS = 2000;

    private final Inquiry inquiry;
    private final Change<StreamSnapshot> change;
    private final StreamSnapshot stream;
    private final Finding.Subject subject;

    FeedChecks(Inquiry inquiry, Change<StreamSnapshot> change) {
        this.inquiry = inquiry;
        this.change = change;
        this.stream = change.now();
        this.subject = new Finding.Subject(stream.name(), null, null);
    }

    void run() {
        // A node is its streams' writer, and has checks of its own.
        Optional<ClusterStatus> cluster = inquiry.store.cluster();
        if (cluster.isEmpty()) {
            checkWriter();
        }
        checkReserve();
        if (cluster.map(ClusterStatus::inTouch).orElse(true)) {
            checkLanes();
            checkSchedule();
        }
        stream.producers().forEach(this::checkProducer);
    }

    private void checkWriter() {
        RoleHolder writer = stream.stats().writer();
        if (writer != null && !writer.alive() && StageNames.ownerOf(stream).isEmpty()) {
            inquiry.add(new Finding(
                    Severity.CRITICAL,
                    Kind.DEAD_WRITER,
                    subject,
                    "The writer of '%s' (%s) died, and nobody has taken its place."
                            .formatted(stream.name(), Inquiry.process(writer)),
                    "Restart it; nothing needs unlocking. To see the last entry that it committed:",
                    inquiry.command("tail", "-n", 1, stream.name())));
        }
    }

    private void checkReserve() {
        long wanted = stream.settings().reserveBytes();
        if (stream.reservedBytes() < wanted / 10) {
            inquiry.add(new Finding(
                    Severity.NOTE,
                    Kind.RESERVE_LOW,
                    subject,
                    "'%s' has %s left of its reserve of %s. It is topped up only while nothing is appended, and the disk has room."
                            .formatted(stream.name(), Units.size(stream.reservedBytes()), Units.size(wanted)),
                    "Without one, files are made as they are needed, which lengthens the tail. To make it now:",
                    inquiry.command("reserve", stream.name(), Units.exactSize(wanted))));
        }
    }

    private void checkLanes() {
        List<ProducerInfo> waiting = change.parts(StreamSnapshot::producers, ProducerInfo::name).stream()
                .filter(lane -> lane.before().backlog() > 0 && lane.now().backlog() > 0)
                .filter(lane -> lane.growth(ProducerInfo::lastSequenced) == 0)
                .map(Change::now)
                .toList();
        if (waiting.isEmpty()) {
            return;
        }
        String message = "Nobody drains the lanes of '%s'. Accepted and waiting: %s."
                .formatted(
                        stream.name(),
                        waiting.stream()
                                .map(lane -> "%s from '%s'".formatted(Units.entries(lane.backlog()), lane.name()))
                                .collect(Collectors.joining(", ")));
        reportUndrained(Kind.UNDRAINED_LANES, message);
    }

    private void checkSchedule() {
        if (stream.overdueMillis() >= OVERDUE_MS
                && Objects.equals(stream.nextDue(), change.before().nextDue())
                && change.growth(each -> each.scheduled().orElse(0)) >= 0) {
            reportUndrained(
                    Kind.SCHEDULE_OVERDUE,
                    "Nobody appends the scheduled entries of '%s'. The earliest of %s was due %s ago."
                            .formatted(
                                    stream.name(),
                                    Units.count(stream.scheduled().orElse(0)),
                                    Units.time(stream.overdueMillis())));
        }
    }

    private void reportUndrained(Kind kind, String message) {
        if (inquiry.store.cluster().isPresent()) {
            inquiry.add(new Finding(
                    Severity.CRITICAL,
                    kind,
                    subject,
                    message,
                    "The node is in touch, so the backlog limit holds them back, or its output says what does.",
                    inquiry.command("config", stream.name())));
            return;
        }
        RoleHolder writer = stream.stats().writer();
        String advice = writer != null && writer.alive()
                ? "The writer (%s) is paused, is refused appends, has a batch open, or drains only when asked or polled. Let it go on, or stop it and run a sequencer:"
                        .formatted(Inquiry.process(writer))
                : "Run a sequencer, such as the one in the server:";
        inquiry.add(new Finding(Severity.CRITICAL, kind, subject, message, advice, inquiry.command("serve")));
    }

    private void checkProducer(ProducerInfo producer) {
        RoleHolder holder = producer.holder();
        if (holder != null && !holder.alive()) {
            inquiry.add(new Finding(
                    Severity.WARNING,
                    Kind.DEAD_PRODUCER,
                    subject,
                    "Producer '%s' of '%s' (%s) died."
                            .formatted(producer.name(), stream.name(), Inquiry.process(holder)),
                    "Restart it under the same name. Its last accepted number is %d."
                            .formatted(producer.lastAccepted()),
                    null));
        }
    }
}
