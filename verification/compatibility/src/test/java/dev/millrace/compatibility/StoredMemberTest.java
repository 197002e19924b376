package dev.millrace.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.Field;
import dev.millrace.Fields;
import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.ReadOptions;
import dev.millrace.StoreOptions;
import dev.millrace.StreamId;
import dev.millrace.StreamProducer;
import dev.millrace.StreamReader;
import dev.millrace.StreamStore;
import dev.millrace.Trim;
import dev.millrace.archive.Archive;
import dev.millrace.archive.Archiver;
import dev.millrace.cluster.internal.Node;
import dev.millrace.cluster.internal.NodeSettings;
import dev.millrace.cluster.internal.peers.Members;
import dev.millrace.support.Await;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** {@code member-2.zip} holds a lone member, with a snapshot and a log after that, and an archive of its stream. Both go on working. */
@Timeout(120)
class StoredMemberTest {
    private static final Field NUMBER = Field.of("n");
    private static final StoreOptions OPTIONS = StoreOptions.defaults().withLockTimeout(Await.DEADLINE);

    private static Node start(Path directory, long snapshotBytes) throws IOException {
        // The list is stored, so the port cannot be chosen afresh.
        Node node = Node.start(
                new NodeSettings(
                        directory.resolve("member"),
                        Members.parse("127.0.0.1:9970"),
                        0,
                        false,
                        false,
                        snapshotBytes,
                        NodeSettings.KEPT_LOG_BYTES),
                OPTIONS,
                Node.News.of(line -> {}, Throwable::printStackTrace));
        Await.until(
                "it has joined",
                () -> node.ended().getNow(null) == null
                        && node.store().cluster().orElseThrow().inTouch());
        return node;
    }

    /** Writes both to the directory {@code args[0]} and packs them as {@code args[1]}. */
    public static void main(String[] args) throws Exception {
        Path directory = Path.of(args[0]);
        try (Node node = start(directory, 1)) {
            node.store().stream("orders")
                    .createGroup("risk", StreamId.MIN)
                    .configure(settings -> settings.withShares(2).withOrderBy(NUMBER));
            write(node.store(), 1);
            long before = Files.size(directory.resolve("member/cluster/consensus/recording.log"));
            Await.until(
                    "there is a snapshot",
                    () -> directory
                                    .resolve("member/cluster/consensus/recording.log")
                                    .toFile()
                                    .length()
                            > before);
        }
        try (Node node = start(directory, Long.MAX_VALUE);
                Archiver archiver = Archiver.open(node.store().stream("orders"), directory.resolve("archive"))) {
            write(node.store(), 2);
            archiver.archive();
        }
        // It names this machine's directories, and a start makes it again.
        Files.delete(directory.resolve("member/cluster/consensus/cluster-mark.dat"));
        Archives.pack(directory, Path.of(args[1]));
    }

    private static void write(StreamStore store, int number) {
        MappedStream orders = store.stream("orders");
        try (StreamProducer producer = orders.sharedProducer("fix")) {
            producer.awaitSequenced(producer.begin(number).put(NUMBER, number).commit(), Await.DEADLINE);
        }
        orders.schedule(Fields.of("n", "0"), Instant.parse("2999-01-01T00:00:00Z"));
        store.values().setIfAbsent(Name.of("mark-" + number), FormatTwoStore.MARK);
        orders.group("risk").read(Name.of("worker"), ReadOptions.defaults());
        orders.group("risk").awaitReplicated(Await.DEADLINE);
    }

    @Test
    void bothOpenWhole(@TempDir Path directory) throws IOException {
        Archives.unpack("member-2.zip", directory, true);
        Archive archive = Archive.open(directory.resolve("archive"));
        assertThat(archive.verify().problems()).isEmpty();
        assertThat(archive.verify().entries()).isEqualTo(2);

        try (Node node = start(directory, Long.MAX_VALUE)) {
            MappedStream orders = node.store().stream("orders");
            assertThat(orders.scheduledCount()).isEqualTo(2);
            assertThat(node.store().values().keys()).containsExactlyInAnyOrder(Name.of("mark-1"), Name.of("mark-2"));
            write(node.store(), 3);
            assertThat(orders.group("risk").info().pending()).isEqualTo(3);
            orders.trim(Trim.toLength(1));

            List<Long> numbers = new ArrayList<>();
            try (StreamReader reader = archive.reader(orders)) {
                reader.poll(entry -> numbers.add(entry.getLong(NUMBER)), 9);
            }
            assertThat(numbers).containsExactly(1L, 2L, 3L);

            // The archive is continued, in a cluster too, through a trim, a deletion and the name's next stream.
            orders.trim(Trim.toLength(0));
            node.store().deleteStream(orders.name());
            node.store().stream("orders").append(Fields.of("n", "4"));
            node.store().deleteStream(orders.name());
            try (Archiver archiver = Archiver.open(node.store(), orders.name(), directory.resolve("archive"), "")) {
                assertThat(archiver.archive()).isEqualTo(2);
            }
            numbers.clear();
            archive.findStream("orders")
                    .orElseThrow()
                    .range(StreamId.MIN, StreamId.MAX, 9, entry -> numbers.add(entry.getLong(NUMBER)));
            assertThat(numbers).containsExactly(1L, 2L, 3L, 4L);
            assertThat(archive.verify().problems()).isEmpty();
        }
    }
}
