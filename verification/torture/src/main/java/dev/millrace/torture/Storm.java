package dev.millrace.torture;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** Kills and pauses the cast at random. The seed fixes whom and how; the scheduler decides where each signal lands. */
final class Storm {
    private static final Duration STUCK_AFTER = Duration.ofSeconds(60);
    private static final int PAUSE_ONE_IN = 7;
    private static final int EARLY_KILL_ONE_IN = 8;
    private static final int VERIFY_EVERY = 50;

    record Outcome(int kills, int pauses, int liveVerifications) {}

    private final Path directory;
    private final Ledger ledger;
    private final Cast cast;
    private final SplittableRandom random;
    private final List<Part> longestSpared = new ArrayList<>(List.of(Part.values()));
    private int kills;
    private int pauses;
    private int verifications;

    private Storm(Path directory, Ledger ledger, Cast cast, long seed) {
        this.directory = directory;
        this.ledger = ledger;
        this.cast = cast;
        this.random = new SplittableRandom(seed);
    }

    /** Runs until the time is up or the kills are done, and leaves every process dead. */
    static Outcome run(Path directory, Ledger ledger, long seed, Duration time, int mostKills)
            throws IOException, InterruptedException {
        Workload.create(directory);
        try (Cast cast = new Cast(directory, ledger)) {
            cast.archiveClasses();
            return new Storm(directory, ledger, cast, seed).run(time, mostKills);
        }
    }

    private Outcome run(Duration time, int mostKills) throws IOException, InterruptedException {
        for (Part part : Part.values()) {
            cast.start(part, random.nextLong());
        }
        awaitEveryoneWorking();
        long startNs = System.nanoTime();
        while (kills < mostKills && System.nanoTime() - startNs < time.toNanos()) {
            Part victim = nextVictim();
            if (random.nextInt(PAUSE_ONE_IN) == 0) {
                pause(victim);
            } else {
                kill(victim);
            }
            if ((kills + pauses) / VERIFY_EVERY >= verifications) {
                verifications++;
                Audit.requireSoundFiles(Workload.storeIn(directory));
            }
        }
        awaitEveryoneWorking();
        return new Outcome(kills, pauses, verifications);
    }

    // Not one of the latest, which would mean waiting for its JVM to start.
    private Part nextVictim() {
        Part victim = longestSpared.remove(random.nextInt(longestSpared.size() / 2));
        longestSpared.add(victim);
        return victim;
    }

    private void kill(Part victim) throws IOException, InterruptedException {
        hurry(victim);
        killAndRestart(victim);
        if (random.nextInt(EARLY_KILL_ONE_IN) == 0) {
            // While it opens the store, and takes over from its predecessor.
            await(victim + " to start", () -> ledger.get(victim, Ledger.Word.STARTED) != 0);
            TimeUnit.MILLISECONDS.sleep(random.nextInt(400));
            killAndRestart(victim);
        }
    }

    private void killAndRestart(Part victim) throws IOException, InterruptedException {
        cast.kill(victim);
        kills++;
        cast.start(victim, random.nextLong());
    }

    /** The victim stays paused until all who must never wait have shown that they do not. */
    private void pause(Part victim) throws IOException, InterruptedException {
        hurry(victim);
        cast.signal(victim, "STOP");
        ledger.set(victim, Ledger.Word.HURRY, 0);
        pauses++;
        // Now and then for longer than a lock's time-out and the consumers' patience.
        TimeUnit.MILLISECONDS.sleep(random.nextInt(random.nextInt(4) == 0 ? 700 : 30));
        for (Part other : Part.values()) {
            long rounds = ledger.get(other, Ledger.Word.ROUNDS);
            if (other != victim && other.neverWaits() && rounds > 0) {
                cast.wake(other);
                await(
                        "%s to go on while %s is paused".formatted(other, victim),
                        () -> ledger.get(other, Ledger.Word.ROUNDS) > rounds);
            }
        }
        if (random.nextInt(4) == 0) {
            killAndRestart(victim);
        } else {
            cast.signal(victim, "CONT");
        }
    }

    private void hurry(Part victim) throws IOException, InterruptedException {
        awaitWorking(victim);
        for (Part part : List.of(victim, victim.rival())) {
            ledger.set(part, Ledger.Word.HURRY, 1);
            cast.wake(part);
        }
        await(victim + " to hurry", () -> ledger.get(victim, Ledger.Word.HURRY) == Ledger.HURRYING);
        LockSupport.parkNanos(random.nextInt(30_000_000));
        ledger.set(victim.rival(), Ledger.Word.HURRY, 0);
    }

    private void awaitEveryoneWorking() throws IOException, InterruptedException {
        for (Part part : Part.values()) {
            awaitWorking(part);
        }
    }

    private void awaitWorking(Part part) throws IOException, InterruptedException {
        await(part + " to take up its role", () -> ledger.get(part, Ledger.Word.ROUNDS) > 0);
    }

    private void await(String what, BooleanSupplier condition) throws IOException, InterruptedException {
        long startNs = System.nanoTime();
        for (cast.requireAllAlive(); !condition.getAsBoolean(); cast.requireAllAlive()) {
            if (System.nanoTime() - startNs > STUCK_AFTER.toNanos()) {
                throw new Violation("Waited %d s for %s.".formatted(STUCK_AFTER.toSeconds(), what));
            }
            TimeUnit.MILLISECONDS.sleep(2);
        }
    }
}
