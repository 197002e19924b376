package dev.millrace.internal.store.stream;

import dev.millrace.Name;
import dev.millrace.RoleHeldException;
import dev.millrace.Stage;
import dev.millrace.StreamStore;
import dev.millrace.internal.append.lane.Lane;
import dev.millrace.internal.offheap.RefCounted;
import dev.millrace.internal.position.History;
import dev.millrace.internal.position.Position;
import dev.millrace.internal.stage.Managed;
import dev.millrace.internal.stage.OutOfStep;
import dev.millrace.internal.stage.Plan;
import dev.millrace.internal.stage.RunningStage;
import dev.millrace.internal.stage.Snapshots;
import dev.millrace.internal.stage.StageJournal;
import dev.millrace.internal.stage.StageTimers;
import dev.millrace.internal.stage.Wiring;
import dev.millrace.internal.threads.Patience;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;

/**
 * Opens a stage that has a journal, and first gives it a new {@link Plan} if its streams have changed. It is a named position of its journal
 * and of each input, and a lane of each output. They all know the journal's identity.
 *
 * <p>Crash: the positions and lanes are made first, in a way that can be repeated. The plan's note commits the change.
 */
public final class StagePlanner implements AutoCloseable {
    private final Name name;
    private final Managed.Rules rules;
    private final List<RefCounted> pins = new ArrayList<>();
    private final List<StageEnd> inputs = new ArrayList<>();
    private final List<StageEnd> outputs = new ArrayList<>();

    public StagePlanner(Name name, Managed.Rules rules) {
        this.name = name;
        this.rules = rules;
    }

    /** Throws unless these streams can be one stage's. */
    public void pin(List<StreamRef> from, List<StreamRef> to) {
        from.forEach(ref -> inputs.add(pin(ref)));
        to.forEach(ref -> outputs.add(pin(ref)));
        for (StageEnd input : inputs) {
            outputs.forEach(output -> Stages.requireApart(input, output));
            if (isEverywhere() && !outputs.get(0).producers().isEverywhere(input.log())) {
                throw new IllegalArgumentException(
                        "The %s is not in the stage's cluster. Copy it there with MappedStream.stage."
                                .formatted(input.log().description()));
            }
        }
        if (identitiesOf(inputs).size() < inputs.size() || identitiesOf(outputs).size() < outputs.size()) {
            throw new IllegalArgumentException("Stage '%s' was given a stream twice. Give each once.".formatted(name));
        }
    }

    private StageEnd pin(StreamRef ref) {
        StageEnd end = StageEnd.pin(ref);
        pinned(end.stream());
        return end;
    }

    private <T extends RefCounted> T pinned(T resource) {
        pins.add(resource);
        return resource;
    }

    private static Set<Long> identitiesOf(List<StageEnd> ends) {
        return ends.stream().map(StageEnd::identity).collect(Collectors.toSet());
    }

    private boolean isEverywhere() {
        return outputs.get(0).log().store().isClustered();
    }

    private Name laneName() {
        return outputs.get(0).producers().sharedName(name);
    }

    public Stage open(StreamStore store, StreamRef journalRef, boolean waits) {
        StageEnd journal = pin(journalRef);
        Snapshots snapshots = new Snapshots(store, name, journal.identity());
        Plan plan = read(journal, snapshots);
        for (Patience patience = new Patience(journal.log().store().options().lockTimeout());
                plan == null || !fits(plan); ) {
            try {
                replan(journal, snapshots);
            } catch (RoleHeldException beingPlanned) {
                if (!waits || !patience.await()) {
                    throw beingPlanned;
                }
            }
            plan = read(journal, snapshots);
        }
        snapshots.createStream();
        Plan agreed = plan;
        inputs.sort(Comparator.comparingInt(input -> agreed.slotOf(input.identity())));
        Wiring wiring = new Wiring(
                name,
                inputs.stream().map(input -> wire(input, agreed, journal)).toList(),
                outputs.stream().map(output -> wire(output, journal)).toList(),
                new Wiring.Input(journal.wired(), pinned(journal.readers().pin(name, journal.identity(), 1))),
                isEverywhere());
        StageTimers timers = new StageTimers(
                journal.identity(),
                inputs.stream()
                        .map(input -> input.stream().engine().timersOf(journal.identity()))
                        .toList());
        return new RunningStage(wiring, new Managed(rules, plan, snapshots, timers)).start(waits);
    }

    private @Nullable Plan read(StageEnd journal, Snapshots snapshots) {
        try (StageJournal notes = new StageJournal(name, journal.log())) {
            notes.readFrom(snapshots.list(reportedWhenLoading -> {}).stream()
                    .map(stored -> stored.snapshot().bookmark())
                    .findFirst()
                    .orElse(null));
            return notes.plan();
        }
    }

    private boolean fits(Plan plan) {
        for (Plan.Input planned : plan.inputs()) {
            if (!identitiesOf(inputs).contains(planned.identity())) {
                throw OutOfStep.of(
                        name,
                        "has read the %s, or an earlier one of that name, and a replay needs it"
                                .formatted(planned.description()),
                        "Keep it among the inputs. " + OutOfStep.START_AFRESH);
            }
        }
        return plan.inputs().size() == inputs.size()
                && plan.outputs().size() == outputs.size()
                && outputs.stream().allMatch(output -> plan.placeOf(output.identity()) >= 0);
    }

    private Wiring.Input wire(StageEnd input, Plan plan, StageEnd journal) {
        long start = plan.inputs().get(plan.slotOf(input.identity())).start();
        // Another machine may have begun it.
        Position position = isEverywhere()
                ? input.readers().pin(name, journal.identity(), start)
                : input.stream().positions().pin(name);
        if (position == null) {
            throw OutOfStep.in(
                    input.log(), name, "has been removed from the input's readers, or the input is an older copy");
        }
        requireOurs(input, pinned(position), journal);
        if (position.output() != journal.identity()) {
            position.joinJournal(journal.identity(), start);
        }
        return new Wiring.Input(input.wired(), position);
    }

    /** One that names an output is from before the stage had a journal. */
    private void requireOurs(StageEnd input, Position position, StageEnd journal) {
        if (position.output() != journal.identity() && !identitiesOf(outputs).contains(position.output())) {
            throw OutOfStep.in(input.log(), name, Stages.foreign(position));
        }
    }

    private Wiring.Output wire(StageEnd output, StageEnd journal) {
        requireLane(output, journal);
        Lane lane = output.producers().pin(laneName());
        return new Wiring.Output(output.wired(), pinned(lane));
    }

    private void requireLane(StageEnd output, StageEnd journal) {
        if (output.labelOf(laneName()) != journal.identity()) {
            throw OutOfStep.of(
                    name,
                    "has been removed from the producers of %s, or that is an older copy"
                            .formatted(output.log().description()),
                    "Open it once without that output, and then add it again. " + OutOfStep.START_AFRESH);
        }
    }

    private void replan(StageEnd journal, Snapshots snapshots) {
        String remedy = "Close it there, and its standbys, before you change its inputs or outputs.";
        journal.readers().whileHeld(name, journal.identity(), 1, remedy, (position, role) -> {
            try (role) {
                Plan old = read(journal, snapshots);
                if (old == null || !fits(old)) {
                    journal.handle().append(StageJournal.noteOf(old == null ? first(journal) : after(old, journal)));
                    journal.stream().sync().sync();
                }
                return true;
            }
        });
    }

    /** It takes up a stage of this name that had no journal, and the places that {@code moveStage} has chosen. */
    private Plan first(StageEnd journal) {
        boolean isKnown = false;
        StageEnd begun = null;
        for (StageEnd input : inputs) {
            for (StageEnd output : outputs) {
                if (output.labelOf(laneName()) == input.identity()) {
                    // This checks it, and leaves its position exact.
                    new Stages(name, input, output).open(false).close();
                }
            }
            try (Position position = input.stream().positions().pin(name)) {
                isKnown |= position != null;
                if (position != null && position.next() != position.history().start()) {
                    requireOurs(input, position, journal);
                    if (begun != null) {
                        throw OutOfStep.in(input.log(), name, "has also been a stage of another of its inputs");
                    }
                    begun = input;
                }
            }
        }
        for (StageEnd output : outputs) {
            if (!isKnown && output.labelOf(laneName()) != 0 && output.labelOf(laneName()) != journal.identity()) {
                throw OutOfStep.in(
                        output.log(), name, "has read another stream so far, perhaps an earlier one of this name");
            }
        }
        StageEnd solo = begun == null ? inputs.get(0) : begun;
        Position position = pinPosition(solo, journal);
        History history = position.history();
        position.flush();
        if (history.replayable() > history.start() && rules.state() != null) {
            throw OutOfStep.of(
                    name,
                    "has forgotten what its earliest moves passed over, so no replay can give its state",
                    "To go on with an empty state, remove it from its input's readers, and choose a place with moveStage");
        }
        Plan.Input input =
                new Plan.Input(solo.identity(), history.replayable(), solo.log().description());
        return grown(
                new Plan(0, List.of(input), List.of(), Long.MAX_VALUE, history.skips()), position.next() - 1, journal);
    }

    private Position pinPosition(StageEnd input, StageEnd journal) {
        Position position =
                pinned(input.readers().pin(name, journal.identity(), input.log().firstLive()));
        requireOurs(input, position, journal);
        return position;
    }

    private Plan after(Plan old, StageEnd journal) {
        long published = -1;
        for (StageEnd output : outputs) {
            int place = old.placeOf(output.identity());
            if (place >= 0) {
                requireLane(output, journal);
                published =
                        Math.max(published, Math.max(old.outputs().get(place).since(), output.lastStepOf(laneName())));
            }
        }
        if (published < 0) {
            throw OutOfStep.of(
                    name,
                    "has none of the outputs that it had, which say how far it has come",
                    "Keep one of them for one more opening. " + OutOfStep.START_AFRESH);
        }
        return grown(old, published, journal);
    }

    /** The plan after {@code old}, in which new streams join after this step. */
    private Plan grown(Plan old, long step, StageEnd journal) {
        List<Plan.Input> from = new ArrayList<>(old.inputs());
        for (StageEnd input : inputs) {
            if (old.slotOf(input.identity()) < 0) {
                from.add(new Plan.Input(
                        input.identity(),
                        pinPosition(input, journal).next(),
                        input.log().description()));
            }
        }
        List<Plan.Output> to = new ArrayList<>();
        for (StageEnd output : outputs) {
            int place = old.placeOf(output.identity());
            long label = output.labelOf(laneName());
            if (label != journal.identity()) {
                output.startLane(laneName(), journal.identity(), step, label != 0);
            }
            // Or a power loss could take entries from below that ordinal, and put the stage's own there.
            long firstOrdinal = output.log().lastOrdinal() + 1;
            output.stream().sync().sync();
            to.add(place >= 0 ? old.outputs().get(place) : new Plan.Output(output.identity(), step, firstOrdinal));
        }
        inputs.forEach(input -> input.stream().sync().sync());
        return new Plan(
                old.version() + 1,
                from,
                to,
                from.size() > 1 ? Math.min(old.soloUntil(), step) : Long.MAX_VALUE,
                old.skips());
    }

    @Override
    public void close() {
        Collections.reverse(pins);
        CloseHelper.closeAll(pins);
    }
}
