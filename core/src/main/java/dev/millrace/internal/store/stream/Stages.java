package dev.millrace.internal.store.stream;

import dev.millrace.AppendOptions;
import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.RoleHeldException;
import dev.millrace.Stage;
import dev.millrace.StreamId;
import dev.millrace.internal.append.lane.Lane;
import dev.millrace.internal.catalogue.Catalogue;
import dev.millrace.internal.position.History;
import dev.millrace.internal.position.Position;
import dev.millrace.internal.stage.Move;
import dev.millrace.internal.stage.OutOfStep;
import dev.millrace.internal.stage.RunningStage;
import dev.millrace.internal.stage.StageJournal;
import dev.millrace.internal.stage.Wiring;
import dev.millrace.internal.threads.Patience;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * Moves stages, and opens those that have no journal. Such a stage is a named position of its input and a lane of its output, each of which
 * knows the other stream.
 */
public final class Stages {
    private final Name name;
    // Whether every machine of a cluster may run it, since they all have its input.
    private final boolean shared;
    private final Name laneName;
    private final StageEnd input;
    private final StageEnd output;
    private final Readers readers;

    Stages(Name name, StageEnd input, StageEnd output) {
        this.name = name;
        this.input = input;
        this.output = output;
        this.readers = input.readers();
        this.shared = output.producers().isEverywhere(input.log());
        this.laneName = shared
                ? output.producers().sharedName(name)
                : output.producers().ownName(name);
    }

    /** {@code streams} are those of the output's store. */
    public static Stage open(StreamTable streams, Name name, StreamRef input, StreamRef output, boolean waits) {
        return with(name, input, output, stages -> {
            if (stages.journalIn(streams).isPresent()) {
                throw OutOfStep.of(name, "has a journal", "Open it with StreamStore.stage");
            }
            return stages.open(waits);
        });
    }

    public static void move(StreamTable streams, Name name, StreamRef input, StreamRef output, StreamId after) {
        with(name, input, output, stages -> stages.move(stages.journalIn(streams), after));
    }

    private static <T> T with(Name name, StreamRef from, StreamRef to, Function<Stages, T> action) {
        Catalogue.checkName(name);
        return from.change(pinnedInput -> to.change(pinnedOutput -> {
            StageEnd input = new StageEnd(from, from.handle(), pinnedInput);
            StageEnd output = new StageEnd(to, to.handle(), pinnedOutput);
            requireApart(input, output);
            return output.log().store().space().draining(() -> action.apply(new Stages(name, input, output)));
        }));
    }

    static void requireApart(StageEnd input, StageEnd output) {
        if (input.isSameAs(output)) {
            throw new IllegalArgumentException("A stage cannot read its own output. Give it another stream.");
        }
    }

    /** The store's stage of this name may be another than the one between these two streams. */
    private Optional<StreamRef> journalIn(StreamTable streams) {
        long label = output.labelOf(laneName);
        try (Position position = input.stream().positions().pin(name)) {
            return streams.find(StageJournal.nameOf(name)).filter(journal -> {
                long identity = journal.call(open -> open.log().control().identity());
                return label == identity
                        || output.identity() == identity
                        || (position != null && position.output() == identity);
            });
        }
    }

    Stage open(boolean waits) {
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
                Position position =
                        shared ? pinShared(lane) : input.stream().positions().pin(name)) {
            if (lane.numbering().label() != input.identity()) {
                throw outOfStep("has read another stream so far, perhaps an earlier one of this name");
            } else if (position == null) {
                throw outOfStep("has been removed from the input's readers, or the input is an older copy");
            }
            requireOurs(position);
            Wiring wiring = new Wiring(
                    name,
                    List.of(new Wiring.Input(input.wired(), position)),
                    List.of(new Wiring.Output(output.wired(), lane)),
                    null,
                    shared);
            return new RunningStage(wiring, null).start(waits);
        }
    }

    /** Another machine may have begun it, or moved it. */
    private Position pinShared(Lane lane) {
        Position position =
                readers.pin(name, output.identity(), lane.numbering().shown(lane.start()) + 1);
        // One that began before the cluster did, or at the first entry, has a history that is right already.
        if (position.output() == output.identity() && lane.start() > 0) {
            position.setHistory(History.from(lane.numbering().shown(lane.start()) + 1));
        }
        return position;
    }

    private void create() {
        readers.whileHeld(name, output.identity(), input.log().firstLive(), RunningStage.IF_OPEN, (position, role) -> {
            try (role) {
                requireOurs(position);
                if (!output.producers().exists(laneName)) {
                    if (position.next() != position.history().start()) {
                        throw outOfStep("has been removed from the output's producers, or the output is an older copy");
                    }
                    output.startLane(
                            laneName, input.identity(), position.history().start() - 1, false);
                }
                return true;
            }
        });
    }

    private void requireOurs(Position position) {
        if (position.output() != output.identity()) {
            throw outOfStep(foreign(position));
        }
    }

    /** Why a position of the stage's name is not its own. */
    static String foreign(Position position) {
        return position.isStage()
                ? "has written to another stream so far, or its journal has been deleted. If that is a different stage, give this one another name"
                : "has the name of a reader. If that is still in use, give the stage another name";
    }

    private boolean move(Optional<StreamRef> journal, StreamId after) {
        long next = input.log().ordinalAfter(after);
        long owner = journal.map(ref -> ref.call(open -> open.log().control().identity()))
                .orElse(output.identity());
        if (journal.isEmpty()) {
            return whileHeld(readers, owner, next, position -> moveLane(position, next));
        }
        // The journal's role first, since a stream that is to become an input has no role that the stage holds.
        return journal.get()
                .change(open -> whileHeld(
                        new Readers(journal.get().store(), open),
                        owner,
                        1,
                        inJournal ->
                                whileHeld(readers, owner, next, position -> noteMove(open, owner, position, next))));
    }

    private boolean whileHeld(Readers of, long owner, long nextIfNew, Consumer<Position> action) {
        return of.whileHeld(name, owner, nextIfNew, "Close it there first, and its standbys.", (position, role) -> {
            try (role) {
                action.accept(position);
                return true;
            }
        });
    }

    /** The stage works out where it stood as it is next opened. */
    private void noteMove(OpenStream journal, long identity, Position position, long next) {
        if (position.output() != identity) {
            position.move(identity, 0, next);
        }
        input.stream().sync().sync();
        StreamEdits.append(
                journal, StageJournal.noteOf(Move.of(input.wired(), position, next)), AppendOptions.defaults(), true);
        journal.sync().sync();
        position.holdFrom(next);
        position.resumeAt(next);
    }

    /** In this order, a crash leaves a stage that goes on where it was, or that says it is out of step. */
    private void moveLane(Position position, long next) {
        long from = output.labelOf(laneName) == input.identity() ? output.lastStepOf(laneName) + 1 : 0;
        output.startLane(laneName, input.identity(), next - 1, true);
        position.move(output.identity(), from, next);
    }

    private MillraceException outOfStep(String cause) {
        return OutOfStep.of(
                name,
                "from %s to %s %s"
                        .formatted(input.log().description(), output.log().description(), cause),
                OutOfStep.MOVE);
    }
}
