package dev.millrace.internal.store.stream;

import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.RoleHeldException;
import dev.millrace.Stage;
import dev.millrace.StreamId;
import dev.millrace.internal.append.lane.Lane;
import dev.millrace.internal.append.lane.LaneDrain;
import dev.millrace.internal.append.lane.Numbering;
import dev.millrace.internal.catalogue.Catalogue;
import dev.millrace.internal.log.file.Origin;
import dev.millrace.internal.position.History;
import dev.millrace.internal.position.Position;
import dev.millrace.internal.stage.Outlet;
import dev.millrace.internal.stage.RunningStage;
import dev.millrace.internal.threads.Patience;
import java.util.function.Function;

/** Opens and moves stages. One is a named position of its input and a lane of its output, each of which knows the other stream. */
public final class Stages {
    private static final String IF_OPEN = "Close it there, or wait for it as a standby.";

    private final Name name;
    // Whether every machine of a cluster may run it, since they all have its input.
    private final boolean shared;
    private final Name laneName;
    private final Readers readers;
    private final OpenStream input;
    private final OpenStream output;
    private final long inputIdentity;
    private final long outputIdentity;

    private Stages(Name name, Readers readers, OpenStream output) {
        this.name = name;
        this.readers = readers;
        this.input = readers.stream();
        this.output = output;
        this.shared = output.producers().isEverywhere(input.log());
        this.laneName = shared
                ? output.producers().sharedName(name)
                : output.producers().ownName(name);
        this.inputIdentity = input.log().control().identity();
        this.outputIdentity = output.log().control().identity();
    }

    public static Stage open(Name name, StreamRef input, StreamRef output, boolean waits) {
        return with(name, input, output, stages -> stages.open(waits));
    }

    public static void move(Name name, StreamRef input, StreamRef output, StreamId after) {
        with(name, input, output, stages -> stages.move(after));
    }

    private static <T> T with(Name name, StreamRef from, StreamRef to, Function<Stages, T> action) {
        Catalogue.checkName(name);
        return from.change(input -> to.change(output -> {
            if (input.log().directory().equals(output.log().directory())) {
                throw new IllegalArgumentException("A stage cannot read its own output. Give it another stream.");
            }
            Stages stages = new Stages(name, new Readers(from.store(), input), output);
            stages.requireNoProducer();

            return output.log().store().space().draining(() -> action.apply(stages));
        }));
    }

    private void requireNoProducer() {
        if (output.producers().exists(laneName)) {
            try (Lane lane = output.producers().pin(laneName)) {
                if (!lane.numbering().isStage()) {
                    throw new IllegalArgumentException("There is a %s. Give the stage another name."
                            .formatted(lane.log().description()));
                }
            }
        }
    }

    private Stage open(boolean waits) {
        for (Patience patience = new Patience(input.log().store().options().lockTimeout());
                !output.producers().exists(laneName); ) {
            try {
                create();
            } catch (RoleHeldException beingCreated) {
                if (!waits || !patience.await()) {
                    throw beingCreated;
                }
            }
        }
        try (Lane lane = output.producers().pin(laneName);
                Position position = shared ? pinShared(lane) : input.positions().pin(name)) {
            if (lane.numbering().label() != inputIdentity) {
                throw outOfStep("has read another stream so far, perhaps an earlier one of this name");
            } else if (position == null) {
                throw outOfStep("has been removed from the input's readers, or the input is an older copy");
            }
            requireOurs(position);
            RunningStage stage = new RunningStage(
                    new RunningStage.Input(input.log(), input, input.sync(), input.positions(), position),
                    new Outlet.Output(output, output.sharedWriter(), output.sync(), lane, shared));
            try {
                stage.start(waits, IF_OPEN);
                return stage;
            } catch (RuntimeException | Error e) {
                stage.close();
                throw e;
            }
        }
    }

    /** Another machine may have begun it, or moved it. */
    private Position pinShared(Lane lane) {
        Position position = readers.pin(name, outputIdentity, lane.numbering().shown(lane.start()) + 1);
        // One that began before the cluster did, or at the first entry, has a history that is right already.
        if (position.output() == outputIdentity && lane.start() > 0) {
            position.setHistory(History.from(lane.numbering().shown(lane.start()) + 1));
        }
        return position;
    }

    private void create() {
        readers.whileHeld(name, outputIdentity, input.log().firstLive(), IF_OPEN, (position, role) -> {
            try (role) {
                requireOurs(position);
                if (!output.producers().exists(laneName)) {
                    if (position.next() != position.history().start()) {
                        throw outOfStep("has been removed from the output's producers, or the output is an older copy");
                    }
                    startLaneAt(position.history().start(), false);
                }
                return true;
            }
        });
    }

    private void requireOurs(Position position) {
        if (position.output() != outputIdentity) {
            throw outOfStep(
                    position.isStage()
                            ? "has written to another stream so far. If that is a different stage, give this one another name"
                            : "has the name of a reader. If that is still in use, give the stage another name");
        }
    }

    private boolean move(StreamId after) {
        long next = input.log().ordinalAfter(after);
        return readers.whileHeld(
                name, outputIdentity, next, "Close it there first, and its standbys.", (position, role) -> {
                    try (role) {
                        // In this order, a crash leaves a stage that goes on where it was, or that says it is out of
                        // step.
                        long from = nextOfOutput();
                        startLaneAt(next, true);
                        position.move(outputIdentity, from, next);
                        return true;
                    }
                });
    }

    /** Where the stage would go on; 0 if it has not read this input. */
    private long nextOfOutput() {
        try (Lane lane =
                output.producers().exists(laneName) ? output.producers().pin(laneName) : null) {
            return lane == null || lane.numbering().label() != inputIdentity
                    ? 0
                    : lane.numbering().shown(LaneDrain.lastAccepted(output.log(), lane)) + 1;
        }
    }

    private void startLaneAt(long next, boolean moves) {
        Producers producers = output.producers();
        while (!producers.restart(
                laneName,
                producers.laneOf(laneName),
                Numbering.Kind.STAGE,
                inputIdentity,
                (next - 1) << Origin.OUTPUT_BITS,
                moves)) {
            Thread.onSpinWait();
        }
    }

    private MillraceException outOfStep(String cause) {
        return RunningStage.outOfStep(name, input.log(), output.log(), cause);
    }
}
