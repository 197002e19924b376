package dev.millrace.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.Field;
import dev.millrace.GroupConsumer;
import dev.millrace.MappedStream;
import dev.millrace.MillraceException;
import dev.millrace.MillraceException.Reason;
import dev.millrace.StoreOptions;
import dev.millrace.StreamId;
import dev.millrace.StreamSettings;
import dev.millrace.StreamStore;
import dev.millrace.StreamWriter;
import dev.millrace.SyncMode;
import dev.millrace.support.Await;
import dev.millrace.support.ChildJvm;
import dev.millrace.support.Jvm;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.agrona.CloseHelper;
import org.agrona.concurrent.CachedEpochClock;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** A store directory for each test. It closes what the test opened or started, and fails it if a housekeeper failed. */
@Timeout(value = 30, unit = TimeUnit.MINUTES, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
public abstract class StoreFixture {
    /** Set {@code -Dmillrace.long=true} for the runs that take minutes. */
    protected static final boolean LONG_RUN = Boolean.getBoolean("millrace.long");

    protected static final long START_MILLIS = 1_700_000_000_000L;
    protected static final Field NUMBER = Field.of("n");
    protected static final StreamSettings SMALL_SEGMENTS =
            StreamSettings.defaults().withMaxSegmentBytes(32 << 10);

    /** The clock of the stores from {@link #openDriven}. */
    protected final CachedEpochClock clock = new CachedEpochClock();

    protected Path directory;

    protected final List<Throwable> failures = new CopyOnWriteArrayList<>();
    private final Deque<AutoCloseable> resources = new ArrayDeque<>();

    @BeforeEach
    final void prepare(@TempDir Path temporary) {
        directory = temporary.resolve("store");
        clock.update(START_MILLIS);
    }

    @AfterEach
    final void cleanUp() {
        CloseHelper.closeAll(resources);
        assertThat(failures).as("the housekeepers' failures").isEmpty();
    }

    /** Opens the store as an application would, with patience for a busy machine. */
    protected final StreamStore open() {
        return open(StoreOptions.defaults().withLockTimeout(Await.DEADLINE));
    }

    protected final StreamStore open(StoreOptions options) {
        return closeLater(StreamStore.open(directory, options.withErrorHandler(failures::add)));
    }

    /** Opens the store on the test's {@link #clock}, with a housekeeper that works only when the test runs it. */
    protected final StreamStore openDriven() {
        return open(StoreOptions.defaults()
                .withClock(clock)
                .withCallerHousekeeping(true)
                .withSyncMode(SyncMode.NEVER));
    }

    /** Starts {@code main} with the store's directory as its first argument. */
    protected final ChildJvm start(Class<?> main, Object... arguments) {
        Object[] all =
                Stream.concat(Stream.of(directory), Arrays.stream(arguments)).toArray();
        return closeLater(new ChildJvm(Jvm.command(main, all)));
    }

    protected final <T extends AutoCloseable> T closeLater(T resource) {
        resources.push(resource);
        return resource;
    }

    /** One round of a driven store's housekeeper. */
    public static void keepHouse(StreamStore store) {
        try {
            store.housekeeper().doWork();
        } catch (Exception e) {
            throw new AssertionError(e);
        }
    }

    protected static void keepHouseUntil(StreamStore store, String what, BooleanSupplier condition) {
        Await.until(what, () -> {
            keepHouse(store);
            return condition.getAsBoolean();
        });
    }

    /** Appends entries whose {@link #NUMBER} is their ordinal. */
    protected static void fill(MappedStream stream, int count) {
        try (StreamWriter writer = stream.writer()) {
            long last = stream.lastOrdinal();
            for (int i = 1; i <= count; i++) {
                writer.begin().put(NUMBER, last + i).commit();
            }
        }
    }

    /** The {@link #NUMBER} of each entry in the stream. */
    protected static List<Long> numbersIn(MappedStream stream) {
        List<Long> numbers = new ArrayList<>();
        stream.range(StreamId.MIN, StreamId.MAX, Integer.MAX_VALUE, entry -> numbers.add(entry.getLong(NUMBER)));
        return numbers;
    }

    /** The {@link #NUMBER} of each entry that the consumer can get now. They stay pending. */
    protected static List<Long> take(GroupConsumer consumer) {
        List<Long> numbers = new ArrayList<>();
        consumer.poll(entry -> numbers.add(entry.getLong(NUMBER)), Integer.MAX_VALUE);
        return numbers;
    }

    protected static List<Long> numbers(long first, long last) {
        return LongStream.rangeClosed(first, last).boxed().toList();
    }

    protected static void assertRefused(Reason reason, ThrowingCallable call, String... messageParts) {
        assertThatThrownBy(call)
                .isInstanceOfSatisfying(
                        MillraceException.class,
                        refusal -> assertThat(refusal.reason())
                                .as(refusal.getMessage())
                                .isEqualTo(reason))
                .hasMessageContainingAll(messageParts);
    }

    /** The length of the store's files whose path ends in a match of {@code pattern}. */
    protected final long bytesOnDisk(String pattern) {
        while (true) {
            try (Stream<Path> files = Files.walk(directory)) {
                return files.filter(file -> file.toString().matches(".*" + pattern) && Files.isRegularFile(file))
                        .mapToLong(file -> file.toFile().length())
                        .sum();
            } catch (UncheckedIOException e) {
                if (!(e.getCause() instanceof NoSuchFileException)) {
                    throw e;
                }
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    /** The seeds of a model test: a few, or many in the long run. */
    protected static LongStream seeds() {
        return LongStream.rangeClosed(1, LONG_RUN ? 100 : 8);
    }
}
