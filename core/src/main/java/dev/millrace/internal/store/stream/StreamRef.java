package dev.millrace.internal.store.stream;

import dev.millrace.MappedStream;
import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.internal.catalogue.Scope;
import dev.millrace.internal.context.StoreContext;
import dev.millrace.internal.files.Failures;
import dev.millrace.internal.offheap.Mappings;
import dev.millrace.internal.threads.Lazy;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;

/** A stream that this process knows of. It maps the stream's files when they are needed, and pins them for each call. */
public final class StreamRef {
    private final StoreParts store;

    private final StoreContext context;
    private final Set<StreamUpkeep> supervised;
    private final long serial;
    private final Lazy<OpenStream> files = new Lazy<>(this::open);
    private volatile Name lastKnownName;
    private @Nullable MappedStream handle;

    public StreamRef(StoreParts store, Set<StreamUpkeep> supervised, long serial, Name name) {
        this.store = store;
        this.context = store.context();
        this.supervised = supervised;
        this.serial = serial;
        this.lastKnownName = name;
    }

    /** The one handle that callers are given. */
    public synchronized MappedStream handle(Function<StreamRef, MappedStream> maker) {
        if (handle == null) {
            handle = maker.apply(this);
        }
        return handle;
    }

    /** For one that a caller has been given a handle of. */
    synchronized MappedStream handle() {
        return Objects.requireNonNull(handle);
    }

    public Name name() {
        store.call(this::isNamed);
        return lastKnownName;
    }

    public Name lastKnownName() {
        return lastKnownName;
    }

    StoreParts store() {
        return store;
    }

    public long serial() {
        return serial;
    }

    public boolean belongsTo(StoreParts opening) {
        return context.equals(opening.context());
    }

    public Lazy<OpenStream> files() {
        return files;
    }

    private OpenStream open() {
        return store.call(() -> {
            try {
                if (isNamed()) {
                    return OpenStream.open(store, supervised, serial, this::describe);
                }
            } catch (MillraceException e) {
                if (isNamed()) {
                    throw e;
                }
            }
            throw Failures.deleted(describe());
        });
    }

    private boolean isNamed() {
        Name name = store.catalogue().nameOf(Scope.STREAMS, serial);
        lastKnownName = name == null ? lastKnownName : name;
        return name != null;
    }

    private String describe() {
        isNamed();
        return "stream '" + lastKnownName + "'";
    }

    /** The stream's files with a reference that the caller must close. */
    public OpenStream pin() {
        context.requireOpen();
        OpenStream stream = files.isOpen() ? files.pin() : store.mapped().open(files);
        if (stream.log().isDeleted() || context.isClosed()) {
            try (stream) {
                // A close may have passed this handle just before it was opened.
                files.drop();
                context.requireOpen();
                throw Failures.deleted(describe());
            }
        }
        try {
            context.format().requireKnown();
        } catch (MillraceException e) {
            stream.close();
            throw e;
        }
        return stream;
    }

    public <T> T call(Function<OpenStream, T> action) {
        try (OpenStream stream = pin()) {
            try {
                return action.apply(stream);
            } catch (MillraceException e) {
                // Files that vanish under a call are not damage if the stream was deleted.
                stream.log().requireNotDeleted();
                throw e;
            }
        }
    }

    public <T> T change(Function<OpenStream, T> action) {
        context.requireOpen();
        context.requireWritable();
        return call(action);
    }

    public boolean dropIfDeleted() {
        if (isNamed()) {
            return false;
        }
        try (OpenStream stream = files.pinQuietly()) {
            if (stream != null) {
                stream.upkeep().closeSpares();
            }
        }
        files.drop();
        store.mapped().forget(files);
        return true;
    }

    /** For the housekeeper: does nothing if the stream is not open, and does not make it look busy. */
    public void keepUp(Consumer<StreamUpkeep> work) {
        makingRoom(() -> {
            try (OpenStream stream = files.pinQuietly()) {
                if (stream != null) {
                    work.accept(stream.upkeep());
                }
            }
        });
    }

    /** Runs work that may map every group and lane of a stream which had only been opened, and makes room for the next stream's. */
    public void makingRoom(Runnable work) {
        int before = Mappings.count();
        work.run();
        if (Mappings.count() > before) {
            store.mapped().makeRoom();
        }
    }

    public void syncIfOpen() {
        try (OpenStream stream = files.pinAfterAnyClosing()) {
            if (stream != null) {
                context.format().requireKnown();
                stream.upkeep().syncNow();
            }
        }
    }

    /** Opens the stream again if it was closed without its sync, which is still owed. */
    public void syncIfOwed() {
        CloseHelper.close(files.pinAfterAnyClosing());
        if (store.unsynced().remove(serial) && isNamed()) {
            try (OpenStream stream = pin()) {
                stream.upkeep().syncNow();
            } catch (RuntimeException | Error e) {
                store.unsynced().add(serial);
                throw e;
            }
        }
    }

    /** Syncs here, and not only when the last reference goes, so that a failure reaches the caller. */
    public void closeWithStore() {
        try {
            if (!context.isReadOnly() && context.format().isKnown()) {
                syncIfOpen();
            }
        } finally {
            files.drop();
        }
    }
}
