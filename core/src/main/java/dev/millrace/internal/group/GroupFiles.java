package dev.millrace.internal.group;

import dev.millrace.GroupSettings;
import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.internal.catalogue.Catalogue;
import dev.millrace.internal.catalogue.Scope;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.offheap.MappedRegion;
import dev.millrace.internal.offheap.RefCounted;
import dev.millrace.internal.platform.Failures;
import dev.millrace.internal.platform.FileHeader;
import dev.millrace.internal.platform.Role;
import dev.millrace.internal.platform.StoreContext;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** The mapped files of one group, shared by this process's handles. Thread-safe. */
public final class GroupFiles extends RefCounted {
    private static final int LOCK_INDEX = 0;

    private record VersionedSettings(long version, GroupSettings settings) {}

    private final StreamLog log;
    private final Catalogue catalogue;
    private final long serial;
    private final Path directory;
    private final GroupControl control;
    private final Chunks chunks;
    private final Consumers consumers;
    private final Role lock;
    private final AtomicReference<@Nullable GroupCursor> spareCursor = new AtomicReference<>();
    private volatile @Nullable VersionedSettings settings;
    private final Runnable makeRoom;
    private final GroupSupervisor supervisor = new GroupSupervisor(this);

    private GroupFiles(StreamLog log, Catalogue catalogue, long serial, MappedRegion region, Runnable makeRoom) {
        log.retain();
        this.makeRoom = makeRoom;
        this.log = log;
        this.catalogue = catalogue;
        this.serial = serial;
        this.directory = directoryOf(log.directory(), serial);
        this.control = new GroupControl(region);
        this.chunks = new Chunks(this);
        this.consumers = new Consumers(this, catalogue);
        this.lock = log.store()
                .role(serial, LOCK_INDEX, region.buffer(), GroupControl.LOCK, () -> "lock of " + description());
    }

    public static Path directoryOf(Path stream, long serial) {
        return stream.resolve("g" + serial);
    }

    /** Writes a new group's files, which nobody can find before the catalogue names them. */
    public static void create(StreamLog log, long serial, StreamId after) {
        StoreContext store = log.store();
        Path directory = directoryOf(log.directory(), serial);
        Path file = directory.resolve(GroupControl.FILE_NAME);
        store.disk().deleteTree(directory);
        store.disk().createDirectory(directory);
        store.disk()
                .createSparse(
                        file,
                        GroupControl.newHead(serial, CursorMover.startAfter(log, after)),
                        GroupControl.FILE_BYTES);
        List.of(file, directory, log.directory()).forEach(store::flush);
    }

    /** Null if the group's file is not there. */
    static @Nullable GroupFiles open(StreamLog log, Catalogue catalogue, long serial, Runnable makeRoom) {
        Path file = directoryOf(log.directory(), serial).resolve(GroupControl.FILE_NAME);
        MappedRegion region = FileHeader.GROUP.map(log.store().disk(), file, serial);
        return region == null ? null : new GroupFiles(log, catalogue, serial, region, makeRoom);
    }

    public StreamLog log() {
        return log;
    }

    StoreContext store() {
        return log.store();
    }

    public long serial() {
        return serial;
    }

    public Path directory() {
        return directory;
    }

    public GroupControl control() {
        return control;
    }

    Chunks chunks() {
        return chunks;
    }

    public Consumers consumers() {
        return consumers;
    }

    /** Held to move, pack or flush chunks, to set the cursor, and to change settings. Delivery never takes it. */
    public Role lock() {
        return lock;
    }

    public @Nullable Name name() {
        return catalogue.nameOf(Scope.groupsOf(log.serial()), serial);
    }

    public String description() {
        Name name = name();
        return (name == null ? "group" : "group '" + name + "'") + " of " + log.description();
    }

    public boolean isDeleted() {
        return control.get(GroupControl.DELETED) != 0 || log.isDeleted();
    }

    public void requireNotDeleted() {
        if (isDeleted()) {
            throw Failures.deleted(description());
        }
    }

    long now() {
        return store().options().clock().time();
    }

    public GroupSettings settings() {
        long version = control.settings().version();
        VersionedSettings known = settings;
        if (known == null || known.version != version) {
            known = settings = new VersionedSettings(version, GroupSettingsCodec.read(control));
        }
        return known.settings;
    }

    /** A cursor for the length of one call. Closing it hands it back. */
    public GroupCursor borrowCursor() {
        GroupCursor spare = spareCursor.getAndSet(null);
        return spare != null ? spare : new GroupCursor(this, false);
    }

    void handBack(GroupCursor cursor) {
        // Release: pairs with the getAndSet in borrowCursor.
        spareCursor.setRelease(cursor);
    }

    void makeRoom() {
        makeRoom.run();
    }

    public GroupSupervisor supervisor() {
        return supervisor;
    }

    /** Unmaps the chunks that are gone and, with {@code idleToo}, those that nobody has used since the last such call. */
    public void unmapChunks(boolean idleToo) {
        chunks.forgetSuperseded();
        if (idleToo) {
            chunks.closeIdle();
        }
    }

    @Override
    protected void free() {
        chunks.closeAll();
        control.region().close();
        log.close();
    }
}
