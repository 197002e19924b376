package dev.millrace.simulator.machine;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.agrona.CloseHelper;

/** One simulated process, and what the kernel would clear up after it. */
public final class Actor {
    private final String name;
    private final List<AutoCloseable> lockFiles = new ArrayList<>();
    private long nanoTime;
    private int steps;
    private boolean dead;
    private boolean flushFails;

    Actor(String name) {
        this.name = name;
    }

    public String name() {
        return name;
    }

    /** How many steps it has taken in a race. */
    public int steps() {
        return steps;
    }

    public boolean isDead() {
        return dead;
    }

    void countStep() {
        steps++;
    }

    void failNextFlush() {
        flushFails = true;
    }

    boolean takeFlushFailure() {
        boolean fails = flushFails;
        flushFails = false;
        return fails;
    }

    /** Its own, so that one actor's sleep does not use up another's time-out. */
    long nanoTime() {
        return nanoTime;
    }

    void age(Duration time) {
        nanoTime += time.toNanos();
    }

    void holdLockFile(AutoCloseable lockFile) {
        lockFiles.add(lockFile);
    }

    void dropLockFile(AutoCloseable lockFile) {
        lockFiles.remove(lockFile);
    }

    void kill() {
        dead = true;
        lockFiles.forEach(CloseHelper::close);
        lockFiles.clear();
    }
}
