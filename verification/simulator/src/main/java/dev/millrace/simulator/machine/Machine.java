package dev.millrace.simulator.machine;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import org.agrona.IoUtil;

/** The simulated host of one trial. Its store lives in real files, in memory where the real host allows. */
public final class Machine implements AutoCloseable {
    private static final int STEPS_PER_WRITE_BACK = 20;
    private static final Path SHARED_MEMORY = Path.of("/dev/shm");

    private final Journal journal = new Journal();
    private final Scheduler scheduler = new Scheduler(journal, this::writeBackSometimes);
    private final Path scratch;
    private final boolean inMemory;
    private final boolean writesBack;
    private final SplittableRandom chance;
    private final SplittableRandom deviceChance;
    private Device device;
    private int boots;
    private long clockStep;
    private long millis = 1_700_000_000_000L;

    /** The device has a seed of its own, so that what it loses can vary while the actors do just the same. */
    public Machine(long seed, long deviceSeed, boolean inMemory) {
        this.inMemory = inMemory;
        chance = new SplittableRandom(seed);
        deviceChance = new SplittableRandom(deviceSeed);
        writesBack = !inMemory && deviceChance.nextInt(3) == 0;
        try {
            scratch = Files.isWritable(SHARED_MEMORY)
                    ? Files.createTempDirectory(SHARED_MEMORY, "millrace-simulator")
                    : Files.createTempDirectory("millrace-simulator");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        device = new Device(scratch.resolve("boot0"), Image.empty());
        Hooks.attach(this);
    }

    public Path directory() {
        return device.root();
    }

    public Scheduler scheduler() {
        return scheduler;
    }

    public Journal journal() {
        return journal;
    }

    public long millis() {
        return millis;
    }

    public long wallMillis() {
        return millis + clockStep;
    }

    /** Sets the wall clock this far from the true time. */
    public void stepClock(Duration step) {
        clockStep = step.toMillis();
    }

    public SplittableRandom chance() {
        return chance;
    }

    Device device() {
        return device;
    }

    boolean isInMemory() {
        return inMemory;
    }

    /** Lets time pass for the running actor, which keeps its turn. */
    public void elapse(Duration time) {
        millis += time.toMillis();
        scheduler.current().age(time);
    }

    /** Lets time pass, and other actors run. */
    public void sleep(Duration time) {
        elapse(time);
        scheduler.letOthersRun();
    }

    /** Ends every actor, and returns one of the things that the device could hold if the power failed now. */
    public Image losePower() {
        scheduler.killAll();
        return device.afterPowerLoss(deviceChance);
    }

    /** Starts again in a new directory, which the engine takes for a reboot. */
    public void boot(Image image) {
        scheduler.killAll();
        device.close();
        device = new Device(scratch.resolve("boot" + ++boots), image);
        millis += TimeUnit.MINUTES.toMillis(1);
        clockStep = 0;
        journal.noteReboot();
    }

    private void writeBackSometimes() {
        if (writesBack && deviceChance.nextInt(STEPS_PER_WRITE_BACK) == 0) {
            device.writeBackOneFile(deviceChance);
        }
    }

    @Override
    public void close() {
        scheduler.killAll();
        device.close();
        IoUtil.delete(scratch.toFile(), false);
    }
}
