package dev.millrace.internal.store.handle;

import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.Stage;
import dev.millrace.StageBuilder;
import dev.millrace.StageState;
import dev.millrace.StreamSettings;
import dev.millrace.StreamStore;
import dev.millrace.internal.catalogue.Catalogue;
import dev.millrace.internal.stage.Managed;
import dev.millrace.internal.stage.StageJournal;
import dev.millrace.internal.store.stream.StagePlanner;
import dev.millrace.internal.store.stream.StoreParts;
import dev.millrace.internal.store.stream.StreamRef;
import dev.millrace.internal.text.Checks;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Collects what a stage is to be. */
public final class StageDraft implements StageBuilder {
    private final StreamStore store;
    private final StoreParts parts;
    private final Name name;
    private final List<StreamRef> inputs = new ArrayList<>();
    private final List<StreamRef> outputs = new ArrayList<>();
    private @Nullable StreamRef deadLetters;
    private @Nullable StageState state;
    private long snapshotEvery;
    private boolean checksReplay = true;
    private int attempts;

    public StageDraft(StreamStore store, StoreParts parts, Name name) {
        Catalogue.checkName(name);
        this.store = store;
        this.parts = parts;
        this.name = name;
    }

    @Override
    public StageBuilder from(MappedStream... streams) {
        Stream.of(streams).map(StreamHandle::refOf).forEach(inputs::add);
        return this;
    }

    @Override
    public StageBuilder to(MappedStream... streams) {
        Stream.of(streams).map(this::ownRefOf).forEach(outputs::add);
        return this;
    }

    private StreamRef ownRefOf(MappedStream stream) {
        StreamRef ref = StreamHandle.refOf(stream);
        if (!ref.belongsTo(parts)) {
            throw new IllegalArgumentException(
                    "The %s is not from this opening of the store. Open the stage in the store of its outputs."
                            .formatted(stream));
        }
        return ref;
    }

    @Override
    public StageBuilder state(StageState kept) {
        state = Objects.requireNonNull(kept);
        return this;
    }

    @Override
    public StageBuilder snapshotEvery(long count) {
        snapshotEvery = Checks.atLeast("The number of inputs between snapshots", count, 1);
        return this;
    }

    @Override
    public StageBuilder uncheckedReplay() {
        checksReplay = false;
        return this;
    }

    @Override
    public StageBuilder deadLetters(MappedStream stream, int count) {
        attempts = Checks.between("The number of attempts", count, 1, Integer.MAX_VALUE);
        deadLetters = ownRefOf(stream);
        return this;
    }

    @Override
    public Stage open() {
        return open(false);
    }

    @Override
    public Stage standby() {
        return open(true);
    }

    private Stage open(boolean waits) {
        Checks.between("The number of a stage's inputs", inputs.size(), 1, MOST_STREAMS);
        Checks.between("The number of a stage's outputs", outputs.size(), 1, MOST_STREAMS);
        try (StagePlanner planner =
                new StagePlanner(name, new Managed.Rules(state, snapshotEvery, checksReplay, attempts))) {
            planner.pin(
                    inputs,
                    Stream.concat(outputs.stream(), Stream.ofNullable(deadLetters))
                            .toList());
            // In a cluster, a stage waits for its runs to come back from the node.
            StreamSettings settings =
                    StreamSettings.defaults().withWakeSleepers(parts.context().isClustered());
            return parts.context()
                    .space()
                    .draining(() -> planner.open(
                            store, StreamHandle.refOf(store.stream(StageJournal.nameOf(name), settings)), waits));
        }
    }
}
