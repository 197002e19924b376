package dev.millrace.torture;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.Field;
import dev.millrace.Fields;
import dev.millrace.MappedStream;
import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.StoreOptions;
import dev.millrace.StreamId;
import dev.millrace.StreamProducer;
import dev.millrace.StreamReader;
import dev.millrace.StreamSettings;
import dev.millrace.StreamStore;
import dev.millrace.StreamWriter;
import dev.millrace.bytes.BytesReader;
import dev.millrace.support.Await;
import dev.millrace.support.ChildJvm;
import dev.millrace.support.Jvm;
import dev.millrace.support.Needs;
import dev.millrace.support.Sandbox;
import dev.millrace.support.Thorough;
import java.io.IOException;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.agrona.IoUtil;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SurroundingsTest {
    @TempDir
    Path root;

    @Test
    void filesArePrivateToTheirOwner() throws IOException {
        assertThat(modesIn(Sample.create(root.resolve("store")))).containsOnly("rw-------", "rwx------");
    }

    @Test
    void groupAccessHoldsForFilesThatLaterOpeningsCreate() throws IOException {
        StreamStore.open(root.resolve("store"), StoreOptions.defaults().withUnixGroupAccess(true))
                .close();

        assertThat(modesIn(Sample.create(root.resolve("store")))).containsOnly("rw-rw----", "rwxrwx---");
    }

    private static Set<String> modesIn(Path store) throws IOException {
        Set<String> modes = new HashSet<>();
        try (Stream<Path> tree = Files.walk(store)) {
            for (Path path : tree.toList()) {
                modes.add(PosixFilePermissions.toString(Files.getPosixFilePermissions(path)));
            }
        }
        return modes;
    }

    /** There is no NFS server here: the child's mount table, which is all that the engine asks, relabels a tmpfs. */
    @ParameterizedTest
    @ValueSource(strings = {"nfs4", "fuse.s3fs", "fuse.rclone", "autofs", "virtiofs", "vboxsf"})
    void networkFileSystemIsRefusedUnlessOverridden(String type) throws Exception {
        String relabel = "sed \"\\| $0 |s| - tmpfs | - " + type + " |\" /proc/self/mountinfo > \"$0/../mounts\";"
                + " mount --no-canonicalize --bind \"$0/../mounts\" /proc/$$/mountinfo";
        Sandbox.onTmpfs(root.toRealPath(), 16, relabel, List.of(), OnNfs.class, type);
    }

    static final class OnNfs {
        public static void main(String[] arguments) {
            Path directory = Path.of(arguments[0], "store");
            assertThatThrownBy(() -> StreamStore.open(directory))
                    .hasMessageContaining("network file system (" + arguments[1] + ")");
            assertThat(directory).doesNotExist();

            try (StreamStore store =
                    StreamStore.open(directory, StoreOptions.defaults().withNetworkFileSystem(true))) {
                store.stream("orders").append(Fields.of("over", "nfs"));
            }
            assertThatThrownBy(() -> StreamStore.open(directory))
                    .hasMessageContaining("network file system (" + arguments[1] + ")");
        }
    }

    @Test
    void noNetworkConnectionIsOpened() throws Exception {
        Path trace = root.resolve("trace");
        List<String> command = new ArrayList<>(List.of(
                "strace", "-f", "-o", trace.toString(), "-e", "trace=connect,bind,listen,sendto,sendmsg,sendmmsg"));
        Needs.command(
                "strace", Stream.concat(command.stream(), Stream.of("true")).toList());
        command.addAll(
                Jvm.command(List.of("--add-opens=java.base/java.lang.reflect=ALL-UNNAMED"), EveryRole.class, root));

        Sandbox.run(root, command);

        assertThat(Files.readAllLines(trace))
                .filteredOn(call -> call.contains("AF_INET"))
                .as("only the scenario's own last call, which shows that the trace sees such calls")
                .singleElement()
                .asString()
                .contains("bind(");
    }

    static final class EveryRole {
        public static void main(String[] arguments) throws IOException {
            Path directory = Sample.create(Path.of(arguments[0], "store"));
            try (StreamStore store = StreamStore.open(directory)) {
                MappedStream orders = store.stream("orders");
                orders.append(Fields.of("note", "relayed or not"));
                orders.group("risk")
                        .consumer("worker")
                        .poll(
                                entry -> BytesReader.create()
                                        .view(entry, Field.of("note"))
                                        .readByte(),
                                10);
                Sample.contentOf(store);
            }
            StreamStore.salvage(directory, directory.resolveSibling("rescued"));
            new DatagramSocket(0, InetAddress.getLoopbackAddress()).close();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"noexec", "ro", "size=4k"})
    void aPlaceWhereJnaCannotUnpackGivesAnErrorWhoseRemedyWorks(String mountOption) throws Exception {
        String script = "mount -o remount,%s \"$0\"; export XDG_CACHE_HOME=\"$0\"".formatted(mountOption);
        Path refused = Files.createDirectory(root.resolve("refused"));
        Path remedied = Files.createDirectory(root.resolve("remedied"));

        assertThat(Sandbox.onTmpfs(refused, 16, script, List.of("-Djava.io.tmpdir=disk"), OpensTwice.class))
                .containsPattern("(?s)(refused: Millrace's locks need JNA, .*-Djna.tmpdir=DIR.*){2}")
                .doesNotContain("opened");
        assertThat(Sandbox.onTmpfs(
                        remedied, 16, script, List.of("-Djava.io.tmpdir=disk", "-Djna.tmpdir=jna"), OpensTwice.class))
                .contains("opened")
                .doesNotContain("refused");
    }

    static final class OpensTwice {
        public static void main(String[] arguments) {
            for (int attempt = 0; attempt < 2; attempt++) {
                try {
                    StreamStore.open(Path.of("store")).close();
                    System.out.println("opened");
                } catch (MillraceException e) {
                    assertThat(e.reason()).isEqualTo(MillraceException.Reason.UNSUPPORTED_PLATFORM);
                    System.out.println("refused: " + e.getMessage());
                }
            }
        }
    }

    @Test
    void nothingIsDurableOnceTheDirectoryIsRemoved() {
        StreamStore store =
                StreamStore.open(root.resolve("store"), StoreOptions.defaults().withErrorHandler(failure -> {}));
        MappedStream stream = store.stream("orders");
        StreamWriter writer = stream.writer();
        IoUtil.delete(root.resolve("store").toFile(), false);

        writer.begin().put(Field.of("n"), 1).commit();

        assertThatThrownBy(stream::sync).isInstanceOf(MillraceException.class).hasMessageContaining("store");
        assertThat(stream.awaitDurable(writer.lastId(), Duration.ZERO)).isFalse();
        assertThatThrownBy(store::close).isInstanceOf(MillraceException.class);
    }

    @Test
    void aReadOnlyOpeningOfAnOverlaysLowerLayerSaysWhenItGoesStale() throws Exception {
        String probe = "mkdir \"$0/l\" \"$0/u\" \"$0/w\" \"$0/m\";"
                + " mount -t overlay -o \"lowerdir=$0/l,upperdir=$0/u,workdir=$0/w\" overlay \"$0/m\"";
        Sandbox.onTmpfs(root, 16, probe, List.of(), OnOverlay.class);
    }

    static final class OnOverlay {
        public static void main(String[] arguments) throws Exception {
            try (StreamStore store = StreamStore.open(Path.of("disk/lower/store"))) {
                store.stream("orders");
            }
            Sandbox.shell(
                    "cd disk; mkdir upper work both; mount -t overlay -o lowerdir=lower,upperdir=upper,workdir=work overlay both");
            Path directory = Path.of("disk/both/store");
            StreamReader reader =
                    StreamStore.openReadOnly(directory).stream("orders").readerAfter(StreamId.MIN);

            assertThat(new ChildJvm(Jvm.command(Appends.class, directory)).awaitExit())
                    .isZero();

            assertThatThrownBy(() -> Await.until("it reads or fails", () -> reader.poll(entry -> {}, 1) > 0))
                    .hasMessageContainingAll("overlay", "Open it again");
        }
    }

    static final class Appends {
        public static void main(String[] arguments) {
            try (StreamStore store = StreamStore.open(Path.of(arguments[0]))) {
                store.stream("orders").append(Fields.of("n", "1"));
            }
        }
    }

    @Test
    void mappingsStayWithinTheKernelsLimitHoweverManyStreamsAndProducersThereAre() throws Exception {
        withFewMappings(ManyOfEverything.class);
    }

    @Test
    @Thorough
    void timersFireInMoreStreamsThanCanBeMappedAtOnce() throws Exception {
        withFewMappings(ManyTimers.class);
    }

    @Test
    @Thorough
    void timersFireInSoManyStreamsWhenEachHasGroupsToMap() throws Exception {
        withFewMappings(ManyTimersBesideGroups.class);
    }

    /** The kernel's limit is the machine's, so the child is shown a lower one and counts for itself. */
    private void withFewMappings(Class<?> program) throws Exception {
        Sandbox.onTmpfs(
                root,
                256,
                "echo 1000 > %1$s; mount --bind %1$s /proc/sys/vm/max_map_count".formatted(root.resolve("limit")),
                List.of(),
                program);
    }

    static final class ManyTimersBesideGroups {
        public static void main(String[] arguments) {
            ManyTimers.run(arguments, 3);
        }
    }

    static final class ManyTimers {
        public static void main(String[] arguments) {
            run(arguments, 0);
        }

        static void run(String[] arguments, int groups) {
            Path directory = Path.of(arguments[0], "store");
            List<String> names =
                    IntStream.range(0, 600).mapToObj(i -> "stream-" + i).toList();
            List<Throwable> errors = new CopyOnWriteArrayList<>();
            StoreOptions options = StoreOptions.defaults().withErrorHandler(errors::add);
            try (StreamStore store = StreamStore.open(directory, options)) {
                Instant due = Instant.now().plus(Duration.ofHours(1));
                for (String name : names) {
                    store.stream(name).schedule(Fields.of("n", "1"), due);
                    IntStream.range(0, groups).forEach(i -> store.stream(name).createGroup("group-" + i, StreamId.MIN));
                }
            }
            try (StreamStore store =
                    StreamStore.open(directory, options.withClock(() -> System.currentTimeMillis() + 7_200_000))) {
                names.forEach(name -> Await.until(
                        name + " has its entry", () -> store.stream(name).length() == 1));
            }
            assertThat(errors).isEmpty();
        }
    }

    static final class ManyOfEverything {
        public static void main(String[] arguments) throws IOException {
            Path directory = Path.of(arguments[0], "store");
            try (StreamStore store =
                    StreamStore.open(directory, StoreOptions.defaults().withCallerHousekeeping(true))) {
                MappedStream orders = store.stream(
                        Name.of("orders"), StreamSettings.defaults().withLaneCapacity(8));
                for (int i = 0; i < 1000; i++) {
                    Numbered.append(store.stream("stream-" + i), 1, 10);
                    try (StreamProducer producer = orders.producer("pod-" + i)) {
                        Numbered.fill(producer.begin(), i + 1, 10).commit();
                    }
                }
                StreamWriter writer = orders.writer();
                while (writer.drain() > 0) {
                    requireFewMappings();
                }
                assertThat(Numbered.numbersIn(orders)).containsExactlyInAnyOrderElementsOf(Numbered.upTo(1000));
            }
            try (StreamStore store = StreamStore.openReadOnly(directory)) {
                assertThat(store.streamNames().stream()
                                .mapToLong(name -> store.stream(name).length())
                                .sum())
                        .isEqualTo(2000);
                assertThat(store.stream("orders").producers()).hasSize(1000);
                requireFewMappings();
                assertThatThrownBy(() -> store.streamNames()
                                .forEach(name -> store.stream(name).readerAfter(StreamId.MIN)))
                        .hasMessageContaining("vm.max_map_count");
            }
        }

        private static void requireFewMappings() throws IOException {
            assertThat(Files.readAllLines(Path.of("/proc/self/maps")))
                    .filteredOn(line -> line.contains("/store/"))
                    .hasSizeBetween(1, 875);
        }
    }
}
