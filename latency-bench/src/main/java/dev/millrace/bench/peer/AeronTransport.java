package dev.millrace.bench.peer;

import dev.millrace.bench.job.Job;
import dev.millrace.bench.job.Peer;
import dev.millrace.bench.message.Message;
import dev.millrace.bench.message.SbeOrder;
import dev.millrace.bench.message.Sink;
import io.aeron.Aeron;
import io.aeron.ExclusivePublication;
import io.aeron.FragmentAssembler;
import io.aeron.Image;
import io.aeron.Publication;
import io.aeron.Subscription;
import io.aeron.archive.Archive;
import io.aeron.archive.ArchiveThreadingMode;
import io.aeron.archive.client.AeronArchive;
import io.aeron.archive.codecs.SourceLocation;
import io.aeron.archive.status.RecordingPos;
import io.aeron.driver.MediaDriver;
import io.aeron.driver.ThreadingMode;
import io.aeron.logbuffer.BufferClaim;
import io.aeron.logbuffer.FragmentHandler;
import io.aeron.protocol.DataHeaderFlyweight;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.locks.LockSupport;
import org.agrona.CloseHelper;
import org.agrona.concurrent.status.CountersReader;

/**
 * Aeron IPC, with or without an Archive recording it: an exclusive publication, and term buffers that are allocated
 * and touched beforehand. IPC data never passes through the driver, so one thread serves it.
 */
final class AeronTransport implements Transport {
    private static final String CHANNEL = "aeron:ipc?term-length=16m";
    private static final int STREAM_ID = 1001;
    private static final int POLL_LIMIT = 256;
    private static final long CONNECT_POLL_NS = 100_000;

    private final Deque<AutoCloseable> resources = new ArrayDeque<>();
    private final Message message;
    private final Aeron aeron;
    private final boolean recorded;
    private final boolean claims;

    AeronTransport(Job job) {
        message = job.peer() == Peer.AERON_SBE
                ? new SbeOrder()
                : Message.of(job.load().payload());
        claims = job.peer() == Peer.AERON_CLAIM || job.peer() == Peer.AERON_SBE;
        recorded = job.peer() == Peer.AERON_ARCHIVE;
        String driverDirectory = job.memoryPath().resolve("aeron").toString();
        if (job.startsServices()) {
            resources.push(MediaDriver.launch(new MediaDriver.Context()
                    .aeronDirectoryName(driverDirectory)
                    .threadingMode(ThreadingMode.SHARED)
                    .termBufferSparseFile(false)));
        }
        aeron = Aeron.connect(
                new Aeron.Context().aeronDirectoryName(driverDirectory).preTouchMappedMemory(true));
        resources.push(aeron);
        if (recorded && job.startsServices()) {
            startRecording(job, driverDirectory);
        }
    }

    private void startRecording(Job job, String driverDirectory) {
        resources.push(Archive.launch(new Archive.Context()
                .aeronDirectoryName(driverDirectory)
                .archiveDir(job.path().resolve("archive").toFile())
                .threadingMode(ArchiveThreadingMode.SHARED)
                .controlChannelEnabled(false)
                .archiveClientContext(new AeronArchive.Context().controlResponseChannel("aeron:ipc"))
                .replicationChannel("aeron:udp?endpoint=localhost:0")));
        AeronArchive archive = AeronArchive.connect(new AeronArchive.Context()
                .aeron(aeron)
                .controlRequestChannel(AeronArchive.Configuration.localControlChannel())
                .controlResponseChannel(AeronArchive.Configuration.localControlChannel()));
        resources.push(archive);
        archive.startRecording(CHANNEL, STREAM_ID, SourceLocation.LOCAL);
    }

    @Override
    public Sender sender() {
        ExclusivePublication publication = aeron.addExclusivePublication(CHANNEL, STREAM_ID);
        int recordingCounter = recorded ? awaitRecording(publication) : CountersReader.NULL_COUNTER_ID;
        // A message that needs several frames cannot be claimed.
        boolean inPlace = claims && message.mostBytes() <= publication.maxPayloadLength();
        BufferClaim claim = new BufferClaim();
        return new Sender() {
            @Override
            public boolean trySend(long stampNs, long number) {
                int length = message.length(number);
                long result = inPlace
                        ? publication.tryClaim(length, claim)
                        : publication.offer(message.stage(stampNs, number), 0, length);
                if (inPlace && result > 0) {
                    message.encode(claim.buffer(), claim.offset(), stampNs, number);
                    claim.commit();
                }
                if (result == Publication.CLOSED || result == Publication.MAX_POSITION_EXCEEDED) {
                    throw new IllegalStateException("Aeron refused a message: " + Publication.errorString(result));
                }
                return result > 0;
            }

            @Override
            public boolean isFlushed() {
                return !recorded || aeron.countersReader().getCounterValue(recordingCounter) >= publication.position();
            }
        };
    }

    private int awaitRecording(ExclusivePublication publication) {
        while (true) {
            int counter = RecordingPos.findCounterIdBySession(
                    aeron.countersReader(), publication.sessionId(), Aeron.NULL_VALUE);
            if (counter != CountersReader.NULL_COUNTER_ID) {
                return counter;
            }
            LockSupport.parkNanos(CONNECT_POLL_NS);
        }
    }

    @Override
    public Receiver receiver(Sink sink) {
        Subscription subscription = aeron.addSubscription(CHANNEL, STREAM_ID);
        while (!subscription.isConnected()) {
            LockSupport.parkNanos(CONNECT_POLL_NS);
        }
        Image image = subscription.imageAtIndex(0);
        FragmentHandler whole = (buffer, offset, length, header) -> message.decode(buffer, offset, sink);
        boolean fragmented = message.mostBytes() > image.mtuLength() - DataHeaderFlyweight.HEADER_LENGTH;
        FragmentHandler handler = fragmented ? new FragmentAssembler(whole) : whole;
        return () -> image.poll(handler, POLL_LIMIT);
    }

    @Override
    public void close() {
        CloseHelper.closeAll(resources);
    }
}
