package dev.millrace.cluster.internal.peers;

import static org.assertj.core.api.Assertions.assertThat;

import io.aeron.archive.checksum.Checksums;
import io.aeron.protocol.DataHeaderFlyweight;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import org.agrona.concurrent.UnsafeBuffer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LogCopyTest {
    private final UnsafeBuffer segment = new UnsafeBuffer(ByteBuffer.allocateDirect(1024));

    @TempDir
    Path root;

    private void record(int offset, int type) {
        DataHeaderFlyweight header = new DataHeaderFlyweight();
        header.wrap(segment, offset, 96);
        header.headerType(type).frameLength(80);
        if (type == DataHeaderFlyweight.HDR_TYPE_DATA) {
            segment.setMemory(offset + 32, 48, (byte) 7);
            header.sessionId(Checksums.crc32c().compute(segment.addressOffset(), offset + 32, 64));
        }
    }

    private int wholeBytes() throws IOException {
        byte[] bytes = new byte[segment.capacity()];
        segment.getBytes(0, bytes);
        return LogCopy.lengthOfWholeFrames(Files.write(root.resolve("0-0.rec"), bytes));
    }

    @Test
    void aSegmentIsCopiedUpToTheFrameThatIsBeingWritten() throws IOException {
        assertThat(wholeBytes()).isZero();
        record(0, DataHeaderFlyweight.HDR_TYPE_DATA);
        record(96, DataHeaderFlyweight.HDR_TYPE_PAD);
        record(192, DataHeaderFlyweight.HDR_TYPE_DATA);
        record(288, DataHeaderFlyweight.HDR_TYPE_DATA);
        assertThat(wholeBytes()).isEqualTo(384);

        segment.setMemory(192 + 64, 16, (byte) 0);
        assertThat(wholeBytes()).isEqualTo(192);
    }
}
