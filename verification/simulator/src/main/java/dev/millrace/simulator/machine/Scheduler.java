package dev.millrace.simulator.machine;

import java.io.Serial;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/** Runs actors on threads of their own, one at a time, and does to them what a {@link Schedule} says. */
public final class Scheduler {
    private static final int MOST_POINTS = 5_000_000;
    private static final Duration LONGEST_RACE = Duration.ofMinutes(2);

    /** Unwinds a dead actor's thread. Every later point throws another, so no finally block can change a file. */
    private static final class Death extends Error {
        @Serial
        private static final long serialVersionUID = 1;

        Death() {
            super(null, null, false, false);
        }
    }

    private record Runner(Actor actor, Semaphore turn) {}

    private final Journal journal;
    private final Runnable afterEachStep;
    private final List<Actor> actors = new ArrayList<>();
    private final List<Runner> waiting = new ArrayList<>();
    private Runner running = new Runner(new Actor("nobody"), new Semaphore(0));
    private @Nullable Runner paused;
    private @Nullable Schedule schedule;
    private @Nullable Throwable failure;
    private int points;

    Scheduler(Journal journal, Runnable afterEachStep) {
        this.journal = journal;
        this.afterEachStep = afterEachStep;
    }

    public Actor spawn(String name) {
        Actor actor = new Actor(name);
        actors.add(actor);
        return actor;
    }

    Actor current() {
        return running.actor;
    }

    public boolean isRacing() {
        return schedule != null;
    }

    /** Runs an actor on the calling thread, with nothing going wrong. */
    public void runAlone(Actor actor, Runnable work) {
        running = new Runner(actor, new Semaphore(0));
        work.run();
    }

    /** Returns when each actor has finished or died, and throws if one did. The first in the map is first in line. */
    public void race(Map<Actor, Runnable> work, Schedule plan) {
        schedule = plan;
        List<Thread> threads = new ArrayList<>();
        work.forEach((actor, script) -> {
            Runner runner = new Runner(actor, new Semaphore(0));
            waiting.add(runner);
            Thread thread = new Thread(() -> live(runner, script), actor.name());
            thread.setDaemon(true);
            thread.start();
            threads.add(thread);
        });
        switchActor();
        threads.forEach(Scheduler::join);
        schedule = null;
        if (failure instanceof Error error) {
            throw error;
        } else if (failure instanceof RuntimeException exception) {
            throw exception;
        }
    }

    private static void join(Thread thread) {
        try {
            thread.join(LONGEST_RACE.toMillis());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        if (thread.isAlive()) {
            AssertionError stuck =
                    new AssertionError(thread.getName() + " is stuck where the simulator cannot stop it.");
            stuck.setStackTrace(thread.getStackTrace());
            throw stuck;
        }
    }

    private void live(Runner runner, Runnable script) {
        try {
            awaitTurn(runner);
            script.run();
            // So that the last real step has a place after it too.
            reach(true);
        } catch (RuntimeException | Error e) {
            if (!runner.actor.isDead()) {
                failure = e;
                killAll();
            }
        }
        if (waiting.isEmpty()) {
            resumePaused();
        }
        if (!waiting.isEmpty()) {
            switchActor();
        }
    }

    void reach(boolean isStep) {
        Actor actor = running.actor;
        if (actor.isDead()) {
            throw new Death();
        }
        if (++points > MOST_POINTS) {
            throw new AssertionError(actor.name() + " is wedged: it keeps running and gets nowhere.");
        }
        journal.notePoint(actor, isStep);
        if (schedule != null) {
            Schedule.Event event = schedule.at(actor, isStep);
            if (isStep) {
                actor.countStep();
                afterEachStep.run();
            }
            if (event != Schedule.Event.NONE) {
                suffer(event);
            }
        }
    }

    private void suffer(Schedule.Event event) {
        Runner self = running;
        if (event == Schedule.Event.BAD_DEVICE) {
            journal.note(self.actor, event);
            self.actor.failNextFlush();
            return;
        }
        if (event == Schedule.Event.DEATH || event == Schedule.Event.POWER_LOSS) {
            journal.note(self.actor, event);
            (event == Schedule.Event.DEATH ? List.of(self.actor) : actors).forEach(Actor::kill);
            throw new Death();
        }
        if (event == Schedule.Event.PAUSE) {
            resumePaused();
        }
        if (!waiting.isEmpty()) {
            journal.note(self.actor, event);
            Runner next = takeNext();
            if (event == Schedule.Event.PAUSE) {
                paused = self;
            } else {
                waiting.add(self);
            }
            wake(next);
            awaitTurn(self);
        }
    }

    /** The running actor has nothing to do but wait. */
    void letOthersRun() {
        reach(false);
        suffer(Schedule.Event.SWITCH);
    }

    private void resumePaused() {
        if (paused != null) {
            waiting.add(paused);
            paused = null;
        }
    }

    private void switchActor() {
        wake(takeNext());
    }

    private Runner takeNext() {
        return waiting.remove(Objects.requireNonNull(schedule).choose(waiting.size()));
    }

    private void wake(Runner next) {
        running = next;
        next.turn.release();
    }

    private static void awaitTurn(Runner runner) {
        runner.turn.acquireUninterruptibly();
        if (runner.actor.isDead()) {
            throw new Death();
        }
    }

    public void killAll() {
        actors.forEach(Actor::kill);
    }
}
