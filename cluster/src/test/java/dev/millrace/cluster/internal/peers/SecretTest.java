package dev.millrace.cluster.internal.peers;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.node.Frames;
import dev.millrace.internal.node.Replies;
import dev.millrace.internal.replica.Replica;
import dev.millrace.support.Await;
import dev.millrace.support.FreePorts;
import java.io.IOException;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SecretTest {
    private final Members members = Members.parse(FreePorts.memberList(2));
    private final AtomicInteger questions = new AtomicInteger();

    @TempDir
    Path root;

    private Path file(String content, String mode) throws IOException {
        Path file = Files.writeString(Files.createTempFile(root, "secret", ""), content);
        return Files.setPosixFilePermissions(file, PosixFilePermissions.fromString(mode));
    }

    private Listener serve(Secret secret) {
        return PeerServer.start(new Peers(members, secret), 0, new PeerServer.Host() {
            @Override
            public Greeting greeting() {
                questions.incrementAndGet();
                return new Greeting(new Card(0, members.toString(), 1, 2, List.of()), false, 0, List.of(0L, 0L), 2);
            }

            @Override
            public Replica replica() {
                questions.incrementAndGet();
                throw Replies.unavailable("There is no store.");
            }
        });
    }

    private Frames connect() throws IOException {
        return new Frames(SocketChannel.open(members.address(0, Members.Port.PEERS)));
    }

    @Test
    void aKeyIsTheHmacOfItsPurposeHoweverTheLinesEnd() throws IOException {
        for (String end : List.of("", "\n", "\r\n", " \n")) {
            Secret secret = Secret.of(file(("k".repeat(16) + end).repeat(2), "rw-r-----"), members);
            assertThat(HexFormat.of().formatHex(secret.keyFor("log").getEncoded()))
                    .isEqualTo("6af7f8d734ef86137191e5affc9cabdfe31d88cb7b1c09ae91d39becd2087768");
            assertThat(secret.keyFor("log").getAlgorithm()).isEqualTo("AES");
        }
    }

    @Test
    void aSecretIsMadeOnceAndPrivately() throws IOException {
        Path file = root.resolve("config/millrace/cluster-secret");
        long first = Secret.createUnlessPresent(file).fingerprint();

        assertThat(Secret.createUnlessPresent(file).fingerprint()).isEqualTo(first);
        assertThat(Secret.createUnlessPresent(root.resolve("other")).fingerprint())
                .isNotEqualTo(first);
        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(file)))
                .isEqualTo("rw-------");
    }

    @Test
    void aSecretThatIsNoneIsRefusedWithItsCause() {
        assertThatThrownBy(() -> Secret.of(null, Members.parse("192.0.2.1:9000")))
                .hasMessageContaining("--secret-file");
        assertThatThrownBy(() -> Secret.of(root.resolve("absent"), members)).hasMessageContaining("cannot read");
        assertThatThrownBy(() -> Secret.of(root, members)).hasMessageContaining("cannot read");
        assertThatThrownBy(() -> Secret.of(file("short\n", "rw-------"), members))
                .hasMessageContaining("from 32");
        assertThatThrownBy(() -> Secret.of(file("\ufeff" + "k".repeat(32), "rw-------"), members))
                .hasMessageContaining("byte order mark");
        assertThatThrownBy(() -> Secret.of(file("k".repeat(32), "rw-r--r--"), members))
                .hasMessageContaining("chmod");
    }

    @Test
    void aNodeAnswersOnlyThoseWithItsSecret() throws IOException {
        Secret secret = Secret.createUnlessPresent(root.resolve("secret"));
        Peers mistaken = new Peers(members, Secret.createUnlessPresent(root.resolve("other")));
        Listener server = serve(secret);
        try (server;
                Frames plain = connect()) {
            // As 0.2.0 asks for the store.
            plain.send(new PacketWriter().put(Peer.Question.SEED), Await.DEADLINE);
            assertThat(new String(plain.receive(1024, Await.DEADLINE), ISO_8859_1))
                    .matches("(?s)..[0-9a-f]{64}");
            assertThatThrownBy(() -> plain.receive(1024, Await.DEADLINE)).isInstanceOf(IOException.class);

            List<String> absent = new ArrayList<>();
            Await.until("it is told why", () -> {
                assertThat(mistaken.greetAll(1, absent::add)).isEmpty();
                return absent.toString().contains("another secret");
            });
            assertThat(questions).hasValue(0);

            Await.until(
                    "it answers", () -> new Peers(members, secret).greetAll(1).containsKey(0));
        }
    }

    @Test
    void anAnswerIsUnreadableOnTheWireAndAPacketThatIsNotSealedEndsTheConnection() throws IOException {
        Secret secret = Secret.createUnlessPresent(root.resolve("secret"));
        Listener server = serve(secret);
        try (server;
                Frames wire = connect()) {
            SealedFrames sealed = new SealedFrames(wire, secret, true);
            List<String> answers = new ArrayList<>();
            for (int i = 0; i < 2; i++) {
                sealed.send(new PacketWriter().put(Peer.Question.GREETING), Await.DEADLINE);
                answers.add(new String(wire.receive(1024, Await.DEADLINE), ISO_8859_1));
            }
            assertThat(answers).doesNotHaveDuplicates().noneMatch(answer -> answer.contains("127.0.0.1"));

            wire.send(new PacketWriter().put(Peer.Question.GREETING).put(new byte[16]), Await.DEADLINE);
            assertThatThrownBy(() -> wire.receive(1024, Await.DEADLINE)).isInstanceOf(IOException.class);
            assertThat(questions).hasValue(2);
        }
    }
}
