package dev.millrace.torture;

import dev.millrace.RoleHeldException;
import dev.millrace.StoreOptions;
import dev.millrace.StreamStore;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.agrona.concurrent.AgentInvoker;

/** The process that plays one part. It runs until it is killed, so any exit is a failure. */
final class Actor {
    /** In place of a part: play each for a moment and exit, so that the JVM can archive the classes. */
    static final String REHEARSAL = "REHEARSAL";

    private static final StoreOptions OPTIONS = StoreOptions.defaults()
            .withSyncInterval(Duration.ofMillis(300))
            .withLockTimeout(Duration.ofMillis(400))
            .withErrorHandler(Actor::failUnlessLockIsHeld);
    private static final long REST_NS = TimeUnit.MILLISECONDS.toNanos(200);

    private Actor() {}

    /** Takes the run's directory, a part and a seed. */
    public static void main(String[] arguments) {
        Thread.setDefaultUncaughtExceptionHandler((thread, failure) -> fail(failure));
        Path directory = Path.of(arguments[0]);
        SplittableRandom random = new SplittableRandom(Long.parseLong(arguments[2]));
        if (arguments[1].equals(REHEARSAL)) {
            rehearse(directory, random);
        } else {
            listenToParent();
            play(directory, Part.valueOf(arguments[1]), random);
        }
    }

    private static void play(Path directory, Part part, SplittableRandom random) {
        Ledger ledger = Workload.ledgerIn(directory);
        ledger.set(part, Ledger.Word.STARTED, 1);
        // With its housekeeping on its own thread, a part is often killed in the midst of that.
        StoreOptions options = OPTIONS.withCallerHousekeeping(random.nextInt(3) != 0);
        StreamStore store = outlastingLocks(() -> StreamStore.open(Workload.storeIn(directory), options));
        AgentInvoker housekeeper = options.callerHousekeeping()
                ? new AgentInvoker(Actor::failUnlessLockIsHeld, null, store.housekeeper())
                : null;
        if (housekeeper != null) {
            housekeeper.start();
        }
        Runnable round = outlastingLocks(() -> part.start(store, ledger, random));
        while (true) {
            try {
                round.run();
            } catch (RoleHeldException e) {
                if (part.neverWaits()) {
                    throw e;
                }
            }
            if (housekeeper != null) {
                housekeeper.invoke();
            }
            ledger.increment(part, Ledger.Word.ROUNDS);
            if (!ledger.hurries(part)) {
                LockSupport.parkNanos(REST_NS);
            }
        }
    }

    private static void rehearse(Path directory, SplittableRandom random) {
        Workload.create(directory);
        try (Ledger ledger = Workload.ledgerIn(directory)) {
            for (Part part : Part.values()) {
                try (StreamStore store = StreamStore.open(Workload.storeIn(directory), OPTIONS)) {
                    Runnable round = part.start(store, ledger, random);
                    IntStream.range(0, 40).forEach(i -> round.run());
                }
            }
        }
    }

    private static <T> T outlastingLocks(Supplier<T> attempt) {
        while (true) {
            try {
                return attempt.get();
            } catch (RoleHeldException holderIsPaused) {
                LockSupport.parkNanos(REST_NS / 10);
            }
        }
    }

    /** A byte on the input ends a rest, and the input's end means that the run is over. */
    private static void listenToParent() {
        Thread player = Thread.currentThread();
        Thread watcher = new Thread(() -> {
            try {
                while (System.in.read() >= 0) {
                    LockSupport.unpark(player);
                }
            } catch (IOException e) {
                fail(e);
            }
            Runtime.getRuntime().halt(0);
        });
        watcher.setDaemon(true);
        watcher.start();
    }

    private static void failUnlessLockIsHeld(Throwable failure) {
        if (!(failure instanceof RoleHeldException)) {
            fail(failure);
        }
    }

    private static void fail(Throwable failure) {
        failure.printStackTrace(System.err);
        Runtime.getRuntime().halt(1);
    }
}
