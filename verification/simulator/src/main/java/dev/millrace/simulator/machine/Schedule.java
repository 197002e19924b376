package dev.millrace.simulator.machine;

import java.util.List;

/** Decides what befalls the running actor at each point of a race, and who runs next. */
public interface Schedule {
    enum Event {
        NONE,
        /** Another actor has a turn. */
        SWITCH,
        /** It runs again only when the others have finished, or one of them is paused in its place. */
        PAUSE,
        DEATH,
        POWER_LOSS,
        /** Its next flush fails. */
        BAD_DEVICE
    }

    /** A point is a step, which changes something or opens a file, or else just a look. */
    Event at(Actor actor, boolean isStep);

    /** Picks one of the actors that can run. They are listed with the one that has waited longest first. */
    default int choose(int actors) {
        return 0;
    }

    /** Nothing goes wrong, and {@code places} learns where in the engine each of one actor's steps is. */
    static Schedule surveying(Actor subject, List<Integer> places) {
        return (actor, isStep) -> {
            if (isStep && actor.equals(subject)) {
                places.add(Journal.place().hashCode());
            }
            return Event.NONE;
        };
    }

    /** The actors run one after the other, and {@code event} befalls one when it has taken this many steps. */
    static Schedule striking(Actor victim, int step, Event event) {
        return (actor, isStep) -> isStep && actor.equals(victim) && actor.steps() == step ? event : Event.NONE;
    }
}
