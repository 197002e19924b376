package dev.millrace.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.StreamStore;
import dev.millrace.cluster.internal.aeron.Gate;
import dev.millrace.cluster.internal.aeron.Seal;
import dev.millrace.cluster.internal.peers.Secret;
import dev.millrace.cluster.internal.state.Machine;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.node.NodeFile;
import dev.millrace.internal.replica.Replica;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.util.Arrays;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What opens and what does not, without a cluster. */
class SealTest {
    private static final long SEED = 7;
    private static final PacketWriter ORDER = new PacketWriter().put("buy 100 of one thing, and sell 250 of another");

    private Secret secret;
    private Secret other;
    private StreamStore store;
    private NodeFile status;

    @BeforeEach
    void start(@TempDir Path root) {
        secret = Secret.createUnlessPresent(root.resolve("secret"));
        other = Secret.createUnlessPresent(root.resolve("other"));
        store = StreamStore.open(root.resolve("store"));
        NodeFile.createUnlessPresent(new Replica(store).context());
        status = new NodeFile(new Replica(store).context());
    }

    @AfterEach
    void stop() {
        status.close();
        store.close();
    }

    private Gate gateOf(int firstVersion) {
        return new Gate(secret, SEED, new PacketWriter().put(firstVersion).toBytes(), status);
    }

    private static PacketReader unsealed() {
        return new PacketReader(ORDER.toBytes());
    }

    private static void assertIsOrder(@Nullable PacketReader content) {
        assertThat(Objects.requireNonNull(content).text()).isEqualTo(unsealed().text());
    }

    @Test
    void aMessageOpensAsTheFormatSays() throws GeneralSecurityException {
        byte[] sealed = Seal.ofMessages(secret, SEED).seal(ORDER);
        ByteBuffer head = ByteBuffer.wrap(sealed).order(ByteOrder.LITTLE_ENDIAN);
        Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
        cipher.init(
                Cipher.DECRYPT_MODE,
                secret.keyFor("message 7 " + new UUID(head.getLong(2), head.getLong(10))),
                new GCMParameterSpec(128, sealed, 10, 12));

        assertThat(sealed).startsWith(0x80, 0);
        assertThat(head.getInt(18)).isOne();
        assertThat(cipher.doFinal(sealed, 22, sealed.length - 22)).isEqualTo(ORDER.toBytes());
    }

    @Test
    void noSenderRepeatsItsOwnNonceOrAnothersKey() {
        Seal opener = Seal.ofMessages(secret, SEED);
        Set<String> salts = new HashSet<>();
        Set<String> heads = new HashSet<>();
        // More senders than an opener keeps keys for.
        for (int sender = 0; sender < 100; sender++) {
            Seal seal = Seal.ofMessages(secret, SEED);
            for (int message = 0; message < 5; message++) {
                byte[] sealed = seal.seal(ORDER);
                salts.add(HexFormat.of().formatHex(sealed, 2, 18));
                heads.add(HexFormat.of().formatHex(sealed, 2, 22));
                assertIsOrder(opener.open(new PacketReader(sealed)));
            }
        }
        assertThat(salts).hasSize(100);
        assertThat(heads).hasSize(500);
    }

    @Test
    void nothingOpensThatIsChangedCutOrMeantForSomethingElse() {
        Gate gate = gateOf(Machine.VERSION);
        byte[] sealed = gate.newSeal().seal(ORDER);
        for (int index = 0; index < sealed.length; index++) {
            byte[] changed = sealed.clone();
            changed[index] ^= 1;
            assertThat(gate.admit(new PacketReader(changed))).isNull();
            assertThat(gate.admit(new PacketReader(Arrays.copyOf(sealed, index))))
                    .isNull();
        }
        for (Seal wrong : new Seal[] {
            Seal.ofMessages(other, SEED), Seal.ofMessages(secret, SEED + 1), Seal.ofSnapshot(secret, SEED, 0)
        }) {
            assertThat(gate.admit(new PacketReader(wrong.seal(ORDER)))).isNull();
        }
        assertThat(gate.admit(unsealed())).isNull();
        assertIsOrder(gate.admit(new PacketReader(sealed)));
    }

    @Test
    void anOldLogIsTakenUnsealedUpToItsFirstSealedMessageWhereverItsSnapshotsFall() {
        Gate gate = gateOf(1);
        assertThat(gate.admit(new PacketReader(Seal.ofMessages(other, SEED).seal(ORDER))))
                .isNull();
        assertIsOrder(gate.admit(unsealed()));
        byte[] before = gate.sealSnapshot(gate.beginSnapshot(), 100);
        assertIsOrder(gate.admit(new PacketReader(gate.newSeal().seal(ORDER))));
        assertThat(gate.admit(unsealed())).isNull();
        byte[] after = gate.sealSnapshot(gate.beginSnapshot(), 200);

        Gate early = gateOf(1);
        early.openSnapshot(new PacketReader(before), 100);
        assertIsOrder(early.admit(unsealed()));
        Gate late = gateOf(1);
        late.openSnapshot(new PacketReader(after), 200);
        assertThat(late.admit(unsealed())).isNull();
    }

    @Test
    void aSnapshotCannotBeSwappedForAnUnsealedOrAnOlderOne() {
        assertThatThrownBy(() -> gateOf(Machine.VERSION).openSnapshot(unsealed(), 50))
                .hasMessageContaining("cluster seed");
        assertIsOrder(gateOf(1).openSnapshot(unsealed(), 50));
        byte[] sealed = gateOf(1).sealSnapshot(gateOf(1).beginSnapshot(), 100);

        // The sealed one may have been cut short by a crash.
        assertIsOrder(gateOf(1).openSnapshot(unsealed(), 50));
        assertThatThrownBy(() -> gateOf(1).openSnapshot(unsealed(), 100)).hasMessageContaining("has been changed");
        assertThatThrownBy(() -> gateOf(1).openSnapshot(new PacketReader(sealed), 200))
                .hasMessageContaining("has been changed");
    }
}
