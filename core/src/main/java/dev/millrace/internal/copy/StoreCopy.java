package dev.millrace.internal.copy;

import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.StreamStore;
import dev.millrace.internal.append.inbox.NewInboxes;
import dev.millrace.internal.catalogue.Scope;
import dev.millrace.internal.files.FileCopier;
import dev.millrace.internal.files.StoreHeader;
import dev.millrace.internal.group.GroupFiles;
import dev.millrace.internal.index.KeptEntries;
import dev.millrace.internal.locks.Role;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.file.LogControl;
import dev.millrace.internal.log.file.Segment;
import dev.millrace.internal.offheap.RoleLock;
import dev.millrace.internal.store.MappedStore;
import dev.millrace.internal.store.stream.OpenStream;
import dev.millrace.internal.store.stream.StoreParts;
import dev.millrace.internal.store.stream.StreamRef;
import dev.millrace.internal.store.stream.StreamTable;
import dev.millrace.internal.threads.Independent;
import dev.millrace.internal.values.ValueStore;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.channels.ReadableByteChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.agrona.CloseHelper;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * Reads the files of a store that is in use, so that the copy is one that a power loss could have left just after a sync.
 *
 * <p>The catalogue's lock and the streams' sync locks keep files from being removed or replaced. Others wait for those, so under
 * them it only opens segments, and reads the files that change into memory, as far as that allows.
 */
public final class StoreCopy {
    /** Takes each file, by its path from the store's directory. The header comes last, so a part is never a store. */
    public interface Sink {
        void accept(Path name, ReadableByteChannel content) throws IOException;
    }

    // A larger file takes little longer to write than to read.
    private static final int LARGEST_IN_MEMORY = 1 << 20;

    private record Opened(Path name, ReadableByteChannel content) {}

    private final StreamTable streams;
    private final StoreParts store;
    private final Path directory;
    private final Pattern children;
    private final boolean isSeed;
    private final Deque<AutoCloseable> held = new ArrayDeque<>();
    private final Deque<Opened> later = new ArrayDeque<>();

    private long spareHeapBytes = Runtime.getRuntime().maxMemory() / 8;

    private StoreCopy(StreamTable streams, String childPrefixes) {
        this.isSeed = childPrefixes.isEmpty();
        this.streams = streams;
        this.store = streams.parts();
        this.directory = store.context().directory();
        this.children = Pattern.compile("[%s][0-9]+".formatted(childPrefixes + "-"));
    }

    /** Of a stream's directories, it takes those whose first letter is in {@code childPrefixes}. With none it is a member's seed,
     * whose streams may be ahead of the rest. Its sink is a network, so that gets nothing until the locks are free. */
    public static void run(StreamStore opened, String childPrefixes, Sink sink) throws IOException {
        StoreCopy copy = new StoreCopy(((MappedStore) opened).streams(), childPrefixes);
        try {
            // First without the lock, so that little is left to flush under it.
            Independent.sideBySide(
                    opened.streamNames(), name -> copy.streams.find(name).ifPresent(StoreCopy::syncUnlessDeleted));
            copy.held.push(((MappedStore) opened).pauseTransactions());
            copy.capture(sink);
            CloseHelper.closeAll(copy.held);
            copy.held.clear();
            for (Opened file : copy.later) {
                sink.accept(file.name, file.content);
                file.content.close();
            }
        } finally {
            CloseHelper.closeAll(copy.held);
            copy.later.forEach(file -> CloseHelper.quietClose(file.content));
        }
    }

    private static void syncUnlessDeleted(StreamRef ref) {
        try (OpenStream stream = ref.pin()) {
            stream.upkeep().syncNow();
        } catch (MillraceException e) {
            if (e.reason() != MillraceException.Reason.DELETED) {
                throw e;
            }
        }
    }

    private void capture(Sink sink) throws IOException {
        held.push(store.catalogue().lock().await());
        store.catalogue().flushNames();
        byte[] header = readHeaderAndValues(sink);
        copyFiles(directory, name -> name.startsWith("catalogue-"), sink);
        Path inboxes = directory.resolve(NewInboxes.DIRECTORY_NAME);
        // They go wherever lanes do.
        copyFiles(
                inboxes,
                name -> children.matcher("p1").matches() && !NewInboxes.isAdopted(inboxes.resolve(name)),
                sink);
        Map<Name, OpenStream> byName = new LinkedHashMap<>();
        store.catalogue().list(Scope.STREAMS).forEach((name, serial) -> {
            OpenStream stream = streams.find(serial).orElseThrow().pin();
            held.push(stream);
            byName.put(name, stream);
        });
        // All of them first, so that no stage can finish a snapshot and let go of what the copy's snapshot needs.
        lockForSyncing(byName.values());
        Map<OpenStream, AutoCloseable> holds = new HashMap<>();
        try {
            for (CopyOrder.Part part : CopyOrder.of(byName)) {
                OpenStream stream = part.stream();
                if (part.isSegments()) {
                    captureSegments(stream.log(), sink);
                    CloseHelper.close(holds.remove(stream));
                } else {
                    holds.put(stream, stream.schedules().queue().holdNewStageTimers());
                    capture(stream, sink);
                }
            }
        } finally {
            CloseHelper.closeAll(holds.values());
        }
        for (long deleted : isSeed ? new long[0] : store.catalogue().serialsIn(Scope.KEPT)) {
            captureKept(store.directories().of(deleted), sink);
        }
        later.add(new Opened(Path.of("lock"), Channels.newChannel(InputStream.nullInputStream())));
        later.add(new Opened(Path.of(StoreHeader.FILE_NAME), Channels.newChannel(new ByteArrayInputStream(header))));
    }

    private void lockForSyncing(Collection<OpenStream> all) {
        List<Role> busy = new ArrayList<>();
        // In order of serial, since the kernel then keeps them as one lock.
        all.stream()
                .map(OpenStream::log)
                .sorted(Comparator.comparingLong(StreamLog::serial))
                .forEach(log -> Optional.ofNullable(log.syncLock().tryTake(false))
                        .ifPresentOrElse(held::push, () -> busy.add(log.syncLock())));
        // Afterwards, or it would follow a syncer from stream to stream.
        busy.forEach(lock -> held.push(lock.await()));
    }

    /** The values' file is replaced without a lock, but what is open stays readable. */
    private byte[] readHeaderAndValues(Sink sink) throws IOException {
        for (long missing = 0; ; ) {
            byte[] header = Files.readAllBytes(store.context().header().path());
            long id = new UnsafeBuffer(header).getLong(StoreHeader.VALUES_OFFSET);
            Path file = ValueStore.fileOf(store.context(), id);
            try {
                if (id != 0 && isSeed) {
                    later.add(new Opened(directory.relativize(file), FileChannel.open(file)));
                } else if (id != 0) {
                    // Before the streams, so that a mark that was set after its entry is not copied without it.
                    copy(file, sink);
                }
                return header;
            } catch (NoSuchFileException replaced) {
                if (id == missing) {
                    throw replaced;
                }
                missing = id;
            }
        }
    }

    private void capture(OpenStream stream, Sink sink) throws IOException {
        StreamLog log = stream.log();
        List<String> names = store.context().disk().list(log.directory());
        for (String child : names) {
            if (children.matcher(child).matches()) {
                try (GroupFiles group =
                        child.startsWith("g") ? stream.groups().pin(Long.parseLong(child.substring(1))) : null) {
                    RoleLock.Held lock = group == null ? null : group.lock().await();
                    try (lock) {
                        copyTree(log.directory().resolve(child), sink);
                    }
                }
            }
        }
        for (String name : List.of(LogControl.FILE_NAME, "keys", KeptEntries.FILE_NAME)) {
            if (names.contains(name)) {
                copyIfPresent(log.directory().resolve(name), sink);
            }
        }
        for (Path page : stream.schedules().queue().files()) {
            if (isSeed) {
                later.add(new Opened(directory.relativize(page), FileChannel.open(page)));
            } else {
                copy(page, sink);
            }
        }
    }

    private void captureSegments(StreamLog log, Sink sink) throws IOException {
        long firstChanging = log.control().checkpoints().latest().segment();
        for (long rank = log.firstSegment(), tail = log.end().segment(); rank <= tail; rank++) {
            Path file = log.segments().fileOf(rank);
            if (rank < firstChanging || isSeed) {
                later.add(new Opened(directory.relativize(file), FileChannel.open(file)));
            } else {
                SegmentImage image = new SegmentImage(log, rank);
                later.add(new Opened(directory.relativize(file), image));
                if (!trySpend(image.heapBytes())) {
                    try (image) {
                        sink.accept(later.removeLast().name, image);
                    }
                }
            }
        }
    }

    private boolean trySpend(long heapBytes) {
        boolean fits = heapBytes <= Math.min(spareHeapBytes, LARGEST_IN_MEMORY);
        spareHeapBytes -= fits ? heapBytes : 0;
        return fits;
    }

    /** A deleted stream that waits for its archive. */
    private void captureKept(Path path, Sink sink) throws IOException {
        copyFiles(path, name -> !name.endsWith(Segment.SUFFIX), sink);
        for (String name : store.context().disk().list(path)) {
            if (name.endsWith(Segment.SUFFIX)) {
                later.add(new Opened(directory.relativize(path.resolve(name)), FileChannel.open(path.resolve(name))));
            } else if (Files.isDirectory(path.resolve(name))) {
                captureKept(path.resolve(name), sink);
            }
        }
    }

    /** Control files go first, since what they refer to must be there. */
    private void copyTree(Path tree, Sink sink) throws IOException {
        copyFiles(tree, name -> !name.contains("."), sink);
        copyFiles(tree, name -> name.contains("."), sink);
    }

    private void copyFiles(Path parent, Predicate<String> wanted, Sink sink) throws IOException {
        for (String name : store.context().disk().list(parent)) {
            if (wanted.test(name) && !FileCopier.isUnfinished(name) && !Files.isDirectory(parent.resolve(name))) {
                copyIfPresent(parent.resolve(name), sink);
            }
        }
    }

    private void copyIfPresent(Path file, Sink sink) throws IOException {
        try {
            copy(file, sink);
        } catch (NoSuchFileException noLongerNeeded) {
            // Such as a consumer's last error.
        }
    }

    private void copy(Path file, Sink sink) throws IOException {
        try (FileChannel content = FileChannel.open(file)) {
            if (isSeed || trySpend(content.size())) {
                InputStream bytes = new ByteArrayInputStream(
                        Channels.newInputStream(content).readAllBytes());
                later.add(new Opened(directory.relativize(file), Channels.newChannel(bytes)));
            } else {
                sink.accept(directory.relativize(file), content);
            }
        }
    }

    /** Writes the files into a directory, and flushes the others before it writes the header. */
    public static Sink into(Path target) {
        FileCopier copier = new FileCopier(target);
        return (name, content) -> {
            if (name.toString().equals(StoreHeader.FILE_NAME)) {
                FileCopier.flush(target);
            }
            copier.write(name, content);
        };
    }
}
