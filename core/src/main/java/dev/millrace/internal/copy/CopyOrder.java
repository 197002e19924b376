package dev.millrace.internal.copy;

import dev.millrace.Name;
import dev.millrace.internal.stage.StageJournal;
import dev.millrace.internal.store.stream.OpenStream;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * The order in which a store's streams are copied, so that in the copy nothing that a stage has done is ahead of its cause:
 * its snapshots, its outputs and timers, its journal, and then its inputs.
 */
final class CopyOrder {
    /** A stream is copied in two parts. The first has all but its segments, and so has its timers. */
    record Part(OpenStream stream, boolean isSegments) {}

    private final Map<Long, OpenStream> byIdentity = new HashMap<>();
    private final Map<OpenStream, Set<OpenStream>> outputs = new HashMap<>();
    private final Map<OpenStream, Set<OpenStream>> inputsOfJournals = new HashMap<>();
    private final Set<OpenStream> visited = new HashSet<>();
    private final Set<Part> parts = new LinkedHashSet<>();

    private CopyOrder() {}

    static Set<Part> of(Map<Name, OpenStream> streams) {
        CopyOrder order = new CopyOrder();
        streams.values()
                .forEach(stream -> order.byIdentity.put(stream.log().control().identity(), stream));
        streams.values().forEach(stream -> order.link(stream, streams));
        streams.values().forEach(order::visit);
        return order.parts;
    }

    private void link(OpenStream stream, Map<Name, OpenStream> streams) {
        stream.lanes().forEach(lane -> {
            OpenStream source =
                    lane.numbering().isStage() ? byIdentity.get(lane.numbering().label()) : null;
            if (source != null) {
                setOf(outputs, source).add(stream);
            }
        });
        stream.positions().forEach(position -> {
            OpenStream journal = streams.get(StageJournal.nameOf(position.name()));
            if (journal != null && position.output() == journal.log().control().identity() && !journal.equals(stream)) {
                setOf(outputs, stream).add(journal);
                setOf(inputsOfJournals, journal).add(stream);
                Optional.ofNullable(streams.get(StageJournal.streamName(position.name(), "snapshots")))
                        .ifPresent(this::add);
            }
        });
    }

    private static Set<OpenStream> setOf(Map<OpenStream, Set<OpenStream>> sets, OpenStream stream) {
        return sets.computeIfAbsent(stream, absent -> new LinkedHashSet<>());
    }

    private void visit(OpenStream stream) {
        if (visited.add(stream)) {
            setOf(outputs, stream).forEach(this::visit);
            setOf(inputsOfJournals, stream).forEach(input -> parts.add(new Part(input, false)));
            add(stream);
        }
    }

    private void add(OpenStream stream) {
        parts.add(new Part(stream, false));
        parts.add(new Part(stream, true));
    }
}
