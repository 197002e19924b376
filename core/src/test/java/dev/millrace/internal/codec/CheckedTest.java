package dev.millrace.internal.codec;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.Name;
import java.util.Arrays;
import java.util.HexFormat;
import org.junit.jupiter.api.Test;

class CheckedTest {
    private static final byte[] AMONG_SEVERAL = Checked.appendTo(new PacketWriter(), new PacketWriter().put("orders"))
            .toBytes();

    @Test
    void aRecordEndsInItsBigEndianCrc32c() {
        // The check value that is published with the polynomial.
        assertThat(HexFormat.of().formatHex(Checked.toBytes("123456789".getBytes(US_ASCII))))
                .isEqualTo("313233343536373839" + "e3069283");
    }

    @Test
    void theLongestNameFitsAmongSeveral() {
        Name name = Name.of("n".repeat(Name.MAX_BYTES));
        PacketReader file = new PacketReader(Checked.appendTo(new PacketWriter(), new PacketWriter().put(name))
                .toBytes());

        assertThat(Checked.next(file, PacketReader::name)).isEqualTo(name);
        assertThat(file.hasMore()).isFalse();
    }

    @Test
    void noFlippedBitAndNoCutPasses() {
        for (int bit = 0; bit < AMONG_SEVERAL.length * Byte.SIZE; bit++) {
            byte[] flipped = AMONG_SEVERAL.clone();
            flipped[bit / Byte.SIZE] ^= (byte) (1 << bit % Byte.SIZE);
            assertRefused(flipped);
            assertRefused(Arrays.copyOf(AMONG_SEVERAL, bit / Byte.SIZE));
        }
    }

    @Test
    void zerosAreNoRecordAlthoughTheyAreTheChecksumOfNothing() {
        assertThat(Checked.read(new byte[Checked.CHECKSUM_BYTES], PacketReader::remaining))
                .isNull();
    }

    @Test
    void aSoundRecordOfAnotherShapeIsRefused() {
        assertRefused(
                Checked.appendTo(new PacketWriter(), new PacketWriter().put(99)).toBytes());
    }

    private static void assertRefused(byte[] bytes) {
        PacketReader file = new PacketReader(bytes);
        assertThat(Checked.next(file, PacketReader::text)).isNull();
        assertThat(file.offset()).isZero();
    }
}
