package dev.millrace.torture;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.ConsumerGroup;
import dev.millrace.Fields;
import dev.millrace.GroupConsumer;
import dev.millrace.MappedStream;
import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.ReadOptions;
import dev.millrace.StoreOptions;
import dev.millrace.StreamId;
import dev.millrace.StreamSettings;
import dev.millrace.StreamStore;
import dev.millrace.SyncMode;
import dev.millrace.Trim;
import dev.millrace.support.OnEachJdk;
import dev.millrace.support.Sandbox;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Real file systems on loop devices, which fail and fill as the kernel has them do. */
@OnEachJdk
class FileSystemsTest {
    private static final StoreOptions DRIVEN =
            StoreOptions.defaults().withSyncMode(SyncMode.ON_DEMAND).withCallerHousekeeping(true);
    private static final String MAKE_VOLUME =
            "mkdir -p backing volume; mount -t tmpfs -o size=400m tmpfs backing; truncate -s 320M backing/image; ";
    private static final String MOUNT = "mount -o loop backing/image volume; ";
    private static final Path STORE = Path.of("volume/store");

    @TempDir
    Path root;

    @Test
    void whatIsSyncedAfterAFailedFlushIsOnTheDevice() throws Exception {
        Sandbox.needsFileSystems(root, "ext4");
        Sandbox.asRoot(root, List.of(), DeviceFails.class);
    }

    static final class DeviceFails {
        public static void main(String[] arguments) throws Exception {
            // With its journal and tables written out, only new data finds the backing store full.
            Sandbox.shell(MAKE_VOLUME
                    + "mkfs.ext4 -q -b 4096 -O ^has_journal -E nodiscard,lazy_itable_init=0 backing/image; " + MOUNT);
            try (StreamStore store = StreamStore.open(STORE, DRIVEN)) {
                MappedStream stream = store.stream("orders");
                Numbered.append(stream, 2400, 1000);
                Sandbox.shell("cat /dev/zero > backing/hog || true");
                assertThatThrownBy(stream::sync).isInstanceOf(MillraceException.class);
                assertThat(stream.durableId()).isEqualTo(StreamId.MIN);

                Sandbox.shell("rm backing/hog");
                stream.sync();

                assertThat(stream.durableId()).isEqualTo(stream.lastId());
                cutPower();
            }
            assertThat(survivors()).isEqualTo(Numbered.upTo(2400));
        }
    }

    @Test
    void aProcessThatNeverSyncsKeepsAnothersPromise() throws Exception {
        Sandbox.needsFileSystems(root, "ext4");
        Sandbox.asRoot(root, List.of(), NeverSyncs.class);
    }

    static final class NeverSyncs {
        public static void main(String[] arguments) throws Exception {
            Sandbox.shell(MAKE_VOLUME + "mkfs.ext4 -q backing/image; " + MOUNT);
            try (StreamStore careless = StreamStore.open(STORE, DRIVEN.withSyncMode(SyncMode.NEVER))) {
                MappedStream stream = careless.stream(
                        Name.of("orders"), StreamSettings.defaults().withMaxSegmentBytes(32 << 10));
                stream.createGroup("risk", StreamId.MIN);
                Numbered.append(stream, 2400, 100);
                try (StreamStore careful = StreamStore.open(STORE, DRIVEN)) {
                    careful.stream("orders").sync();
                    stream.trim(Trim.toLength(100));
                    careless.housekeeper().doWork();
                    assertThat(STORE.resolve("s1/0.seg")).doesNotExist();
                    // Commits the journal, and so the unlinking, and no other file's pages.
                    Sandbox.shell("touch volume/other; sync volume/other");
                    cutPower();
                }
            }
            assertThat(survivors()).isEqualTo(Numbered.upTo(2400).subList(2300, 2400));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"ext4", "xfs", "btrfs"})
    void aDiskOverATmpfsIsFlushedAndANewMountRecovers(String type) throws Exception {
        Sandbox.needsFileSystems(root, type);
        Sandbox.asRoot(root, List.of(), MountedAgain.class, type);
    }

    static final class MountedAgain {
        public static void main(String[] arguments) throws Exception {
            Sandbox.shell(
                    MAKE_VOLUME + "mkfs." + arguments[1] + " -q backing/image; mount -t tmpfs tmpfs volume; " + MOUNT);
            try (StreamStore store = StreamStore.open(STORE, DRIVEN)) {
                Numbered.append(store.stream("orders"), 100, 100);
                store.sync();
                cutPower();
            }

            // As a process that died would leave it.
            Sandbox.shell("rm volume/store/s1/seal");
            assertThat(isRecoveredAtOpening()).isFalse();
            Sandbox.shell("rm volume/store/s1/seal; umount volume; " + MOUNT);
            assertThat(isRecoveredAtOpening()).isTrue();

            assertThat(survivors()).isEqualTo(Numbered.upTo(100));
        }

        private static boolean isRecoveredAtOpening() {
            try (StreamStore store = StreamStore.open(STORE, DRIVEN)) {
                return store.stream("orders").lastRecovery().isPresent();
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"ext4", "xfs"})
    void aGroupGoesOnWhenItsDiskIsFull(String type) throws Exception {
        Sandbox.needsFileSystems(root, type);
        Sandbox.asRoot(root, List.of(), GroupOnAFullDisk.class, type);
    }

    static final class GroupOnAFullDisk {
        public static void main(String[] arguments) throws Exception {
            Sandbox.shell(MAKE_VOLUME + "mkfs." + arguments[1] + " -q backing/image; " + MOUNT);
            try (StreamStore store = StreamStore.open(STORE, DRIVEN)) {
                Numbered.append(store.stream("orders"), 100, 100);
                ConsumerGroup group = store.stream("orders").createGroup("risk", StreamId.MIN);
                IntStream.range(0, 40)
                        .forEach(worker -> group.read(
                                Name.of("worker" + worker),
                                ReadOptions.defaults().withCount(1)));
            }
            Sandbox.shell(
                    "umount volume; " + MOUNT
                            + "for file in $(find volume/store -type f); do [ $(($(stat -c '%b * %B' $file))) -ge $(stat -c %s $file) ]; done");
            try (StreamStore store = StreamStore.open(STORE, DRIVEN)) {
                ConsumerGroup group = store.stream("orders").group("risk");
                Sandbox.shell("cat /dev/zero > volume/hog || true");

                for (int worker = 0; worker < 40; worker++) {
                    try (GroupConsumer consumer = group.consumer("worker" + worker)) {
                        assertThat(consumer.poll(consumer::ack, 2)).isEqualTo(2);
                    }
                }

                Sandbox.shell("rm volume/hog");
            }
        }
    }

    @Test
    void aStoreMayBeAMountPointInASquashfs() throws Exception {
        Sandbox.needsFileSystems(root, "squashfs", "ext4");
        Sandbox.asRoot(root, List.of(), UnderSquashfs.class);
    }

    static final class UnderSquashfs {
        public static void main(String[] arguments) throws Exception {
            Sandbox.shell(
                    "mkdir -p tree/store volume data; mksquashfs tree image -quiet; mount -o loop image volume; mkfs.ext4 -q disk 64M; mount -o loop disk volume/store");
            try (StreamStore store = StreamStore.open(STORE, DRIVEN)) {
                MappedStream stream = store.stream("orders");
                StreamId id = stream.append(Fields.of("n", "1"));
                stream.sync();
                assertThat(stream.durableId()).isEqualTo(id);
            }
        }
    }

    @Test
    void whatRootCreatesBelongsToTheStoresOwner() throws Exception {
        Sandbox.asRoot(root, List.of(), RootVisits.class);
    }

    static final class RootVisits {
        public static void main(String[] arguments) throws Exception {
            StreamStore.open(STORE).close();
            Sandbox.shell("chown -R 12345:54321 volume/store");

            Sample.create(STORE);

            try (Stream<Path> files = Files.walk(STORE)) {
                assertThat(files)
                        .hasSizeGreaterThan(20)
                        .allSatisfy(file -> assertThat(Files.readAttributes(file, "unix:uid,gid"))
                                .as(file.toString())
                                .isEqualTo(Map.of("uid", 12_345, "gid", 54_321)));
            }
        }
    }

    /** Copies what has reached the device. */
    private static void cutPower() throws IOException, InterruptedException {
        Sandbox.shell("cp --sparse=always backing/image survivor");
    }

    private static List<Long> survivors() throws IOException, InterruptedException {
        Sandbox.shell("umount volume; mkdir after; mount -o loop survivor after");
        try (StreamStore store = StreamStore.open(Path.of("after/store"), DRIVEN)) {
            assertThat(store.stream("orders").groups())
                    .allMatch(group -> group.info().pending() == 0);
            return Numbered.numbersIn(store.stream("orders"));
        }
    }
}
