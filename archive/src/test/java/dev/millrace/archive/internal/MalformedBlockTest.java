package dev.millrace.archive.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.github.luben.zstd.Zstd;
import dev.millrace.DamagedStoreException;
import dev.millrace.Fields;
import dev.millrace.Name;
import dev.millrace.StreamId;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.zip.CRC32C;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Blocks that pass their checksums and still make no sense, as a writer with bad memory would leave them. */
class MalformedBlockTest {
    private static final Part PART = new Part(1, 2, new StreamId(5, 1));
    private static final String ID_AND_ORDINAL = "0500000000000000" + "0000000000000000" + "010000000000";

    // Both hold n=7 and n=8. The second has a table with one shape, whose number is 0x40.
    private static final String FIRST_FORMAT =
            "27000018" + "00000000" + ID_AND_ORDINAL + "0000" + "87016e2100000000" + "0b000000000000000001" + "8800";
    private static final String SECOND_FORMAT = "0c000000" + "0300000001016e00" + checksumOf("01016e") + "21000018"
            + "00000000" + ID_AND_ORDINAL + "4000" + "07000000" + "0900020001000000" + "08000000";

    @TempDir
    Path directory;

    private static String checksumOf(String hex) {
        int checksum = PartFile.checksumOf(ByteBuffer.wrap(HexFormat.of().parseHex(hex)), new CRC32C());
        return HexFormat.of().toHexDigits(Integer.reverseBytes(checksum | 1));
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void anyFlippedBitGivesEntriesOrDamage(int format) throws IOException {
        byte[] block = HexFormat.of().parseHex(format == 1 ? FIRST_FORMAT : SECOND_FORMAT);
        int damaged = 0;
        try (BlockCursor cursor = new BlockCursor()) {
            for (int bit = 0; bit < Byte.SIZE * block.length; bit++) {
                byte[] flipped = block.clone();
                flipped[bit / Byte.SIZE] ^= (byte) (1 << bit % Byte.SIZE);
                try {
                    assertThat(read(cursor, format, Zstd.compress(flipped), block.length))
                            .isNotEmpty();
                } catch (DamagedStoreException e) {
                    assertThat(e).hasMessageContainingAll("malformed", "number 1 to 2");
                    assertThat(cursor.load()).isFalse();
                    damaged++;
                }
            }

            assertThat(damaged).isGreaterThan(64);
            assertThat(read(cursor, format, Zstd.compress(block), block.length))
                    .containsExactly(Fields.of("n", "7"), Fields.of("n", "8"));
        }
    }

    @Test
    void whatIsNoFrameIsDamage() {
        try (BlockCursor cursor = new BlockCursor()) {
            assertThatThrownBy(() -> read(cursor, 2, new byte[20], 60)).isInstanceOf(DamagedStoreException.class);
        }
    }

    private List<Fields> read(BlockCursor cursor, int format, byte[] frame, int rawBytes) throws IOException {
        write(format, frame, rawBytes);
        List<Fields> entries = new ArrayList<>();
        try (PartFile file = new PartFile(directory, PART)) {
            for (cursor.enter(file, 0); cursor.load(); cursor.advance()) {
                entries.add(cursor.view().toEntry().fields());
            }
        }
        return entries;
    }

    private void write(int format, byte[] frame, int rawBytes) throws IOException {
        CRC32C crc = new CRC32C();
        int checksum = PartFile.checksumOf(ByteBuffer.wrap(frame), crc);
        byte[] head = tableOf(List.of());
        byte[] whole = tableOf(List.of(new Contents.Block(0, frame.length, rawBytes, checksum, 2, 2, PART.lastId())));
        ByteBuffer file =
                ByteBuffer.allocate(1024).order(ByteOrder.LITTLE_ENDIAN).put(frame);
        // The first format has no count of producers before its blocks.
        file.put(head, 0, head.length - (format == 1 ? 1 : 0)).put(whole, head.length, whole.length - head.length);
        ByteBuffer table = file.slice(frame.length, file.position() - frame.length);
        file.putInt(table.limit())
                .putInt(PartFile.checksumOf(table, crc))
                .put(("mrarchv" + format).getBytes(StandardCharsets.US_ASCII));
        Files.createDirectories(directory.resolve(PART.day()));
        Files.write(PART.in(directory), Arrays.copyOf(file.array(), file.position()));
    }

    private static byte[] tableOf(List<Contents.Block> blocks) {
        return new Contents(Name.of("orders"), 1, PART, null, 0, new StreamId(5, 0), List.of(), blocks).encode();
    }
}
