package dev.millrace.simulator.scenario;

import dev.millrace.StreamId;
import dev.millrace.simulator.Fault;
import dev.millrace.simulator.Outcome;
import dev.millrace.simulator.Trial;
import dev.millrace.simulator.machine.Actor;
import dev.millrace.simulator.machine.Image;
import dev.millrace.simulator.machine.Journal;
import dev.millrace.simulator.machine.Machine;
import dev.millrace.simulator.machine.Schedule;
import dev.millrace.simulator.machine.Shuffle;
import dev.millrace.simulator.model.Model;
import dev.millrace.simulator.model.Placement;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;

/** One trial: set-up, the race with its fault, any power losses, and the audit. */
final class TrialRun {
    private final Trial trial;
    private final Machine machine;
    private final SplittableRandom random;
    private final Model model = new Model();
    private final Map<String, Client> clients = new LinkedHashMap<>();
    private final List<Integer> places = new ArrayList<>();
    private int powerLosses;

    TrialRun(Trial trial, Machine machine, SplittableRandom random) {
        this.trial = trial;
        this.machine = machine;
        this.random = random;
    }

    Outcome play(Scenario scenario) {
        Throwable failure = null;
        try {
            scenario.setUp()
                    .forEach(script ->
                            client(script.actor()).runAlone(script.ops().toArray(Op[]::new)));
            race(scenario.racers());
            if (trial.fault() == Fault.FAILED_FLUSH) {
                newClient("syncer").runAlone(StoreOps.createMain(), StoreOps.syncAll());
            }
            if (trial.fault().losesPower()) {
                auditAfterPowerLoss();
            } else {
                auditAfterClosing();
            }
        } catch (RuntimeException | AssertionError e) {
            failure = e;
        }
        Journal journal = machine.journal();
        return new Outcome(
                trial,
                scenario.racers().size(),
                List.copyOf(places),
                journal.count(Schedule.Event.DEATH),
                journal.count(Schedule.Event.PAUSE),
                powerLosses,
                journal.fingerprint(),
                journal.lines(),
                failure);
    }

    private void race(List<Scenario.Script> racers) {
        List<Scenario.Script> order = new ArrayList<>(racers);
        Collections.rotate(order, -trial.actor());
        Map<Actor, Runnable> work = new LinkedHashMap<>();
        for (Scenario.Script script : order) {
            Client client = client(script.actor());
            work.put(client.actor(), () -> client.run(script.ops()));
        }
        machine.scheduler().race(work, schedule(client(order.get(0).actor()).actor()));
    }

    private Schedule schedule(Actor first) {
        if (trial.step() == Trial.NO_STEP) {
            return Schedule.surveying(first, places);
        }
        return switch (trial.fault()) {
            case DEATH, DEATH_THEN_POWER -> Schedule.striking(first, trial.step(), Schedule.Event.DEATH);
            case PAUSE, PAUSE_THEN_POWER -> Schedule.striking(first, trial.step(), Schedule.Event.PAUSE);
            case POWER, POWER_IN_RECOVERY -> Schedule.striking(first, trial.step(), Schedule.Event.POWER_LOSS);
            case FAILED_FLUSH -> Schedule.striking(first, trial.step(), Schedule.Event.BAD_DEVICE);
            case SHUFFLE, SHUFFLE_THEN_POWER ->
                new Shuffle(random.split(), trial.fault().losesPower());
        };
    }

    private void auditAfterClosing() {
        clients.values().stream()
                .filter(client -> !client.actor().isDead())
                .forEach(client -> client.runAlone(StoreOps.close()));
        newClient("auditor").runAlone(Audit.after(List.of()), StoreOps.close(), LogOps.read());
    }

    private void auditAfterPowerLoss() {
        Image image = machine.losePower();
        List<Placement> before = witness();
        if (trial.fault() == Fault.POWER_IN_RECOVERY) {
            interruptRecovery(image);
        } else {
            machine.boot(image);
        }
        newClient("auditor").runAlone(Audit.after(before));
        // What recovery left behind may only show after the next one.
        if (random.nextInt(4) == 0) {
            image = machine.losePower();
            before = witness();
            machine.boot(image);
            newClient("second auditor").runAlone(Audit.after(before));
        }
    }

    /** Reads what the page cache held as the power failed, and then tells the model of the loss. */
    private List<Placement> witness() {
        List<Placement> content = new ArrayList<>();
        newClient("witness").runAlone(new Op("look at what was in memory", client -> {
            if (client.store().findStream(Client.STREAM).isPresent()) {
                StreamId durable = client.stream().durableId();
                content.addAll(LogOps.readAll(client));
                content.stream()
                        .filter(entry -> entry.id().compareTo(durable) <= 0)
                        .forEach(entry -> entry.stored().completeDurably());
            }
        }));
        model.losePower();
        powerLosses++;
        return content;
    }

    private void interruptRecovery(Image image) {
        machine.boot(image);
        int steps = recover("rehearsal", Trial.NO_STEP);
        machine.boot(image);
        recover("recoverer", random.nextInt(steps));
        if (random.nextInt(4) != 0) {
            machine.boot(machine.losePower());
            powerLosses++;
        }
    }

    private int recover(String name, int deathStep) {
        Client client = newClient(name);
        Runnable openAll = () -> client.store()
                .streamNames()
                .forEach(stream -> client.store().stream(stream).length());
        machine.scheduler()
                .race(
                        Map.of(client.actor(), openAll),
                        Schedule.striking(client.actor(), deathStep, Schedule.Event.DEATH));
        return client.actor().steps();
    }

    private Client client(String name) {
        return clients.computeIfAbsent(name, this::newClient);
    }

    private Client newClient(String name) {
        return new Client(machine, model, name);
    }
}
