package dev.millrace.internal.offheap.record;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.Random;
import org.agrona.BufferUtil;
import org.agrona.concurrent.UnsafeBuffer;
import org.junit.jupiter.api.Test;

class ShortCopyTest {
    private static final int BYTES = 200;

    @Test
    void everyLengthIsCopiedAndNothingBesideIt() {
        byte[] source = new byte[BYTES];
        new Random(1).nextBytes(source);
        UnsafeBuffer memory = new UnsafeBuffer(ByteBuffer.allocateDirect(BYTES));
        for (int length = 0; length <= 160; length++) {
            byte[] expected = new byte[BYTES];
            System.arraycopy(source, 3, expected, 13, length);
            byte[] found = new byte[BYTES];

            memory.setMemory(0, BYTES, (byte) 0);
            ShortCopy.copy(source, BufferUtil.ARRAY_BASE_OFFSET + 3, null, memory.addressOffset() + 13, length);
            memory.getBytes(0, found);
            assertThat(found).as("%d bytes to memory", length).isEqualTo(expected);
        }
    }
}
