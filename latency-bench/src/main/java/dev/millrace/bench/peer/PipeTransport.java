package dev.millrace.bench.peer;

import dev.millrace.bench.job.Job;
import dev.millrace.bench.message.Message;
import dev.millrace.bench.message.Sink;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import org.agrona.CloseHelper;
import org.agrona.concurrent.UnsafeBuffer;

/** The least that waking another process can cost: a named pipe, with the receiver blocked in its read. */
final class PipeTransport implements Transport {
    private final Message message;
    private final FileChannel pipe;
    private final ByteBuffer bytes;
    private final UnsafeBuffer view;

    PipeTransport(Job job) throws IOException {
        Path path = job.memoryPath().resolve("pipe");
        if (job.startsServices()
                && new ProcessBuilder("mkfifo", path.toString())
                                .start()
                                .onExit()
                                .join()
                                .exitValue()
                        != 0) {
            throw new IOException("mkfifo could not create " + path);
        }
        // For both, so that opening does not wait for the other end.
        pipe = FileChannel.open(path, StandardOpenOption.READ, StandardOpenOption.WRITE);
        message = Message.of(job.load().payload());
        bytes = ByteBuffer.allocateDirect(message.mostBytes());
        view = new UnsafeBuffer(bytes);
    }

    @Override
    public Sender sender() {
        return (stampNs, number) -> {
            message.encode(view, 0, stampNs, number);
            transfer(true);
            return true;
        };
    }

    @Override
    public Receiver receiver(Sink sink) {
        return () -> {
            transfer(false);
            message.decode(view, 0, sink);
            return 1;
        };
    }

    private void transfer(boolean writes) {
        try {
            for (bytes.clear(); bytes.hasRemaining(); ) {
                int unused = writes ? pipe.write(bytes) : pipe.read(bytes);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void close() {
        CloseHelper.close(pipe);
    }
}
