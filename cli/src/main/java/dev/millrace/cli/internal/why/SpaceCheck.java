package dev.millrace.cli.internal.why;

import dev.millrace.PendingEntry;
import dev.millrace.StreamId;
import dev.millrace.StreamStats;
import dev.millrace.cli.internal.snapshot.Change;
import dev.millrace.cli.internal.snapshot.GroupSnapshot;
import dev.millrace.cli.internal.snapshot.StoreSnapshot;
import dev.millrace.cli.internal.snapshot.StreamSnapshot;
import dev.millrace.internal.text.Units;
import java.time.Duration;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/** Is the store's file system filling up, how soon, and who keeps the space? */
final class SpaceCheck {
    private static final long CRITICAL_MILLIS = Duration.ofMinutes(5).toMillis();

    private final Inquiry inquiry;
    private final StoreSnapshot store;
    private final List<Change<StreamSnapshot>> streams;

    SpaceCheck(Inquiry inquiry, Change<StoreSnapshot> change) {
        this.inquiry = inquiry;
        this.store = change.now();
        this.streams = Change.streams(change);
    }

    void run() {
        long bytesPerSecond = Math.round(
                streams.stream().mapToDouble(SpaceCheck::bytesPerSecond).sum());
        long millisLeft = bytesPerSecond > 0 ? (long) (1e3 * store.freeBytes() / bytesPerSecond) : Long.MAX_VALUE;
        boolean refusing = streams.stream()
                .anyMatch(stream -> stream.growth(each -> each.stats().refusedFull()) > 0);
        boolean full = store.freeBytes() == 0;
        boolean low = full || store.freeBytes() < store.capacityBytes() / 100.0 * inquiry.thresholds.minFreePercent;
        if (full && streams.isEmpty()) {
            inquiry.add(new Finding(
                    Severity.CRITICAL,
                    Finding.Kind.STORE_FILLING,
                    Finding.Subject.STORE,
                    "The file system is full, so no stream can be created.",
                    "Free some space there.",
                    null));
        }
        if (streams.isEmpty() || !(refusing || low || millisLeft < inquiry.thresholds.fullWithin.toMillis())) {
            return;
        }
        String outlook = refusing
                ? "Appends are being refused."
                : full
                        ? "Appends will be refused as soon as they need a new file."
                        : bytesPerSecond > 0
                                ? "At %s a second it will be full in about %s."
                                        .formatted(Units.size(bytesPerSecond), Units.time(millisLeft))
                                : "The store is not growing now.";
        report(
                refusing || full || millisLeft < CRITICAL_MILLIS ? Severity.CRITICAL : Severity.WARNING,
                "The file system has %s free of %s. %s"
                        .formatted(Units.size(store.freeBytes()), Units.size(store.capacityBytes()), outlook));
    }

    private void report(Severity severity, String situation) {
        StreamSnapshot largest = Collections.max(
                store.streams(), Comparator.comparingLong(each -> each.stats().diskBytes()));
        Optional<GroupSnapshot> pinning = largest.groups().stream()
                .filter(group -> group.info().lag() + group.info().pending() > 0)
                .min(Comparator.comparing(SpaceCheck::oldestNeeded));
        String pin = pinning.map(group -> "Group '%s' pins it from %s on: it is %s, with %s pending."
                        .formatted(
                                group.name(),
                                oldestNeeded(group),
                                GroupCase.position(group),
                                Units.count(group.info().pending())))
                .or(() -> largest.readers().stream()
                        .filter(reader -> reader.info().held() > 0)
                        .max(Comparator.comparingLong(reader -> reader.info().held()))
                        .map(reader -> "The %s '%s' needs its last %s."
                                .formatted(
                                        reader.kind(),
                                        reader.name(),
                                        Units.entries(reader.info().held()))))
                .orElse("No group needs its entries.");
        Remedy remedy = Remedy.forSpace(inquiry, largest);
        inquiry.add(new Finding(
                severity,
                Finding.Kind.STORE_FILLING,
                new Finding.Subject(
                        largest.name(), pinning.map(GroupSnapshot::name).orElse(null), null),
                "%s The largest stream is '%s', with %s of the store's %s. %s"
                        .formatted(
                                situation,
                                largest.name(),
                                Units.size(largest.stats().diskBytes()),
                                Units.size(store.diskBytes()),
                                pin),
                remedy.advice(),
                remedy.command()));
    }

    // Files come and go a segment at a time, so the change in length gives a steadier rate than their size.
    private static double bytesPerSecond(Change<StreamSnapshot> stream) {
        StreamStats stats = stream.now().stats();
        double bytesPerEntry = (double) stats.appendedBytes() / Math.max(1, stats.appends());
        return stream.growth(StreamSnapshot::length) * bytesPerEntry / stream.seconds();
    }

    private static StreamId oldestNeeded(GroupSnapshot group) {
        PendingEntry pending = group.oldestPending();
        return pending != null ? pending.id() : Objects.requireNonNullElse(group.nextUnread(), StreamId.MAX);
    }
}
