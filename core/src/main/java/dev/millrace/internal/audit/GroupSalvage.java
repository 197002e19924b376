package dev.millrace.internal.audit;

import dev.millrace.ClaimOptions;
import dev.millrace.ConsumerGroup;
import dev.millrace.Fields;
import dev.millrace.GroupSettings;
import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.ReleaseOptions;
import dev.millrace.StreamId;
import dev.millrace.internal.copy.Restoration;
import dev.millrace.internal.files.DamageLog;
import dev.millrace.internal.group.inspect.StoredGroup;
import dev.millrace.internal.log.file.IdMarks;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** Carries one group over. Where its files leave any doubt, the copy delivers an entry again and never skips it. */
final class GroupSalvage {
    private final Name name;
    private final Map<Integer, Name> consumers = new TreeMap<>();
    private final StoredGroup stored;
    private final Findings findings;
    private final List<StoredGroup.Pending> records = new ArrayList<>();
    private StreamId lastDelivered = StreamId.MIN;

    /** Reads the group. Do so before the entries, so that it cannot be ahead of them. */
    GroupSalvage(Name name, Map<Name, Long> consumerSeats, StoredGroup stored, Findings findings) {
        this.name = name;
        this.stored = stored;
        this.findings = findings;
        consumerSeats.forEach((consumer, seat) -> consumers.put(seat.intValue(), consumer));
        stored.scan(records::add);
        if (stored.isShared()) {
            records.clear();
        }
    }

    /** Learns of each readable entry. */
    void see(long ordinal, StreamId id) {
        if (ordinal < stored.nextOrdinal()) {
            lastDelivered = IdMarks.max(lastDelivered, id);
        }
    }

    /** Adds the entries of redriven records, which may have no other copy. */
    void collectKept(long log, Map<StreamId, Fields> entries, List<GroupSalvage> all) {
        records.stream()
                .filter(StoredGroup.Pending::kept)
                .forEach(record -> stored.readKept(log, record, entry -> {
                    entries.put(entry.id(), entry.toEntry().fields());
                    all.forEach(group -> group.see(entry.ordinal(), entry.id()));
                }));
    }

    void copyTo(MappedStream stream, long lastOrdinal, DamageLog damage) {
        Path directory = Objects.requireNonNull(stored.controlFile().getParent());
        if (findings.isSound()) {
            stored.requireCursorWithin(lastOrdinal);
        }
        boolean rewinds = findings.blames(directory);
        if (rewinds) {
            damage.report(
                    directory,
                    0,
                    "group '%s' is damaged, so its copy starts again from the first entry".formatted(name));
        }
        ConsumerGroup copy =
                stream.createGroup(name, rewinds ? StreamId.MIN : IdMarks.max(lastDelivered, stored.floor()));
        consumers.values().forEach(copy::createConsumer);
        long restored = records.stream().filter(record -> restore(copy, record)).count();
        if (restored < records.size()) {
            damage.report(
                    stored.controlFile(),
                    0,
                    "%d pending records of group '%s' are left out, because their entries are trimmed, deleted or lost"
                            .formatted(records.size() - restored, name));
        }
        GroupSettings settings = stored.settings();
        if (settings != null && settings.orderBy().isPresent()) {
            Set<StreamId> held = records.stream()
                    .filter(StoredGroup.Pending::held)
                    .map(StoredGroup.Pending::id)
                    .collect(Collectors.toSet());
            Restoration.putInOrder(copy, settings, held);
        } else if (settings != null) {
            copy.configure(unused -> settings);
        }
        findings.pending += restored;
        findings.groups++;
    }

    private boolean restore(ConsumerGroup copy, StoredGroup.Pending record) {
        Name owner = consumers.get(record.consumer());
        if (owner == null) {
            return copy.release(
                    record.id(),
                    ReleaseOptions.defaults()
                            .withForce(true)
                            .withDeliveries(record.waiting() ? 0 : record.deliveries()));
        }
        ClaimOptions asItWas = ClaimOptions.defaults()
                .withForce(true)
                .withIdsOnly(true)
                .withDeliveries(record.deliveries())
                .withDeliveredAtMillis(record.deliveredAtMillis());
        return !copy.claim(owner, Duration.ZERO, List.of(record.id()), asItWas).isEmpty();
    }
}
