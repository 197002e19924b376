package dev.millrace;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.jna.NativeLibrary;
import dev.millrace.internal.context.StoreContext;
import dev.millrace.internal.node.NodeFile;
import dev.millrace.support.Child;
import dev.millrace.support.ChildJvm;
import dev.millrace.support.Jvm;
import dev.millrace.support.OnEachJdk;
import dev.millrace.testing.ChildStore;
import dev.millrace.testing.StoreFixture;
import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import java.util.zip.CRC32C;
import java.util.zip.CheckedOutputStream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A role lasts exactly as long as its holder, whatever else goes on in the holder's process. */
@OnEachJdk
class LastingRolesTest extends StoreFixture {
    private static final long FAR_AHEAD_MILLIS = 4_000_000_000_000L;

    @ParameterizedTest(name = "seen from a {0}")
    @ValueSource(strings = {"process", "PID namespace", "class loader"})
    void everyRoleOutlastsACopyAZipAndAChecksumOfTheDirectory(String rival) throws Exception {
        StreamStore store = open(StoreOptions.defaults().withCallerHousekeeping(true));
        MappedStream orders = store.stream("orders");
        ConsumerGroup risk = orders.createGroup("risk", StreamId.MIN);
        risk.configure(settings -> settings.withTakeoverOnDeath(true));
        StreamWriter writer = orders.writer();
        writer.begin().put(NUMBER, 1).commit();
        GroupConsumer consumer = risk.consumer("worker");
        assertThat(take(consumer)).containsExactly(1L);
        orders.producer("gateway");
        orders.reader("audit");
        store.stream("fills").stage("matcher", orders);
        StreamScheduler scheduler = orders.scheduler();
        scheduler.begin(FAR_AHEAD_MILLIS).put(NUMBER, 7).commit();
        StoreContext context = closeLater(StoreContext.open(directory, StoreOptions.defaults(), false));
        NodeFile.createUnlessPresent(context);
        closeLater(closeLater(new NodeFile(context)).role().await());

        copyZipAndChecksum();
        switch (rival) {
            case "process" -> runRivalUnder(List.of());
            case "PID namespace" -> runRivalUnder(WriterRoleTest.inNewPidNamespace());
            default -> runRivalInAnotherClassLoader();
        }

        assertThat(filesIn(directory)).noneMatch(file -> file.endsWith("seal"));
        writer.begin().put(NUMBER, 2).commit();
        scheduler.begin(FAR_AHEAD_MILLIS).put(NUMBER, 9).commit();
        assertThat(take(consumer)).as("nothing was taken over").containsExactly(2L);
        assertThat(orders.scheduledCount()).isEqualTo(3);
        assertThat(numbersIn(open().stream("orders"))).containsExactly(1L, 2L);
        assertThat(StreamStore.verify(directory).problems()).isEmpty();
    }

    private void copyZipAndChecksum() throws IOException {
        try (ZipOutputStream zip = new ZipOutputStream(Files.newOutputStream(directory.resolveSibling("store.zip")));
                OutputStream checksum = new CheckedOutputStream(OutputStream.nullOutputStream(), new CRC32C())) {
            for (Path file : filesIn(directory)) {
                Path copy = directory.resolveSibling("copy").resolve(directory.relativize(file));
                Files.createDirectories(copy.getParent());
                Files.copy(file, copy);
                zip.putNextEntry(new ZipEntry(directory.relativize(file).toString()));
                Files.copy(file, zip);
                Files.copy(file, checksum);
            }
        }
        assertThat(directory.resolveSibling("copy/lock")).exists();
    }

    private static List<Path> filesIn(Path directory) throws IOException {
        try (Stream<Path> tree = Files.walk(directory)) {
            return tree.filter(Files::isRegularFile).toList();
        }
    }

    private void runRivalUnder(List<String> launcher) {
        ChildJvm child =
                closeLater(new ChildJvm(Stream.concat(launcher.stream(), Jvm.command(Rival.class, directory).stream())
                        .toList()));
        assertThat(child.awaitExit()).as(child::output).isZero();
    }

    private void runRivalInAnotherClassLoader() throws Exception {
        List<URL> classPath = new ArrayList<>();
        for (String entry : Jvm.CLASS_PATH.split(File.pathSeparator, -1)) {
            classPath.add(Path.of(entry).toUri().toURL());
        }
        ClassLoader loader =
                closeLater(new URLClassLoader(classPath.toArray(URL[]::new), ClassLoader.getPlatformClassLoader()));
        assertThat(loader.loadClass(StreamStore.class.getName())).isNotEqualTo(StreamStore.class);
        loader.loadClass(Rival.class.getName())
                .getMethod("main", String[].class)
                .invoke(null, (Object) new String[] {directory.toString()});
    }

    /** Opens the store, fails to take each role, does a round of housekeeping, and closes. */
    public static final class Rival {
        public static void main(String[] arguments) {
            Path directory = Path.of(arguments[0]);
            try (StreamStore store =
                            StreamStore.open(directory, StoreOptions.defaults().withCallerHousekeeping(true));
                    StoreContext context = StoreContext.open(directory, StoreOptions.defaults(), false);
                    NodeFile node = new NodeFile(context)) {
                MappedStream orders = store.stream("orders");
                List<Runnable> takers = List.of(
                        orders::writer,
                        () -> orders.producer("gateway"),
                        () -> orders.group("risk").consumer("worker"),
                        () -> orders.reader("audit"),
                        () -> store.stream("fills").stage("matcher", orders),
                        () -> node.role().take(() -> {}, ""));
                for (Runnable taker : takers) {
                    assertThatThrownBy(taker::run)
                            .isInstanceOf(RoleHeldException.class)
                            .hasMessageContaining("is held by process ");
                }
                assertThat(orders.liveWriter()).isPresent();
                orders.scheduler().begin(FAR_AHEAD_MILLIS).put(NUMBER, 8).commit();
                keepHouse(store);
                assertThat(take(orders.group("risk").consumer("heir"))).isEmpty();
            }
        }
    }

    @Test
    void threadsAndOpeningsOfOneProcessNeverHoldARoleTogether() throws Exception {
        List<MappedStream> openings = List.of(open().stream("orders"), open().stream("orders"));
        AtomicInteger holders = new AtomicInteger();
        List<Callable<Integer>> threads = Stream.concat(openings.stream(), openings.stream())
                .<Callable<Integer>>map(stream -> () -> mostHoldersSeen(stream, holders))
                .toList();

        ExecutorService pool = Executors.newFixedThreadPool(threads.size());
        closeLater(pool::shutdown);
        for (Future<Integer> most : pool.invokeAll(threads)) {
            assertThat(most.get()).isEqualTo(1);
        }
    }

    private static int mostHoldersSeen(MappedStream stream, AtomicInteger holders) {
        int most = 0;
        for (int turns = 0; turns < 50; LockSupport.parkNanos(100_000)) {
            try (StreamReader reader = stream.reader("audit")) {
                most = Math.max(most, holders.incrementAndGet());
                reader.poll(entry -> {}, 1);
                LockSupport.parkNanos(100_000);
                holders.decrementAndGet();
                turns++;
            } catch (RoleHeldException anothersTurn) {
                // Ask again.
            }
        }
        return most;
    }

    @Test
    void aChildProcessDoesNotKeepItsDeadParentsRole() {
        MappedStream orders = open().stream("orders");
        ChildJvm parent = start(Parent.class);
        ProcessHandle orphan =
                ProcessHandle.of(Long.parseLong(parent.await("child"))).orElseThrow();
        closeLater(orphan::destroyForcibly);
        assertThat(orders.liveWriter()).isPresent();

        parent.kill();

        assertThat(orphan.isAlive()).isTrue();
        assertThat(orders.liveWriter()).isEmpty();
        fill(orders, 1);
    }

    static final class Parent {
        public static void main(String[] arguments) {
            ChildStore.open(arguments[0]).stream("orders").writer();
            // ProcessBuilder would close the descriptors by itself. Native code does not.
            NativeLibrary.getProcess()
                    .getFunction("system")
                    .invokeInt(new Object[] {"sleep 600 >/dev/null 2>&1 & echo child $!"});
            Child.awaitGo("waiting");
        }
    }
}
