package dev.millrace.internal.audit;

import dev.millrace.DamagedStoreException;
import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.StoreOptions;
import dev.millrace.Value;
import dev.millrace.internal.append.inbox.NewInboxes;
import dev.millrace.internal.catalogue.Scope;
import dev.millrace.internal.catalogue.StoredNames;
import dev.millrace.internal.context.StoreContext;
import dev.millrace.internal.durability.Seal;
import dev.millrace.internal.files.DamageLog;
import dev.millrace.internal.files.Failures;
import dev.millrace.internal.files.StoreHeader;
import dev.millrace.internal.locks.LockFiles;
import dev.millrace.internal.locks.Presence;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.Upkeep;
import dev.millrace.internal.log.file.LogControl;
import dev.millrace.internal.offheap.Access;
import dev.millrace.internal.offheap.Disk;
import dev.millrace.internal.offheap.MappedRegion;
import dev.millrace.internal.offheap.kernel.LockFile;
import dev.millrace.internal.position.Position;
import dev.millrace.internal.store.Stores;
import dev.millrace.internal.store.names.NewStreams;
import dev.millrace.internal.threads.Words;
import dev.millrace.internal.values.ValueStore;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A store that is being looked at, however damaged. Everything is mapped read-only. */
final class Source implements AutoCloseable {
    // A backup may well be on a network file system, and nothing here shares pages with another machine.
    private static final StoreOptions OPTIONS =
            StoreOptions.defaults().withCallerHousekeeping(true).withNetworkFileSystem(true);

    /**
     * How far a stream's files can be trusted.
     *
     * @param unrecovered it has not been opened since a reboot or a copy, and was not closed before that
     */
    record Condition(boolean unrecovered, boolean wordsIntact) {}

    /** Sees a group's, lane's or position's directory. */
    interface ChildVisitor {
        void visit(Scope scope, long serial, Path directory);
    }

    private final Path directory;
    private final Disk disk;
    private final @Nullable StoreContext context;

    Source(Path path, DamageLog damage) {
        directory = path.toAbsolutePath();
        Path header = directory.resolve(StoreHeader.FILE_NAME);
        RuntimeException refusal = refusalToOpen(directory);
        disk = new Disk(
                true, Access.PRIVATE, (operation, file, cause) -> Failures.ofIo(directory, operation, file, cause));
        if (refusal instanceof DamagedStoreException damaged) {
            damage.passes(header, () -> {
                throw damaged;
            });
        } else if (refusal instanceof MillraceException refused
                && refused.reason() == MillraceException.Reason.NOT_A_STORE
                && Files.isDirectory(directory)
                && Arrays.stream(numbered(directory, "s"))
                        .anyMatch(serial -> Files.exists(streamDirectory(serial).resolve(LogControl.FILE_NAME)))) {
            damage.report(header, 0, "the file is missing or does not start as it should");
        } else if (refusal != null) {
            throw refusal;
        }
        context = refusal == null || refusal instanceof DamagedStoreException
                ? DamageLog.IGNORED.read(header, () -> StoreContext.open(directory, OPTIONS, true))
                : null;
    }

    private static @Nullable RuntimeException refusalToOpen(Path directory) {
        try {
            Stores.open(directory, OPTIONS, true).close();
            return null;
        } catch (MillraceException e) {
            return e;
        }
    }

    Path directory() {
        return directory;
    }

    Disk disk() {
        return disk;
    }

    Path streamDirectory(long serial) {
        return directory.resolve("s" + serial);
    }

    /** Whether any opening can be changing it. */
    boolean isInUse() {
        Path header = directory.resolve(StoreHeader.FILE_NAME);
        try (LockFile locks = Files.exists(header) ? LockFiles.open(directory, header, true) : null) {
            return locks != null && new Presence(locks, 0, directory).isAnyonePresent();
        }
    }

    /** Changes whenever the store does. It leaves out the segments, since their writers note themselves in the control files. */
    long fingerprint() {
        return fingerprintOf(directory);
    }

    private long fingerprintOf(Path path) {
        if (Files.isDirectory(path) && !path.equals(directory.resolve("cluster"))) {
            return disk.list(path).stream()
                    .mapToLong(name -> fingerprintOf(path.resolve(name)))
                    .sum();
        }
        boolean counts = Files.isRegularFile(path) && !path.toString().matches(".*\\.(seg|kept)");
        return Words.mix(path.hashCode(), counts ? Arrays.hashCode(disk.read(path, 0, Integer.MAX_VALUE)) : 0);
    }

    /** Its bytes or, if they are damaged, a new one's. */
    byte[] header() {
        return context == null
                ? StoreHeader.newFile(false, true)
                : Objects.requireNonNull(disk.read(context.header().path(), 0, MappedRegion.PAGE_BYTES));
    }

    /** The names as they are now. */
    StoredNames names(DamageLog damage) {
        while (true) {
            Long word = context == null ? null : NewStreams.soundWord(context);
            List<Runnable> reports = new ArrayList<>();
            StoredNames names = StoredNames.read(
                    disk,
                    directory,
                    word,
                    (file, at, problem, id) -> reports.add(() -> damage.report(file, at, problem)));
            // A live store may have replaced the file.
            if (reports.isEmpty() || word == null || word == NewStreams.soundWord(Objects.requireNonNull(context))) {
                reports.forEach(Runnable::run);
                return names;
            }
        }
    }

    /** The names in the latest catalogue file, for when the header may have lost count of them. */
    StoredNames everyName() {
        return StoredNames.read(disk, directory, null, DamageLog.IGNORED);
    }

    void checkNewInboxes(DamageLog damage) {
        if (context != null) {
            NewInboxes.forEach(context, damage, inbox -> inbox.check(damage));
        }
    }

    boolean isDeleted(long stream) {
        return names(DamageLog.IGNORED).nameOf(Scope.STREAMS, stream) == null
                || (context != null && NewStreams.awaitsUndeleting(context, stream));
    }

    /** The serials of the directories {@code <prefix><serial>} that no scope names, and nobody is making or removing. */
    private long[] unnamed(Path parent, String prefix, StoredNames known, Scope... scopes) {
        return Arrays.stream(numbered(parent, prefix))
                .filter(serial -> !isNamed(known, serial, scopes)
                        && !isUnsettled(serial)
                        && !isNamed(names(DamageLog.IGNORED), serial, scopes)
                        && !isUnsettled(serial)
                        && Files.exists(parent.resolve(prefix + serial)))
                .toArray();
    }

    /** Shows the directories in a stream's that have no name, each with the scope that it should have one in. */
    void forEachUnnamedChild(long stream, StoredNames known, ChildVisitor visitor) {
        Path parent = streamDirectory(stream);
        Map.of("g", Scope.groupsOf(stream), "p", Scope.producersOf(stream), Position.PREFIX, Scope.positionsOf(stream))
                .forEach((prefix, scope) -> Arrays.stream(unnamed(parent, prefix, known, scope, Scope.relaysOf(stream)))
                        .filter(child -> context == null
                                || scope.kind() != Scope.GROUP
                                || !NewStreams.mayBeAbandoned(context, stream, child))
                        .forEach(child -> visitor.visit(scope, child, parent.resolve(prefix + child))));
    }

    /** The streams that have no name, and that neither a deletion nor a power loss explains. */
    long[] unnamedStreams(StoredNames known) {
        return Arrays.stream(unnamed(directory, "s", known, Scope.STREAMS, Scope.DOOMED, Scope.KEPT))
                .filter(serial -> context == null || !NewStreams.mayBeAbandoned(context, serial))
                .toArray();
    }

    /** Those that can be read. */
    Map<Name, Value> values(DamageLog damage) {
        Map<Name, Value> found = new HashMap<>();
        StoreContext store = context;
        if (store != null) {
            try (ValueStore values = new ValueStore(store)) {
                values.forEach(store.now(), damage, found::put);
            }
        }
        return found;
    }

    private static boolean isNamed(StoredNames names, long serial, Scope... scopes) {
        return Arrays.stream(scopes).anyMatch(scope -> names.nameOf(scope, serial) != null);
    }

    private boolean isUnsettled(long serial) {
        long stream = headerWord(StoreHeader.UNSETTLED_STREAM_OFFSET);
        return stream == serial || (stream != 0 && headerWord(StoreHeader.UNSETTLED_GROUP_OFFSET) == serial);
    }

    private long[] numbered(Path parent, String prefix) {
        return disk.list(parent).stream()
                .filter(name -> name.matches(prefix + "[1-9][0-9]{0,9}") && Files.isDirectory(parent.resolve(name)))
                .mapToLong(name -> Long.parseLong(name.substring(prefix.length())))
                .sorted()
                .toArray();
    }

    private long headerWord(int offset) {
        return context == null ? 0 : context.header().buffer().getLongVolatile(offset);
    }

    /** The engine's view of a stream; null if the store's header or the stream's control file is damaged. */
    @Nullable
    StreamLog openLog(long serial) {
        StoreContext store = context;
        Path stream = streamDirectory(serial);
        return store == null
                ? null
                : DamageLog.IGNORED.read(
                        stream, () -> StreamLog.open(store, stream, serial, () -> "stream", Upkeep.NONE));
    }

    /** Checks the stream's seal. */
    Condition conditionOf(long serial, @Nullable StreamLog log, DamageLog damage) {
        StoreContext store = context;
        Path stream = streamDirectory(serial);
        boolean[] wordsIntact = {true};
        boolean sealed = store != null
                && new Seal(store, stream).verify(changed -> {
                    wordsIntact[0] &= !changed.file().equals(stream.resolve(LogControl.FILE_NAME));
                    damage.report(changed.file(), changed.offset(), changed.problem());
                });
        return new Condition(!sealed && log != null && !log.isRecovered(), wordsIntact[0]);
    }

    @Override
    public void close() {
        if (context != null) {
            context.close();
        }
    }
}
