package dev.millrace.compatibility;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.MillraceException;
import dev.millrace.MillraceException.Reason;
import dev.millrace.Name;
import dev.millrace.RoleHeldException;
import dev.millrace.StoreOptions;
import dev.millrace.StreamStore;
import dev.millrace.Verification;
import dev.millrace.internal.files.StoreDirectory;
import dev.millrace.support.ChildJvm;
import dev.millrace.support.Sandbox;
import dev.millrace.support.Thorough;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** When a store is upgraded, when that is refused, and what becomes of damage. */
class UpgradeRulesTest {
    @TempDir
    Path root;

    private Path unpack(Fixture fixture) throws IOException {
        return fixture.unpack(root.resolve("store"));
    }

    @Test
    void whatOnlyLooksNamesTheCommandAndChangesNothing() throws IOException {
        Path directory = unpack(Fixture.FIRST_CLOSED);
        Path elsewhere = root.resolve("elsewhere");
        for (ThrowingCallable look : List.<ThrowingCallable>of(
                () -> StreamStore.openReadOnly(directory),
                () -> StreamStore.verify(directory),
                () -> StreamStore.backup(directory, elsewhere),
                () -> StreamStore.salvage(directory, elsewhere))) {
            assertRefusedUnchanged(directory, look, Reason.OLDER_FORMAT, "millrace upgrade --dir " + directory);
        }
        assertThat(elsewhere).doesNotExist();
    }

    @Test
    void aStoreOfOverOneGibibyteWaitsForTheCommand() throws IOException {
        Path directory = unpack(Fixture.FIRST_CLOSED);
        try (RandomAccessFile ballast =
                new RandomAccessFile(directory.resolve("s1/tmp-0").toFile(), "rw")) {
            ballast.setLength(1L << 30);
        }

        assertRefusedUnchanged(directory, () -> StreamStore.open(directory), Reason.OLDER_FORMAT, "millrace upgrade");

        assertThat(StreamStore.upgrade(directory, null, step -> {})).contains(List.of());
        assertThat(StreamStore.upgrade(directory, null, step -> {})).isEmpty();
        assertThat(StreamStore.verify(directory).entries()).isEqualTo(1799);
    }

    @Test
    void anOldProcessHasItRefused() throws IOException {
        Path directory = unpack(Fixture.FIRST_CLOSED);
        Map<String, String> before = contentOf(directory);
        // The first of the bytes by which 0.1.0 and 0.2.0 show that they have a store open.
        try (FileChannel locks = FileChannel.open(directory.resolve("lock"), StandardOpenOption.WRITE);
                FileLock presence = locks.lock(8 << 12, 1, false)) {
            assertThat(presence.isValid()).isTrue();
            assertThatThrownBy(() -> StreamStore.open(directory))
                    .isInstanceOf(RoleHeldException.class)
                    .hasMessageContainingAll("earlier release", "Nothing was changed");
        }
        assertThat(contentOf(directory)).isEqualTo(before);
    }

    @Test
    void anotherOpenerWaitsBeyondItsLockTimeout() throws Exception {
        Path directory = unpack(Fixture.FIRST_CLOSED);
        StoreOptions impatient = StoreOptions.defaults().withLockTimeout(Duration.ofMillis(1));
        try (ChildJvm upgrader = Upgrader.startAndHold(directory, 5)) {
            CompletableFuture<Long> length = CompletableFuture.supplyAsync(() -> {
                try (StreamStore store = StreamStore.open(directory, impatient)) {
                    return store.stream("orders").length();
                }
            });
            assertThatThrownBy(() -> length.get(500, TimeUnit.MILLISECONDS)).isInstanceOf(TimeoutException.class);
            upgrader.go();
            assertThat(length.get()).isEqualTo(1796);
        }
    }

    @Test
    void untilTheCommitTheOldFilesAreAsTheyWere() throws IOException {
        Path directory = unpack(Fixture.SECOND_KILLED);
        ThrowingCallable failsLate = () -> StreamStore.upgrade(directory, null, step -> {
            if (step.startsWith("Flushed")) {
                throw new MillraceException(Reason.IO, "The device has failed.");
            }
        });

        assertRefusedUnchanged(directory, failsLate, Reason.IO, "device");
    }

    @Test
    void theWordsThatOldReadersWatchTellThemToStop() throws IOException {
        Path directory = unpack(Fixture.FIRST_CLOSED);
        Path header = Files.createLink(root.resolve("mapped-header"), directory.resolve("store"));
        Path control = Files.createLink(root.resolve("mapped-control"), directory.resolve("s1/stream"));

        StreamStore.open(directory).close();

        assertThat(header)
                .content(StandardCharsets.ISO_8859_1)
                .as("a required feature")
                .contains("format-3");
        assertThat(Files.readAllBytes(control)[64]).as("deleted, for 0.1.0").isOne();
    }

    @Test
    void aCopyIsWholeAndLeavesTheOriginalAlone() throws IOException {
        Path directory = unpack(Fixture.SECOND_KILLED);
        Map<String, String> before = contentOf(directory);

        assertThat(StreamStore.upgrade(directory, root.resolve("new/copy"), step -> {}))
                .contains(List.of());

        Fixture.SECOND_KILLED.assertWhole(root.resolve("new/copy"));
        assertThat(contentOf(directory)).isEqualTo(before);
    }

    @ParameterizedTest(name = "in place: {0}")
    @ValueSource(booleans = {true, false})
    void aStoreThatWasKilledOnThisBootIsNotTakenForOneThatLostPower(boolean inPlace) throws IOException {
        Path directory = unpack(Fixture.FIRST_KILLED);
        String identity = StoreDirectory.bootId()
                + new TreeMap<>(Files.readAttributes(directory.resolve("lock"), "unix:dev,ino,ctime"));
        byte[] token = ByteBuffer.allocate(Long.BYTES)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putLong(UUID.nameUUIDFromBytes(identity.getBytes(StandardCharsets.UTF_8))
                        .getLeastSignificantBits())
                .array();
        overwrite(directory.resolve("store"), 192, token);
        overwrite(directory.resolve("store"), 208, new byte[Long.BYTES]);
        Path upgraded = inPlace ? directory : root.resolve("copy");

        StreamStore.upgrade(directory, inPlace ? null : upgraded, step -> {});

        try (StreamStore store = StreamStore.open(upgraded, FormatOneStore.OPTIONS)) {
            assertThat(store.stream("crowded").lastRecovery()).isEmpty();
        }
        Fixture.FIRST_KILLED.assertWhole(upgraded);
    }

    @Test
    void modesAreKept() throws IOException {
        Path directory = unpack(Fixture.FIRST_CLOSED);
        List<String> files = List.of("store", "catalogue-1", "s1", "s1/stream", "s1/g2/group", "s1/4.seg");
        for (String file : files) {
            Files.setPosixFilePermissions(directory.resolve(file), PosixFilePermissions.fromString("rwxr---w-"));
        }
        Path copy = root.resolve("copy");

        StreamStore.upgrade(directory, copy, step -> {});
        StreamStore.upgrade(directory, null, step -> {});

        for (String file : files) {
            for (Path store : List.of(directory, copy)) {
                assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(store.resolve(file))))
                        .as(file)
                        .isEqualTo("rwxr---w-");
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"s4/stream:72", "s4/stream:30", "s4/keys:20", "s4/g5/group:900", "s4/1.seg:900"})
    void damageToOneStreamStaysThereForVerifyToFind(String place) throws IOException {
        Path directory = unpack(Fixture.FIRST_CLOSED);
        harm(directory, place);

        try (StreamStore store = StreamStore.open(directory, FormatOneStore.OPTIONS)) {
            assertThat(store.stream("orders").length()).isEqualTo(1796);
        }

        assertThat(StreamStore.verify(directory).problems())
                .isNotEmpty()
                .allSatisfy(problem -> assertThat(problem.stream()).isEqualTo(Name.of("inbox")));
    }

    @ParameterizedTest
    @ValueSource(strings = {"catalogue-1:3300", "values-33190231:150", "s19/t23/g23/group:30", "s19/t23/g23/0.pel:30"})
    void damageThatWouldCostSomethingIsRefusedInPlaceAndListedForACopy(String place) throws IOException {
        Path directory = unpack(Fixture.EARLY_SECOND);
        Path file = harm(directory, place);

        assertRefusedUnchanged(directory, () -> StreamStore.open(directory), Reason.OLDER_FORMAT, file + "", "--to");

        assertThat(StreamStore.upgrade(directory, root.resolve("copy"), step -> {})
                        .orElseThrow())
                .extracting(Verification.Problem::file)
                .contains(file);
        try (StreamStore store = StreamStore.openReadOnly(root.resolve("copy"))) {
            assertThat(store.findStream("orders").orElseThrow().length()).isEqualTo(1796);
        }
    }

    @Thorough
    @Test
    void aFullDiskHasItRefusedUntilThereIsRoom() throws Exception {
        assertThat(Sandbox.onTmpfs(root, 16, List.of(), FullDisk.class)).contains("whole");
    }

    static final class FullDisk {
        public static void main(String[] args) throws IOException {
            Path directory = Fixture.SECOND_CLOSED.unpack(Path.of(args[0], "store"));
            Path ballast = Path.of(args[0], "ballast");
            ThrowingCallable fill = () -> Files.write(
                    ballast, new byte[(int) Files.getFileStore(directory).getUsableSpace()]);
            ThrowingCallable fillsMeanwhile = () -> StreamStore.upgrade(directory, null, step -> {
                if (!Files.exists(ballast)) {
                    assertThatCode(fill).doesNotThrowAnyException();
                }
            });

            assertRefusedUnchanged(directory, fillsMeanwhile, Reason.FULL, "needs more room", "Nothing was changed");
            assertRefusedUnchanged(directory, () -> StreamStore.open(directory), Reason.FULL, "more bytes", "--to");

            Files.delete(ballast);
            Fixture.SECOND_CLOSED.assertWhole(directory);
            System.out.println("whole");
        }
    }

    @Thorough
    @Test
    void aBackupOnAReadOnlyVolumeIsUpgradedToACopy() throws Exception {
        assertThat(Sandbox.onTmpfs(root, 16, List.of(), ReadOnlyVolume.class)).contains("whole");
    }

    static final class ReadOnlyVolume {
        public static void main(String[] args) throws Exception {
            Path directory = Fixture.SECOND_KILLED.unpack(Path.of(args[0], "store"));
            Sandbox.shell("mount -o remount,ro,bind disk");
            assertThat(Files.isWritable(directory)).isFalse();

            assertThat(StreamStore.upgrade(directory, Path.of("copy"), step -> {}))
                    .contains(List.of());

            Fixture.SECOND_KILLED.assertWhole(Path.of("copy"));
            System.out.println("whole");
        }
    }

    @Thorough
    @Test
    void rootLeavesEachFileToItsOwner() throws Exception {
        assertThat(Sandbox.asRoot(root, List.of(), Owned.class)).contains("kept");
    }

    static final class Owned {
        public static void main(String[] args) throws Exception {
            Path directory = Fixture.SECOND_CLOSED.unpack(Path.of(args[0], "store"));
            Sandbox.shell("chown -R 12345:54321 store");
            StreamStore.upgrade(directory, Path.of(args[0], "copy"), step -> {});
            StreamStore.upgrade(directory, null, step -> {});
            Sandbox.shell("! find store copy ! -uid 12345 -o ! -gid 54321 | grep .");
            System.out.println("kept");
        }
    }

    /** Inverts the byte at {@code <file>:<offset>}. */
    private static Path harm(Path directory, String place) throws IOException {
        Path file = directory.resolve(place.replaceFirst(":.*", ""));
        int offset = Integer.parseInt(place.replaceFirst(".*:", ""));
        overwrite(file, offset, new byte[] {(byte) ~Files.readAllBytes(file)[offset]});
        return file;
    }

    private static void overwrite(Path file, int offset, byte[] bytes) throws IOException {
        try (RandomAccessFile content = new RandomAccessFile(file.toFile(), "rw")) {
            content.seek(offset);
            content.write(bytes);
        }
    }

    private static void assertRefusedUnchanged(Path directory, ThrowingCallable call, Reason reason, String... words)
            throws IOException {
        Map<String, String> before = contentOf(directory);
        assertThatThrownBy(call)
                .hasMessageContainingAll(words)
                .isInstanceOfSatisfying(
                        MillraceException.class, e -> assertThat(e.reason()).isEqualTo(reason));
        assertThat(contentOf(directory)).isEqualTo(before);
    }

    private static Map<String, String> contentOf(Path directory) throws IOException {
        Map<String, String> content = new TreeMap<>();
        try (Stream<Path> files = Files.walk(directory)) {
            for (Path file : files.toList()) {
                boolean isRead = Files.isRegularFile(file) && !file.endsWith("tmp-0");
                content.put(file.toString(), isRead ? "" + Arrays.hashCode(Files.readAllBytes(file)) : "");
            }
        }
        return content;
    }
}
