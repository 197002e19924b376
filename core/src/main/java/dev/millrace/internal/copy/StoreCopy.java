package dev.millrace.internal.copy;

import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.StreamStore;
import dev.millrace.internal.catalogue.Scope;
import dev.millrace.internal.files.FileCopier;
import dev.millrace.internal.files.StoreHeader;
import dev.millrace.internal.group.GroupFiles;
import dev.millrace.internal.index.KeptEntries;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.file.LogControl;
import dev.millrace.internal.log.file.Segment;
import dev.millrace.internal.offheap.RoleLock;
import dev.millrace.internal.store.MappedStore;
import dev.millrace.internal.store.stream.OpenStream;
import dev.millrace.internal.store.stream.StoreParts;
import dev.millrace.internal.store.stream.StreamRef;
import dev.millrace.internal.store.stream.StreamTable;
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
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.agrona.CloseHelper;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * Reads the files of a store that is in use, so that the copy is one that a power loss could have left just after a sync.
 *
 * <p>The catalogue's lock and the streams' sync locks keep files from being removed or replaced. Under them it reads the files that
 * change, and only opens the older segments, which it reads afterwards.
 */
public final class StoreCopy {
    /** Takes each file, by its path from the store's directory. The header comes last, so a part is never a store. */
    public interface Sink {
        void accept(Path name, ReadableByteChannel content) throws IOException;
    }

    private record Opened(Path name, ReadableByteChannel content) {}

    private final StreamTable streams;
    private final StoreParts store;
    private final Path directory;
    private final Pattern children;
    private final boolean isSeed;
    private final Deque<AutoCloseable> held = new ArrayDeque<>();
    private final Deque<Opened> later = new ArrayDeque<>();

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
            opened.streamNames().forEach(name -> copy.streams.find(name).ifPresent(StoreCopy::syncUnlessDeleted));
            copy.held.push(((MappedStore) opened).pauseTransactions());
            copy.capture(sink);
            CloseHelper.closeAll(copy.held);
            copy.held.clear();
            for (Opened file : copy.later) {
                sink.accept(file.name, file.content);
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
        Map<Name, OpenStream> byName = new LinkedHashMap<>();
        store.catalogue().list(Scope.STREAMS).forEach((name, serial) -> {
            OpenStream stream = streams.find(serial).orElseThrow().pin();
            held.push(stream);
            byName.put(name, stream);
        });
        // All of them first, so that no stage can finish a snapshot and let go of what the copy's snapshot needs.
        byName.values().forEach(stream -> held.push(stream.log().syncLock().await()));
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
        for (String child : store.context().disk().list(log.directory())) {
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
        copyFiles(log.directory(), Set.of(LogControl.FILE_NAME, "keys", KeptEntries.FILE_NAME)::contains, sink);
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
                copy(file, sink);
            }
        }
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
                try {
                    copy(parent.resolve(name), sink);
                } catch (NoSuchFileException noLongerNeeded) {
                    // Such as a consumer's last error.
                }
            }
        }
    }

    private void copy(Path file, Sink sink) throws IOException {
        if (isSeed) {
            later.add(new Opened(
                    directory.relativize(file),
                    Channels.newChannel(new ByteArrayInputStream(Files.readAllBytes(file)))));
            return;
        }
        try (FileChannel content = FileChannel.open(file)) {
            sink.accept(directory.relativize(file), content);
        }
    }

    /** Writes the files into a directory, and flushes them. */
    public static Sink into(Path target) {
        return new FileCopier(target)::write;
    }
}
