package dev.millrace.support;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** Children that say "running" and then work until they are killed, each replaced by a new one when it is. */
public final class Crew {
    private final IntFunction<ChildJvm> starter;
    private final List<ChildJvm> members = new ArrayList<>();
    private final BitSet running = new BitSet();

    /** {@code starter} starts the member of a given index. */
    public Crew(int size, IntFunction<ChildJvm> starter) {
        this.starter = starter;
        IntStream.range(0, size).mapToObj(starter).forEach(members::add);
    }

    /** Kills a random member at a random moment of its work, and starts its replacement. */
    public void killOne(Random random) {
        int index = random.nextInt(members.size());
        awaitRunning(index);
        LockSupport.parkNanos(random.nextInt(60_000_000));
        members.get(index).kill();
        running.clear(index);
        members.set(index, starter.apply(index));
    }

    /** Stops a random member with SIGSTOP while {@code meanwhile} runs. */
    public void pauseOne(Random random, Runnable meanwhile) {
        int index = random.nextInt(members.size());
        awaitRunning(index);
        members.get(index).pause();
        meanwhile.run();
        members.get(index).resume();
    }

    public void awaitRunning() {
        IntStream.range(0, members.size()).forEach(this::awaitRunning);
    }

    private void awaitRunning(int index) {
        if (!running.get(index)) {
            members.get(index).await("running");
            running.set(index);
        }
    }

    public void requireAlive() {
        members.forEach(ChildJvm::requireAlive);
    }

    public void killAll() {
        members.forEach(ChildJvm::kill);
    }
}
