package dev.millrace.internal.offheap;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.stream.IntStream;
import java.util.zip.CRC32C;
import org.agrona.concurrent.UnsafeBuffer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Pins the file format. A change here needs a new format version. */
class LayoutTest {
    private final UnsafeBuffer buffer = new UnsafeBuffer(ByteBuffer.allocateDirect(256));

    @Test
    void aNodeIsAMasterWithNamesAndThenValuesAlone() {
        NodeEncoder encoder = new NodeEncoder();
        ListpackName name = new ListpackName("px".getBytes(UTF_8));

        encoder.begin(true, 7);
        encoder.setId(0x0102, 3);
        encoder.putLong(name, 5);
        int master = encoder.publish(buffer, 0);
        encoder.begin(false, 8);
        encoder.setId(0x0103, 0);
        encoder.putText(name, "a", 1);
        int follower = encoder.publish(buffer, master);

        assertThat(master).isEqualTo(40);
        assertThat(buffer.getInt(0)).isEqualTo(0x1800_0028);
        assertThat(hex(8, 40))
                .isEqualTo("0201000000000000" + "0300000000000000" + "0700000000000000" + "85" + "027078" + "21000000");
        assertThat(follower).isEqualTo(12).isEqualTo(RecordLayout.LEAST_BYTES);
        assertThat(buffer.getInt(40)).isEqualTo(12);
        assertThat(hex(48, 52)).isEqualTo("0100" + "0161");
        CRC32C crc = new CRC32C();
        crc.update(bytes(48, 52));
        assertThat(buffer.getInt(44)).isEqualTo((int) crc.getValue() ^ 12 ^ 8);
    }

    @ParameterizedTest
    @CsvSource({"0,80", "111,ef", "112,f070", "-1,f0ff", "128,f18000", "-9223372036854775808,f70000000000000080"})
    void anIntegerTakesTheBytesThatItNeeds(long value, String expected) {
        NodeEncoder encoder = new NodeEncoder();
        encoder.begin(true, 1);
        encoder.setId(1, 1);
        encoder.putLong(new ListpackName(new byte[0]), value);
        encoder.publish(buffer, 0);
        int names = buffer.getInt(RecordLayout.lengthOf(buffer.getInt(0)) - Integer.BYTES);
        assertThat(hex(RecordLayout.MASTER_ID_END, names)).isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource({"0,00", "127,7f", "128,f88000", "65535,f8ffff", "65536,f900000100"})
    void bytesAreLedByTheirLength(int length, String expected) {
        assertThat(hex(0, Elements.putHeader(buffer, 0, Elements.headerBytesFor(length), length)))
                .isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource({"0,00", "127,7f", "128,8001", "-1,ffffffffffffffffff01"})
    void aVarintIsUnsignedAndLowestGroupFirst(long value, String expected) {
        assertThat(hex(0, Varints.put(buffer, 0, value))).isEqualTo(expected);
        assertThat(Varints.sizeOf(value)).isEqualTo(expected.length() / 2);
        assertThat(Varints.get(buffer, 0)).isEqualTo(value);
    }

    @Test
    void fixedSizesStayAsTheyAre() {
        assertThat(RadixTree.HEADER_BYTES).isEqualTo(12);
        assertThat(RadixLayout.LEAF_BYTES).isEqualTo(24);
        assertThat(IntStream.of(4, 16, 64, 256).map(RadixLayout::branchBytes)).containsExactly(56, 112, 352, 1312);
        assertThat(RoleLock.RECORD_BYTES).isEqualTo(64);
        assertThat(TwinRecord.bytesFor(8)).isEqualTo(152);
        assertThat(RecordLayout.END_MARK).isEqualTo(0x8EA1_5EA1);
    }

    private String hex(int from, int to) {
        return HexFormat.of().formatHex(bytes(from, to));
    }

    private byte[] bytes(int from, int to) {
        byte[] bytes = new byte[to - from];
        buffer.getBytes(from, bytes);
        return bytes;
    }
}
