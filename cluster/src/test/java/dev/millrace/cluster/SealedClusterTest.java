package dev.millrace.cluster;

import static dev.millrace.cluster.Entries.numbered;
import static dev.millrace.cluster.Entries.numbersIn;
import static dev.millrace.cluster.Entries.send;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.Fields;
import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.StreamProducer;
import dev.millrace.StreamSettings;
import dev.millrace.cluster.internal.NodeSettings;
import dev.millrace.cluster.internal.aeron.Pace;
import dev.millrace.cluster.internal.aeron.Seal;
import dev.millrace.cluster.internal.aeron.Session;
import dev.millrace.cluster.internal.aeron.Stack;
import dev.millrace.cluster.internal.peers.Card;
import dev.millrace.cluster.internal.peers.Secret;
import dev.millrace.cluster.internal.state.Envelope;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.log.file.SettingsCodec;
import dev.millrace.internal.node.Command;
import dev.millrace.internal.replica.Replica;
import dev.millrace.support.Thorough;
import io.aeron.cluster.RecordingLog;
import io.aeron.cluster.client.AeronCluster;
import io.aeron.logbuffer.FrameDescriptor;
import io.aeron.protocol.DataHeaderFlyweight;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.agrona.BitUtil;
import org.agrona.concurrent.UnsafeBuffer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** What those without the secret can read of a running cluster, and do to it. */
@Timeout(180)
class SealedClusterTest {
    @TempDir
    Path root;

    private static Path aeronFiles(LocalCluster cluster, int member) {
        return cluster.directory(member).resolve(Card.DIRECTORY);
    }

    private static List<Path> filesWith(String text, Path directory) throws IOException {
        List<Path> found = new ArrayList<>();
        try (Stream<Path> tree = Files.walk(directory)) {
            for (Path file : tree.filter(Files::isRegularFile).toList()) {
                if (Files.readString(file, ISO_8859_1).contains(text)) {
                    found.add(file);
                }
            }
        }
        return found;
    }

    private static boolean hasSnapshot(LocalCluster cluster) {
        try (RecordingLog log =
                new RecordingLog(aeronFiles(cluster, 0).resolve("consensus").toFile(), false)) {
            return log.getLatestSnapshot(-1) != null;
        }
    }

    @Test
    void noEntryOrNameIsInAeronsBuffersLogOrSnapshotsAndARestartReadsThemAll() throws IOException {
        String entry = "x".repeat(24);
        String name = "confidential-orders";
        try (LocalCluster cluster = new LocalCluster(root, 1)) {
            cluster.snapshotBytes = 16 << 10;
            MappedStream stream = cluster.startAll().store(0).stream(name);
            try (StreamProducer producer = stream.producer(name)) {
                send(producer, 1, 100, 200);
            }
            cluster.await("there is a snapshot", () -> hasSnapshot(cluster));
            stream.append(Fields.of("n", "101", "text", entry));

            Path buffers = Stack.sharedMemoryOf(aeronFiles(cluster, 0)).toPath();
            assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(buffers)))
                    .isEqualTo("rwx------");
            for (String text : List.of(entry, name)) {
                assertThat(filesWith(text, buffers)).isEmpty();
                assertThat(filesWith(text, aeronFiles(cluster, 0))).isEmpty();
            }
            cluster.stop(0);
            assertThat(filesWith(entry, cluster.directory(0))).isNotEmpty();

            cluster.startAll();
            stream.append(numbered(102));
            assertThat(numbersIn(stream)).hasSize(102).isSorted().doesNotHaveDuplicates();
        }
    }

    /** The sealed messages in the log's first file, which is the first that the archive makes. */
    private static List<byte[]> loggedBy(LocalCluster cluster, int member) throws IOException {
        byte[] log = Files.readAllBytes(aeronFiles(cluster, member).resolve("archive/0-0.rec"));
        UnsafeBuffer frames = new UnsafeBuffer(log);
        int headers = DataHeaderFlyweight.HEADER_LENGTH + AeronCluster.SESSION_HEADER_LENGTH;
        List<byte[]> messages = new ArrayList<>();
        for (int at = 0;
                frames.getInt(at) > 0;
                at += BitUtil.align(frames.getInt(at), FrameDescriptor.FRAME_ALIGNMENT)) {
            messages.add(Arrays.copyOfRange(log, at + headers, at + Math.max(headers, frames.getInt(at))));
        }
        messages.removeIf(message -> !Seal.isOn(new PacketReader(message)));
        return messages;
    }

    private static PacketWriter creating(String stream, Envelope last) {
        PacketWriter command =
                Command.CREATE.begin().put(Name.of(stream)).put(SettingsCodec.encode(StreamSettings.defaults()));
        return new Envelope(last.member(), Envelope.Kind.LAST, last.token(), last.number() + 1, -1, 0)
                .writeTo(new PacketWriter())
                .put(0)
                .put(command.toBytes());
    }

    /** Each is what the stopped member would send next, but for its seal. The last has the right one, and shows that the rest arrived. */
    @Thorough
    @Test
    void aMessageThatIsUnsealedWronglySealedOrReplayedChangesNothing() throws Exception {
        try (LocalCluster cluster = new LocalCluster(root, 3).startAll()) {
            int gone = (cluster.leader() + 1) % 3;
            int left = (gone + 1) % 3;
            cluster.store(gone).stream("orders").append(numbered(1));
            cluster.stopMachine(gone);
            cluster.store(left).stream("orders").append(numbered(2));
            Card card = Objects.requireNonNull(
                    Card.load(new Replica(cluster.store(left)).context().disk(), cluster.directory(left)));
            Seal right = Seal.ofMessages(cluster.settings(left).secret(), card.clusterSeed());
            Seal wrong = Seal.ofMessages(Secret.createUnlessPresent(root.resolve("secret")), card.clusterSeed());

            List<byte[]> messages = loggedBy(cluster, left);
            Envelope last = messages.stream()
                    .map(message -> Envelope.read(Objects.requireNonNull(right.open(new PacketReader(message))), 3))
                    .filter(envelope -> envelope.member() == gone && envelope.kind() == Envelope.Kind.LAST)
                    .reduce((one, next) -> next.number() > one.number() ? next : one)
                    .orElseThrow();
            byte[] changed = right.seal(creating("changed", last));
            changed[changed.length - 1] ^= 1;
            messages.addAll(List.of(
                    creating("unsealed", last).toBytes(),
                    wrong.seal(creating("wrongly-sealed", last)),
                    changed,
                    right.seal(creating("sealed", last))));

            Pace pace = new Pace(false);
            try (Stack stack =
                    new Stack(root.resolve("outsider"), cluster.members, gone, card.networkSeed(), pace, error -> {})) {
                stack.startArchive();
                try (Session session = new Session(stack)) {
                    for (byte[] message : messages) {
                        cluster.await("it is sent", () -> {
                            pace.noteTraffic();
                            session.poll();
                            return session.offer(new UnsafeBuffer(message), message.length);
                        });
                    }
                    cluster.await(
                            "the last is applied",
                            () -> cluster.store(left).findStream("sealed").isPresent());
                }
            }

            // This one meets them all as it catches up.
            cluster.startAll().assertAlike();
            for (int member = 0; member < 3; member++) {
                assertThat(numbersIn(cluster.settled(member, "orders"))).containsExactly(1L, 2L);
                for (String forged : List.of("unsealed", "wrongly-sealed", "changed")) {
                    assertThat(cluster.store(member).findStream(forged)).isEmpty();
                }
            }
        }
    }

    @Thorough
    @Test
    void membersWithDifferentSecretsSaySoAndFoundTheClusterOnceThatIsMended() {
        try (LocalCluster cluster = new LocalCluster(root, 2)) {
            Secret other = Secret.createUnlessPresent(root.resolve("secret"));
            cluster.start(0);
            cluster.start(new NodeSettings(cluster.directory(1), cluster.members, 1, false, false, 1, 1, other));
            cluster.all()
                    .forEach(member -> cluster.await(
                            "it names the cause",
                            () -> String.valueOf(cluster.status(member).problem())
                                    .contains("another secret, so check --secret-file")));

            cluster.stopMachine(1);
            cluster.startAll().store(1).stream("orders").append(numbered(1));
            assertThat(numbersIn(cluster.settled(0, "orders"))).containsExactly(1L);
        }
    }
}
