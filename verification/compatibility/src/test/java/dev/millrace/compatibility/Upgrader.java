package dev.millrace.compatibility;

import dev.millrace.StreamStore;
import dev.millrace.support.Child;
import dev.millrace.support.ChildJvm;
import dev.millrace.support.Jvm;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** Upgrades the store {@code args[0]} in a JVM of its own, and waits at step number {@code args[1]}, from 0. */
final class Upgrader {
    private Upgrader() {}

    /** Returns once the child has reached that step. */
    static ChildJvm startAndHold(Path directory, int step) {
        ChildJvm child = new ChildJvm(Jvm.command(Upgrader.class, directory, step));
        child.await("held");
        return child;
    }

    public static void main(String[] args) {
        Child.followParent();
        int[] stepsLeft = {Integer.parseInt(args[1])};
        StreamStore.upgrade(Path.of(args[0]), null, step -> {
            if (stepsLeft[0]-- == 0) {
                Child.awaitGo("held at " + step);
            }
        });
    }

    /** The names of the steps that this fixture's upgrade takes, without their numbers. */
    static List<String> stepsOf(Fixture fixture, Path scratch) throws IOException {
        List<String> steps = new ArrayList<>();
        StreamStore.upgrade(fixture.unpack(scratch), null, step -> steps.add(step.replaceFirst(":.*", "")));
        return steps;
    }

    /** The first and last step of each run of steps that are alike. */
    static IntStream edgesOf(List<String> steps) {
        return IntStream.range(0, steps.size())
                .filter(step -> step == steps.indexOf(steps.get(step)) || step == steps.lastIndexOf(steps.get(step)));
    }
}
