package dev.millrace.cluster.internal;

import dev.millrace.cluster.internal.forward.Requests;
import dev.millrace.cluster.internal.state.Hold;
import dev.millrace.cluster.internal.state.Hold.InheritedReader;
import dev.millrace.cluster.internal.state.Machine;
import dev.millrace.internal.catalogue.Scope;
import dev.millrace.internal.log.file.SettingsCodec;
import dev.millrace.internal.node.Command;
import dev.millrace.internal.node.NodeFile;
import dev.millrace.internal.replica.Replica;
import dev.millrace.internal.replica.ReplicaStream;
import dev.millrace.internal.store.names.Retention;
import dev.millrace.internal.threads.Independent;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** What a node does now and then: it reports what this machine still needs of each stream and, if it leads, enforces retention. */
final class Duties {
    // Of this many rounds, only one looks at the streams that have no backlog limit.
    private static final int ROUNDS_PER_SWEEP = 20;

    private final Replica replica;
    private final Machine machine;
    private final Requests requests;
    private final Map<Long, Long> bounds = new HashMap<>();
    private CompletableFuture<?> lastSent = CompletableFuture.completedFuture(null);
    private List<Machine.View> limited = List.of();
    private int rounds;
    private long namesVersion;
    private String stall = "";

    Duties(Replica replica, Machine machine, Requests requests) {
        this.replica = replica;
        this.machine = machine;
        this.requests = requests;
    }

    void run(boolean leads) {
        if (!lastSent.isDone() || !replica.nodeFile().isInTouch()) {
            return;
        }
        boolean sweeps = rounds++ % ROUNDS_PER_SWEEP == 0;
        // A new reader's hold should not wait for a sweep.
        boolean looksAtAll = sweeps || replica.namesVersion() != namesVersion;
        namesVersion = replica.namesVersion();
        if (!looksAtAll && limited.isEmpty()) {
            return;
        }
        Map<Long, Long> earlierBounds = Map.copyOf(bounds);
        if (sweeps) {
            bounds.clear();
        }
        List<Machine.View> streams = machine.streams();
        limited = streams.stream()
                .filter(stream -> stream.settings().maxBacklog() > 0)
                .toList();
        if (sweeps) {
            tellOfStall(streams);
        }
        Set<Long> read = Set.copyOf(replica.identitiesWith(Scope.POSITION));
        Independent.forEach(looksAtAll ? streams : limited, stream -> {
            if (sweeps
                    && read.contains(stream.identity())
                    && !stream.inheritedReaders().isEmpty()) {
                settleInheritedReaders(stream);
            }
            reportHold(stream, read.contains(stream.identity()));
            if (leads) {
                reportBacklog(stream);
            }
            if (leads
                    && stream.expiresAtMillis() != 0
                    && stream.expiresAtMillis() <= replica.context().now()) {
                lastSent = requests.submit(Command.DROP_EXPIRED.begin(stream.identity()));
            }
            if (sweeps && leads && Retention.isOn(stream.settings())) {
                retain(stream, earlierBounds.getOrDefault(stream.identity(), 0L));
            }
        });
    }

    /** Once one member has moved a reader, the others' unused copies go, or they would hold the stream back for good. */
    private void settleInheritedReaders(Machine.View view) {
        try (ReplicaStream stream = replica.pin(view.identity())) {
            if (stream == null) {
                return;
            }
            stream.positions().forEach((name, next) -> {
                InheritedReader reader = view.inheritedReaders().get(name);
                if (reader == null || reader.user() == replica.nodeFile().member()) {
                    return;
                }
                if (reader.user() == NodeFile.NOBODY && next != reader.next()) {
                    lastSent = requests.submit(
                            Command.USE_READER.begin(view.identity()).put(name));
                } else if (reader.user() != NodeFile.NOBODY && next == reader.next()) {
                    stream.removeReaderUnlessOpen(name);
                }
            });
        }
    }

    /** Nothing else on this machine shows another member's readers. */
    private void tellOfStall(List<Machine.View> streams) {
        String before = stall;
        stall = streams.stream()
                .filter(view -> view.stalledBy() != NodeFile.NOBODY
                        && view.stalledBy() != replica.nodeFile().member())
                .findFirst()
                .map(view ->
                        "Stream '%s' takes no entries: a named reader or stage on member %d keeps it at its backlog limit."
                                .formatted(view.name(), view.stalledBy()))
                .orElse("");
        if (!stall.isEmpty() || !before.isEmpty()) {
            replica.nodeFile().setProblem(stall);
        }
    }

    private void reportHold(Machine.View view, boolean isRead) {
        boolean isBounded = machine.isCurrent() && (isRead || (view.hasGroups() && Retention.isOn(view.settings())));
        try (ReplicaStream stream = isRead || isBounded ? replica.pin(view.identity()) : null) {
            Hold hold = Hold.NONE;
            if (stream != null) {
                long needed = stream.firstNeeded(false);
                hold = new Hold(
                        needed,
                        needed == Hold.NOTHING
                                ? needed
                                : Math.max(needed, stream.log().firstLive()) - 1,
                        stream.firstNeeded(true));
            }
            boolean isOverfull = isBounded && stream != null && stream.holdsBackTooMuch();
            report(view, replica.nodeFile().member(), view.own(), isOverfull ? hold.overfull() : hold);
        }
    }

    /** The log knows where each share stands, but not which entries match a filter or have been deleted. */
    private void reportBacklog(Machine.View view) {
        try (ReplicaStream stream =
                view.hasGroups() && view.settings().maxBacklog() > 0 ? replica.pin(view.identity()) : null) {
            report(
                    view,
                    machine.memberCount(),
                    view.ofGroups(),
                    stream == null ? Hold.NONE : new Hold(Hold.NOTHING, stream.settledByGroups(), Hold.NOTHING));
        }
    }

    private void report(Machine.View view, int holder, Hold logged, Hold hold) {
        if (!hold.equals(logged)) {
            lastSent = requests.submit(
                    hold.writeTo(Command.HOLD.begin(view.identity()).put(holder)));
        }
    }

    /** Only as far as it could have a sweep ago, which has given the members time to report their holds. */
    private void retain(Machine.View view, long earlierBound) {
        try (ReplicaStream stream = replica.pin(view.identity())) {
            long bound = stream == null ? 0 : stream.retentionBound();
            bounds.put(view.identity(), bound);
            bound = Math.min(Math.min(bound, earlierBound), view.firstKept());
            if (stream != null && bound > stream.log().firstLive()) {
                lastSent = requests.submit(Command.RETAIN
                        .begin(view.identity())
                        .put(SettingsCodec.encode(view.settings()))
                        .put(bound));
            }
        }
    }
}
