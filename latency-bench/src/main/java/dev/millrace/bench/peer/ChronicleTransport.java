package dev.millrace.bench.peer;

import dev.millrace.bench.job.Job;
import dev.millrace.bench.job.Peer;
import dev.millrace.bench.message.Message;
import dev.millrace.bench.message.Sink;
import java.util.function.BooleanSupplier;
import net.openhft.chronicle.bytes.Bytes;
import net.openhft.chronicle.bytes.PointerBytesStore;
import net.openhft.chronicle.core.io.BackgroundResourceReleaser;
import net.openhft.chronicle.queue.ChronicleQueue;
import net.openhft.chronicle.queue.ExcerptAppender;
import net.openhft.chronicle.queue.ExcerptTailer;
import net.openhft.chronicle.queue.util.MicroTouched;
import net.openhft.chronicle.wire.DocumentContext;
import org.agrona.concurrent.UnsafeBuffer;

/** Chronicle Queue at its lowest level, with raw bytes in and a document read where it lies, or through {@link ChronicleMethods}. */
final class ChronicleTransport implements Transport {
    private static final int POLL_LIMIT = 256;

    private final ChronicleQueue queue;
    private final Message message;
    private final Peer peer;
    private final UnsafeBuffer received = new UnsafeBuffer();

    ChronicleTransport(Job job) {
        queue = ChronicleQueue.singleBuilder(job.path().resolve("queue")).build();
        message = Message.of(job.load().payload());
        peer = job.peer();
    }

    @Override
    public Sender sender() {
        ExcerptAppender appender = queue.createAppender();
        if (peer != Peer.CHRONICLE) {
            return ChronicleMethods.sender(appender, peer == Peer.CHRONICLE_METHODS);
        }
        PointerBytesStore encoded = new PointerBytesStore();
        long address = message.stage(0, 0).addressOffset();
        encoded.set(address, message.mostBytes());
        return new Sender() {
            @Override
            public boolean trySend(long stampNs, long number) {
                message.stage(stampNs, number);
                if (message.length(number) != encoded.capacity()) {
                    encoded.set(address, message.length(number));
                }
                appender.writeBytes(encoded);
                return true;
            }

            // The open-source edition has no pretoucher thread. This takes the next page's fault off the timed call.
            @Override
            public void rest() {
                ((MicroTouched) appender).microTouch();
            }
        };
    }

    @Override
    public Receiver receiver(Sink sink) {
        ExcerptTailer tailer = queue.createTailer();
        BooleanSupplier next =
                peer == Peer.CHRONICLE ? () -> readOne(tailer, sink) : ChronicleMethods.reader(tailer, sink)::readOne;
        return () -> {
            int count = 0;
            while (count < POLL_LIMIT && next.getAsBoolean()) {
                count++;
            }
            return count;
        };
    }

    private boolean readOne(ExcerptTailer tailer, Sink sink) {
        try (DocumentContext document = tailer.readingDocument()) {
            if (!document.isPresent()) {
                return false;
            }
            Bytes<?> bytes = document.wire().bytes();
            // By its address, so that no field pays for a check of its bounds.
            received.wrap(bytes.addressForRead(bytes.readPosition()), (int) bytes.readRemaining());
            message.decode(received, 0, sink);
            return true;
        }
    }

    @Override
    public void close() {
        queue.close();
        // Or it would unmap during the next peer's round.
        BackgroundResourceReleaser.releasePendingResources();
    }
}
