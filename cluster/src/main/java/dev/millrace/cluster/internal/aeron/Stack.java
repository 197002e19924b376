package dev.millrace.cluster.internal.aeron;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.cluster.internal.peers.Lookups;
import dev.millrace.cluster.internal.peers.Members;
import dev.millrace.cluster.internal.peers.Members.Port;
import dev.millrace.cluster.internal.state.Machine;
import dev.millrace.internal.offheap.MappedRegion;
import io.aeron.Aeron;
import io.aeron.archive.Archive;
import io.aeron.archive.ArchiveThreadingMode;
import io.aeron.archive.ArchiveTool;
import io.aeron.archive.checksum.Checksums;
import io.aeron.archive.client.AeronArchive;
import io.aeron.archive.client.ArchiveException;
import io.aeron.cluster.ClusterControl;
import io.aeron.cluster.ConsensusModule;
import io.aeron.cluster.client.AeronCluster;
import io.aeron.cluster.client.EgressListener;
import io.aeron.cluster.service.ClusteredService;
import io.aeron.cluster.service.ClusteredServiceContainer;
import io.aeron.driver.MediaDriver;
import io.aeron.driver.ThreadingMode;
import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.nio.MappedByteBuffer;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.EnumSet;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.agrona.CloseHelper;
import org.agrona.ErrorHandler;
import org.agrona.IoUtil;
import org.agrona.concurrent.EpochClock;
import org.agrona.concurrent.SleepingMillisIdleStrategy;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/** One member's media driver and archive, and the settings of all that runs on them. Nobody else may be using its directory. */
public final class Stack implements AutoCloseable {
    /** An eighth of the ingress's term, less room for headers. */
    public static final int MOST_MESSAGE_BYTES = 120 << 10;

    private static final int SEGMENT_BYTES = 8 << 20;
    // A follower that falls half a term behind cannot be sent what it missed, and must catch up from the archive.
    private static final int SHORTEST_LOG_TERM_BYTES = 4 << 20;
    private static final int LONGEST_LOG_TERM_BYTES = 32 << 20;
    // The log's buffer has three terms, and an election leaves the old one for some seconds.
    private static final long LEAST_SHARED_MEMORY_BYTES = 16L * LONGEST_LOG_TERM_BYTES;
    private static final long STARTED_AT_NS = System.nanoTime();
    private static final long STARTED_AT_MILLIS = System.currentTimeMillis();
    // By the wall clock, a step would make the driver and its clients take each other for dead.
    private static final EpochClock STEADY_CLOCK =
            () -> STARTED_AT_MILLIS + TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - STARTED_AT_NS);
    private static final int FILE_SYNC_LEVEL = 1;
    private static final String SMALL_UDP = "aeron:udp?term-length=64k";
    private static final String SMALL_IPC = "aeron:ipc?term-length=64k";
    private static final String INGRESS = "aeron:udp?term-length=1m";

    private final Path directory;
    private final Members members;
    private final int self;
    private final int clusterStream;
    private final Pace pace;
    private final ErrorHandler errors;
    private final Deque<AutoCloseable> parts = new ArrayDeque<>();
    private final String driverDirectory;
    private @Nullable AeronArchive archive;
    private @Nullable ConsensusModule consensus;
    private volatile @Nullable Elections elections;

    /** Close it even if a later step throws. Clusters with different seeds do not hear each other. */
    public Stack(Path directory, Members members, int self, long seed, Pace pace, ErrorHandler errors) {
        this.directory = directory;
        this.members = members;
        this.self = self;
        this.clusterStream = 1000 + 4 * (int) (seed >>> 40);
        this.pace = pace;
        this.errors = errors;
        this.driverDirectory = new File(sharedMemoryOf(directory), "driver").toString();
    }

    /** The driver's buffers. A node that is killed leaves them until its next start. */
    public static File sharedMemoryOf(Path directory) {
        Path memory = Path.of("/dev/shm");
        return (Files.isWritable(memory) && memory.toFile().getTotalSpace() >= LEAST_SHARED_MEMORY_BYTES
                        ? memory
                        : directory)
                .resolve("millrace-node-"
                        + UUID.nameUUIDFromBytes(
                                directory.toAbsolutePath().toString().getBytes(UTF_8)))
                .toFile();
    }

    public File consensusDirectory() {
        return directory.resolve("consensus").toFile();
    }

    private File archiveDirectory() {
        return directory.resolve("archive").toFile();
    }

    public void startArchive() {
        // After a kill, Aeron would wait ten seconds for these to go stale.
        Stream.of(consensusDirectory(), archiveDirectory())
                .flatMap(each -> Stream.ofNullable(each.listFiles((parent, name) -> name.contains("-mark"))))
                .flatMap(Stream::of)
                .forEach(mark -> IoUtil.delete(mark, false));
        makePrivateDirectory(sharedMemoryOf(directory).toPath());
        MediaDriver.Context driver = new MediaDriver.Context();
        parts.push(MediaDriver.launch(driver.aeronDirectoryName(driverDirectory)
                .epochClock(STEADY_CLOCK)
                .sendChannelEndpointSupplier(Outlet::new)
                .nameResolver((name, parameter, again) -> Lookups.addressOf(name))
                // This is how soon a follower that has lost its place in the log finds out.
                .imageLivenessTimeoutNs(TimeUnit.SECONDS.toNanos(1))
                .timerIntervalNs(TimeUnit.MILLISECONDS.toNanos(100))
                .threadingMode(ThreadingMode.SHARED)
                .sharedThreadFactory(Stack::daemon)
                .sharedIdleStrategy(pace.driver.newIdleStrategy(new DriverBed(driver)))
                .asyncExecutorIdleStrategy(pace.lookups.newIdleStrategy())
                .termBufferSparseFile(true)
                .publicationTermBufferLength(1 << 20)
                .ipcTermBufferLength(1 << 20)
                .counterValuesBufferLength(1 << 20)
                .performStorageChecks(false)
                .errorHandler(errors)));
        Archive.Context settings = archiveSettings();
        try {
            parts.push(Archive.launch(settings));
        } catch (ArchiveException e) {
            // What was torn had not been flushed, so nobody was told that this member had it.
            ArchiveTool.verify(
                    new PrintStream(OutputStream.nullOutputStream(), false, UTF_8),
                    archiveDirectory(),
                    EnumSet.of(ArchiveTool.VerifyOption.APPLY_CHECKSUM),
                    "CRC-32C",
                    torn -> true);
            throw e;
        }
        claimSpace(archiveDirectory());
    }

    /** Anyone can make names in /dev/shm, so it follows no link there, and uses only a directory that it has made itself. */
    private void makePrivateDirectory(Path path) {
        try {
            deleteTree(path);
            Files.createDirectories(directory);
            Files.createDirectory(
                    path, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
        } catch (IOException e) {
            throw new UncheckedIOException(
                    "Cannot make %s for this node alone. Remove what is there.".formatted(path), e);
        }
        parts.push(() -> deleteTree(path));
    }

    private static void deleteTree(Path path) throws IOException {
        if (Files.exists(path, LinkOption.NOFOLLOW_LINKS)) {
            try (Stream<Path> tree = Files.walk(path)) {
                for (Path each : tree.sorted(Comparator.reverseOrder()).toList()) {
                    Files.delete(each);
                }
            }
        }
    }

    private Archive.Context archiveSettings() {
        return new Archive.Context()
                .aeronDirectoryName(driverDirectory)
                .epochClock(STEADY_CLOCK)
                .archiveDir(archiveDirectory())
                .controlChannel(udp(Port.ARCHIVE))
                .localControlChannel(SMALL_IPC)
                .replicationChannel("aeron:udp?endpoint=" + members.endpoint(self, Port.REPLICATION))
                .archiveClientContext(new AeronArchive.Context().controlResponseChannel(udp(Port.ARCHIVE_REPLIES)))
                .recordingEventsEnabled(false)
                .threadingMode(ArchiveThreadingMode.SHARED)
                .threadFactory(Stack::daemon)
                .idleStrategySupplier(pace.archive::newIdleStrategy)
                .fileSyncLevel(FILE_SYNC_LEVEL)
                .catalogFileSyncLevel(FILE_SYNC_LEVEL)
                .recordChecksum(Checksums.crc32c())
                .replayChecksum(Checksums.crc32c())
                .segmentFileLength(SEGMENT_BYTES)
                .lowStorageSpaceThreshold(SEGMENT_BYTES)
                .errorHandler(errors);
    }

    private String udp(Port port) {
        return SMALL_UDP + "|endpoint=" + members.endpoint(self, port);
    }

    private AeronArchive.Context localArchive() {
        return new AeronArchive.Context().controlRequestChannel(SMALL_IPC).controlResponseChannel(SMALL_IPC);
    }

    /** A client of the driver that has no thread of its own, for one thread. */
    public Aeron newClient() {
        Aeron client = Aeron.connect(new Aeron.Context()
                .aeronDirectoryName(driverDirectory)
                .epochClock(STEADY_CLOCK)
                .useConductorAgentInvoker(true)
                .errorHandler(errors));
        parts.push(client);
        return client;
    }

    /** For the thread that started this, which must call {@link #keepAlive} every second or so. */
    public AeronArchive archive() {
        if (archive == null) {
            archive = AeronArchive.connect(
                    localArchive().aeron(newClient()).idleStrategy(new SleepingMillisIdleStrategy(1)));
            parts.push(archive);
        }
        return archive;
    }

    public void keepAlive() {
        archive().context().aeron().conductorAgentInvoker().invoke();
        // The archive drops a session that leaves its pings unread.
        archive().checkForErrorResponse();
    }

    /** {@code ended} runs, on one of Aeron's threads, if either stops by itself. */
    public void startConsensus(
            ClusteredService service, EpochClock clock, BooleanSupplier draining, long snapshotBytes, Runnable ended) {
        // A log keeps the length that it began with, and is purged by whole terms.
        long termBytes =
                Math.max(SHORTEST_LOG_TERM_BYTES, Math.min(LONGEST_LOG_TERM_BYTES, Long.highestOneBit(snapshotBytes)));
        ConsensusModule.Context settings = new ConsensusModule.Context();
        elections = new Elections(settings, clock, draining, pace);
        consensus = ConsensusModule.launch(settings.aeronDirectoryName(driverDirectory)
                .epochClock(STEADY_CLOCK)
                .clusterDir(consensusDirectory())
                .clusterMemberId(self)
                .clusterMembers(perMember(
                        "|",
                        member -> member + ","
                                + Stream.of(Port.INGRESS, Port.CONSENSUS, Port.LOG, Port.CATCH_UP, Port.ARCHIVE)
                                        .map(port -> members.endpoint(member, port))
                                        .collect(Collectors.joining(","))))
                .ingressChannel(INGRESS)
                .ingressStreamId(clusterStream)
                .consensusChannel(SMALL_UDP)
                .consensusStreamId(consensusStream())
                .logChannel("aeron:udp?term-length=" + termBytes)
                .replicationChannel("aeron:udp?endpoint=" + members.endpoint(self, Port.REPLICATION))
                .archiveContext(localArchive())
                .fileSyncLevel(FILE_SYNC_LEVEL)
                .sessionTimeoutNs(TimeUnit.SECONDS.toNanos(5))
                .maxConcurrentSessions(64)
                .threadFactory(Stack::daemon)
                .idleStrategySupplier(pace.consensus::newIdleStrategy)
                .terminationHook(ended)
                .errorHandler(errors));
        parts.push(consensus);
        parts.push(ClusteredServiceContainer.launch(new ClusteredServiceContainer.Context()
                .aeronDirectoryName(driverDirectory)
                .clusterDir(consensusDirectory())
                .archiveContext(localArchive())
                .epochClock(STEADY_CLOCK)
                .clusteredService(service)
                .threadFactory(Stack::daemon)
                .idleStrategySupplier(pace.service::newIdleStrategy)
                .terminationHook(ended)
                .errorHandler(errors)));
        claimSpace(consensusDirectory());
    }

    /** Aeron maps these with holes, and logs its errors in them. On a full disk that would fault, and end the thread that has the error. */
    private static void claimSpace(File directory) {
        for (File file : Objects.requireNonNull(
                directory.listFiles((parent, name) -> name.contains("-mark") || name.endsWith(".catalog")))) {
            MappedByteBuffer mapped = IoUtil.mapExistingFile(file, file.getName());
            UnsafeBuffer pages = new UnsafeBuffer(mapped);
            for (int offset = 0; offset + Integer.BYTES <= pages.capacity(); offset += MappedRegion.PAGE_BYTES) {
                pages.getAndAddInt(offset, 0);
            }
            IoUtil.unmap(mapped);
        }
    }

    /** On the leader. */
    public void askForSnapshot() {
        ClusterControl.ToggleState.SNAPSHOT.toggle(
                Objects.requireNonNull(consensus).context().controlToggleCounter());
    }

    /** On the leader, from any thread. It can miss its moment, so ask again. */
    public void resign() {
        Optional.ofNullable(elections).ifPresent(Elections::resign);
    }

    /** For one connection to the cluster. */
    public AeronCluster.Context sessionSettings(Aeron client, EgressListener listener) {
        return new AeronCluster.Context()
                .aeron(client)
                .ingressChannel(INGRESS)
                .ingressStreamId(clusterStream)
                .ingressEndpoints(perMember(",", member -> member + "=" + members.endpoint(member, Port.INGRESS)))
                .egressChannel(udp(Port.EGRESS))
                .egressListener(listener)
                // An attempt to connect that begins during an election can wait for all of this.
                .messageTimeoutNs(TimeUnit.SECONDS.toNanos(1))
                .idleStrategy(pace.forwarder.newIdleStrategy())
                .errorHandler(errors);
    }

    private String perMember(String separator, IntFunction<String> text) {
        return IntStream.range(0, members.count()).mapToObj(text).collect(Collectors.joining(separator));
    }

    public static Thread daemon(Runnable work) {
        Thread thread = new Thread(work);
        thread.setDaemon(true);
        return thread;
    }

    @Override
    public void close() {
        CloseHelper.closeAll(errors, parts);
        parts.clear();
    }

    /** Members whose logs' versions differ do not hear each other, since 0.2.0 would pass over what it does not know. */
    private int consensusStream() {
        return clusterStream + Machine.VERSION;
    }
}
