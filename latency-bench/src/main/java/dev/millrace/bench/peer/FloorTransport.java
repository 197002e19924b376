package dev.millrace.bench.peer;

import dev.millrace.bench.job.Job;
import dev.millrace.bench.message.Message;
import dev.millrace.bench.message.Sink;
import java.io.IOException;
import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.StandardOpenOption;
import org.agrona.BitUtil;
import org.agrona.IoUtil;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * The least that any shared-memory transport can do: write the message into a ring of touched pages and publish one
 * word. Its tail shows what the machine's scheduler adds to everyone.
 *
 * <pre>
 * 0 messages consumed | 128 slots, each on a cache line: count word (8), message
 * </pre>
 */
final class FloorTransport implements Transport {
    private static final int CONSUMED_OFFSET = 0;
    private static final int SLOTS_OFFSET = 128;
    private static final int RING_BYTES = 16 << 20;
    private static final int PAGE_BYTES = 4096;

    private final MappedByteBuffer mapping;
    private final UnsafeBuffer ring;
    private final Message message;
    private final boolean hasReceiver;
    private final int slotBytes;
    private final int slots;
    private long count;
    private long sendLimit;

    FloorTransport(Job job) throws IOException {
        try (FileChannel file = FileChannel.open(
                job.memoryPath().resolve("ring"),
                StandardOpenOption.CREATE,
                StandardOpenOption.READ,
                StandardOpenOption.WRITE)) {
            mapping = file.map(FileChannel.MapMode.READ_WRITE, 0, SLOTS_OFFSET + RING_BYTES);
        }
        ring = new UnsafeBuffer(mapping);
        for (int page = 0; page < ring.capacity(); page += PAGE_BYTES) {
            ring.getAndAddLong(page, 0);
        }
        message = Message.of(job.load().payload());
        hasReceiver = job.load().receivers() > 0;
        slotBytes = BitUtil.align(Long.BYTES + message.mostBytes(), BitUtil.CACHE_LINE_LENGTH);
        slots = Integer.highestOneBit(RING_BYTES / slotBytes);
    }

    @Override
    public Sender sender() {
        return (stampNs, number) -> {
            if (hasReceiver && count == sendLimit) {
                sendLimit = ring.getLongVolatile(CONSUMED_OFFSET) + slots;
                if (count == sendLimit) {
                    return false;
                }
            }
            int slot = nextSlot();
            message.encode(ring, slot + Long.BYTES, stampNs, number);
            // Release: pairs with the receiver's load of this word.
            ring.putLongRelease(slot, ++count);
            return true;
        };
    }

    @Override
    public Receiver receiver(Sink sink) {
        return () -> {
            int slot = nextSlot();
            if (ring.getLongVolatile(slot) != count + 1) {
                return 0;
            }
            message.decode(ring, slot + Long.BYTES, sink);
            ring.putLongRelease(CONSUMED_OFFSET, ++count);
            return 1;
        };
    }

    private int nextSlot() {
        return SLOTS_OFFSET + (int) (count & (slots - 1)) * slotBytes;
    }

    @Override
    public void close() {
        IoUtil.unmap(mapping);
    }
}
