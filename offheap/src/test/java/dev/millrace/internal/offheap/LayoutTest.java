package dev.millrace.internal.offheap;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.internal.offheap.record.FieldName;
import dev.millrace.internal.offheap.record.FieldType;
import dev.millrace.internal.offheap.record.NodeEncoder;
import dev.millrace.internal.offheap.record.NodeWriter;
import dev.millrace.internal.offheap.record.RecordLayout;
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
    private final UnsafeBuffer buffer = new UnsafeBuffer(ByteBuffer.allocateDirect(1024));
    private final NodeEncoder encoder = new NodeEncoder();
    private final NodeWriter nodes = new NodeWriter();

    @Test
    void aNodeIsAMasterAndThenShortHeadsAndItsShapeIsInTheTable() {
        nodes.start(buffer, 512, 512);
        nodes.follow(6, 0, 0);
        append(5, "a", 0x0102, 3);
        append(-2, "bc", 0x0103, 9);

        assertThat(hex(256, 268)).isEqualTo("07000000" + "01027078" + "070174" + "00");
        assertThat(buffer.getInt(268)).isEqualTo(checksum(260, 267) | 1);
        assertThat(hex(512, 548))
                .isEqualTo("23000018" + "00000000" + "0201000000000000" + "0300000000000000" + "070000000000" + "4000"
                        + "05" + "61" + "02" + "00");
        assertThat(hex(548, 560)).isEqualTo("0c000200" + "09001000" + "fe" + "6263" + "03");
        assertThat(buffer.getLong(104)).isEqualTo(560L << 32 | Integer.toUnsignedLong(checksum(512, 560)));

        nodes.closeNode();
        append(0, "", 0x0103, 10);
        assertThat(buffer.getInt(564)).isEqualTo(checksum(512, 560));
    }

    private void append(long price, String text, long millis, long sequence) {
        encoder.begin(0);
        encoder.putFixed(FieldName.of("px".getBytes(UTF_8)), FieldType.INTEGER, price);
        long target = encoder.reserve(FieldName.of("t".getBytes(UTF_8)), FieldType.BYTES, text.length());
        encoder.fill(target, text.getBytes(UTF_8));
        nodes.append(encoder, millis, sequence);
    }

    private int checksum(int from, int to) {
        CRC32C crc = new CRC32C();
        crc.update(bytes(from, to));
        return (int) crc.getValue();
    }

    @ParameterizedTest
    @CsvSource({
        "127,7f0100",
        "-128,800100",
        "128,80004100",
        "32768,008000008100",
        "-9223372036854775808,0000000000000080c100"
    })
    void withNoRoomInTheTableARecordEndsInItsOwnShape(long value, String expected) {
        nodes.start(buffer, 256, 256);
        encoder.begin(0);
        encoder.putFixed(FieldName.of(new byte[0]), FieldType.INTEGER, value);
        nodes.append(encoder, 1, 1);

        assertThat(hex(288, 256 + RecordLayout.lengthOf(buffer.getInt(256)))).isEqualTo(expected + "02000000");
    }

    @ParameterizedTest
    @CsvSource({"253,1", "254,2", "65531,2", "65532,4"})
    void anEndIsAsWideAsItsRecordNeeds(int valueBytes, int width) {
        assertThat(RecordLayout.endWidthFor(valueBytes, 2)).isEqualTo(width);
        assertThat(RecordLayout.endWidthIn(valueBytes + 2 * width)).isEqualTo(width);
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
