package dev.millrace.torture;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.AppendOptions;
import dev.millrace.ConsumerGroup;
import dev.millrace.Delivery;
import dev.millrace.EntryBuilder;
import dev.millrace.Field;
import dev.millrace.Fields;
import dev.millrace.GroupConsumer;
import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.ReadOptions;
import dev.millrace.StoreFullException;
import dev.millrace.StreamId;
import dev.millrace.StreamSettings;
import dev.millrace.StreamStore;
import dev.millrace.StreamWriter;
import dev.millrace.Trim;
import dev.millrace.support.Await;
import dev.millrace.support.Needs;
import dev.millrace.support.Sandbox;
import java.io.IOException;
import java.nio.file.FileStore;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FullDiskTest {
    private static final int ENTRY_BYTES = 1000;

    @TempDir
    Path root;

    @Test
    void fullStoreRefusesAppendsAndCanStillBeDrained() throws Exception {
        System.out.print(Sandbox.onTmpfs(root, 48, List.of(), FilledByEntries.class));
    }

    @Test
    void storeOutlivesADiskThatAnotherProgramFills() throws Exception {
        Sandbox.onTmpfs(root, 48, List.of(), FilledByAnother.class);
    }

    @Test
    void tenSmallStreamsFitInAContainersSharedMemory() throws Exception {
        System.out.print(Sandbox.onTmpfs(root, 64, List.of(), TenStreams.class));
    }

    @Test
    void aReserveIsRefusedWholeAndOneThatWasMadeOutlastsAFullDisk() throws Exception {
        Sandbox.onTmpfs(root, 48, List.of(), Reserved.class);
    }

    static final class Reserved {
        public static void main(String[] arguments) throws IOException {
            Path disk = Path.of(arguments[0]);
            try (StreamStore store = StreamStore.open(disk.resolve("store"))) {
                MappedStream stream = store.stream("orders");
                ConsumerGroup group = stream.createGroup("risk", StreamId.MIN);
                long before = stream.stats().diskBytes();
                assertThatThrownBy(() -> stream.reserve(40 << 20)).isInstanceOf(StoreFullException.class);
                assertThat(stream.stats().diskBytes()).isEqualTo(before);

                stream.reserve(8 << 20);
                try (StreamWriter writer = stream.writer();
                        GroupConsumer worker = group.consumer("worker")) {
                    assertThatThrownBy(() -> Files.write(disk.resolve("hog"), new byte[48 << 20]))
                            .isInstanceOf(IOException.class);
                    for (int i = 0; i < 100_000; i++) {
                        writer.begin().put(Field.of("v"), new byte[64]).commit();
                    }
                    assertThat(worker.poll(entry -> {}, Integer.MAX_VALUE)).isEqualTo(100_000);
                }
                Files.delete(disk.resolve("hog"));
            }
        }
    }

    @Test
    void aTrimFreesAFullDiskThoughAKeyIsUnsaved() throws Exception {
        Sandbox.onTmpfs(root, 48, "export LC_ALL=C", List.of(), KeyUnsaved.class, "No space");
    }

    @Test
    void aFullDiskIsRecognisedInAnyLanguage() throws Exception {
        String german = "export LANGUAGE=de LC_ALL=C.UTF-8";
        Needs.command(
                "the C library's messages in German",
                List.of("sh", "-c", german + "; cat /dev/zero 2>&1 >/dev/full | grep -q Speicherplatz"));
        Sandbox.onTmpfs(root, 48, german, List.of(), KeyUnsaved.class, "Speicherplatz");
    }

    @Test
    void anEntryLargerThanTheDiskIsToldWhatItNeeds() throws Exception {
        Sandbox.onTmpfs(root, 64, List.of(), HugeEntry.class);
    }

    static long usedBytes(Path disk) throws IOException {
        FileStore fileStore = Files.getFileStore(disk);
        return fileStore.getTotalSpace() - fileStore.getUnallocatedSpace();
    }

    private static long fill(StreamWriter writer, long after) {
        long number = after;
        while (Numbered.fill(writer.begin(), number + 1, ENTRY_BYTES).tryCommit() > 0) {
            number++;
        }
        return number;
    }

    private static long acknowledgeAll(GroupConsumer consumer) {
        return consumer.poll(
                entry -> {
                    Numbered.check(entry);
                    assertThat(consumer.ack(entry)).isTrue();
                },
                Integer.MAX_VALUE);
    }

    private static void appendsResume(StreamWriter writer, long number) {
        Await.until(
                "appends resume",
                () -> Numbered.fill(writer.begin(), number, ENTRY_BYTES).tryCommit() == number);
    }

    static final class FilledByEntries {
        public static void main(String[] arguments) throws IOException {
            Path disk = Path.of(arguments[0]);
            try (StreamStore store = StreamStore.open(disk.resolve("store"))) {
                MappedStream stream = store.stream("orders");
                ConsumerGroup group = stream.createGroup("risk", StreamId.MIN);
                StreamWriter writer = stream.writer();
                long last = fill(writer, 0);

                System.out.printf("Full after %.1f MiB of values on 48 MiB%n", last * ENTRY_BYTES / 1048576.0);
                assertThat(last * ENTRY_BYTES).isGreaterThan(24 << 20);
                assertThat(Numbered.fill(writer.begin(), 0, ENTRY_BYTES).tryCommit())
                        .isEqualTo(EntryBuilder.FULL);
                assertThatThrownBy(() ->
                                Numbered.fill(writer.begin(), 0, ENTRY_BYTES).commit())
                        .isInstanceOf(StoreFullException.class);
                assertThatThrownBy(() -> store.stream("another")).isInstanceOf(StoreFullException.class);

                assertThat(Numbered.numbersIn(stream)).isEqualTo(Numbered.upTo(last));
                assertThat(acknowledgeAll(group.consumer("worker"))).isEqualTo(last);
                assertThat(stream.trim(Trim.toLength(100))).isEqualTo(last - 100);
                appendsResume(writer, last + 1);
            }
            assertThat(StreamStore.verify(disk.resolve("store")).problems()).isEmpty();
        }
    }

    static final class FilledByAnother {
        public static void main(String[] arguments) throws IOException {
            Path disk = Path.of(arguments[0]);
            try (StreamStore store = StreamStore.open(disk.resolve("store"))) {
                MappedStream stream = store.stream("orders");
                ConsumerGroup group = stream.createGroup("risk", StreamId.MIN);
                GroupConsumer worker = group.consumer("worker");
                Numbered.append(stream, 20_000, ENTRY_BYTES);
                List<Delivery> held =
                        group.read(Name.of("slow"), ReadOptions.defaults().withCount(100));
                StreamWriter writer = stream.writer();
                assertThatThrownBy(() -> Files.write(disk.resolve("hog"), new byte[48 << 20]))
                        .hasMessageContaining("No space left");
                long last = fill(writer, 20_000);

                // Not even the margin is left, so whatever needs a new page must say so, and not die of SIGBUS.
                assertThatThrownBy(() -> stream.createGroup("late", StreamId.MIN))
                        .isInstanceOf(StoreFullException.class);
                assertThatThrownBy(() -> stream.producer("late")).isInstanceOf(StoreFullException.class);
                assertThatThrownBy(() -> acknowledgeAll(worker)).isInstanceOf(StoreFullException.class);
                assertThat(Numbered.numbersIn(stream)).isEqualTo(Numbered.upTo(last));
                assertThat(held).allMatch(delivery -> group.ack(delivery.id()));

                stream.trim(Trim.toLength(0));
                appendsResume(writer, last + 1);
                assertThat(group.read(Name.of("slow"), ReadOptions.defaults())).hasSize(1);
            }
            assertThat(StreamStore.verify(disk.resolve("store")).problems()).isEmpty();
        }
    }

    static final class TenStreams {
        public static void main(String[] arguments) throws IOException {
            Path disk = Path.of(arguments[0]);
            try (StreamStore store = StreamStore.open(disk.resolve("store"))) {
                for (int i = 0; i < 10; i++) {
                    MappedStream stream = store.stream("stream-" + i);
                    Numbered.append(stream, 1000, 100);
                    Numbered.fill(stream.producer("desk").begin(), 1001, 100).commit();
                    assertThat(stream.writer().drain()).isEqualTo(1);
                    assertThat(acknowledgeAll(
                                    stream.createGroup("risk", StreamId.MIN).consumer("worker")))
                            .isEqualTo(1001);
                }
                System.out.printf("Ten streams take %.1f MiB%n", usedBytes(disk) / 1048576.0);
                assertThat(usedBytes(disk)).isLessThan(16 << 20);
            }
        }
    }

    static final class KeyUnsaved {
        public static void main(String[] arguments) throws IOException {
            Path disk = Path.of(arguments[0]);
            AppendOptions keyed = AppendOptions.defaults().withIdempotencyKey(Name.of("desk"), Name.of("key"));
            StreamId first;
            try (StreamStore store = StreamStore.open(disk.resolve("store"))) {
                MappedStream stream = store.stream("orders");
                first = stream.append(Fields.of("any", "thing"), keyed);
                StreamWriter writer = stream.writer();
                ConsumerGroup group = stream.createGroup("risk", StreamId.MAX);
                long last = fill(writer, 1);
                assertThatThrownBy(() -> Files.write(disk.resolve("hog"), new byte[48 << 20]))
                        .hasMessageContaining(arguments[1]);
                assertThatThrownBy(() -> group.consumer("worker").recordError("needs a page"))
                        .isInstanceOf(StoreFullException.class);

                stream.trim(Trim.toLength(0));

                appendsResume(writer, last + 1);
            }
            try (StreamStore store = StreamStore.open(disk.resolve("store"))) {
                assertThat(store.stream("orders").append(Fields.of("any", "thing"), keyed))
                        .isEqualTo(first);
            }
        }
    }

    static final class HugeEntry {
        public static void main(String[] arguments) {
            try (StreamStore store = StreamStore.open(Path.of(arguments[0], "store"))) {
                StreamWriter writer = store.stream(
                                Name.of("orders"), StreamSettings.defaults().withMaxEntryBytes(100 << 20))
                        .writer();

                assertThatThrownBy(() -> writer.begin()
                                .put(Field.of("body"), new byte[80 << 20])
                                .commit())
                        .isInstanceOf(StoreFullException.class)
                        .hasMessageMatching(".* 86,[0-9,]{7} bytes are needed, and 58,[0-9,]{7} are free.*");
            }
        }
    }
}
