package dev.millrace;

import dev.millrace.support.Child;
import dev.millrace.testing.ChildStore;

/** A child that sequences every stream, or stands by, until it is killed. */
final class StandingSequencer {
    private StandingSequencer() {}

    public static void main(String[] arguments) {
        Sequencer sequencer = ChildStore.open(arguments[0]).sequencer();
        sequencer.doWork();
        Child.say("running");
        ChildStore.repeat(sequencer::doWork);
    }
}
