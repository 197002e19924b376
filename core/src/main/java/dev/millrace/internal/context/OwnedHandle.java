package dev.millrace.internal.context;

import dev.millrace.MillraceException;
import dev.millrace.internal.files.Failures;
import dev.millrace.internal.offheap.WatchedWord;
import dev.millrace.internal.offheap.kernel.ProcessBarrier;
import dev.millrace.internal.threads.Patience;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A writer, reader, producer or consumer: used by one thread, yet safe to close from any.
 *
 * <p>Unmapping under a running call would crash the JVM, and freeing the writer role under a commit would let two
 * writers overlap. So the owner marks each call and then checks {@code closed}, while a closer sets {@code closed} and
 * then checks the mark; whichever comes second frees the resources. That needs a fence on both sides. The closer pays
 * for both with a {@link ProcessBarrier}. That orders the processor, and the mark's opaque store keeps the compiler to
 * program order. Only where the barrier cannot be had does the owner fence for itself.
 *
 * <p>In the same way, another thread may {@linkplain #tryBorrow borrow} the handle between two calls. So the word that the
 * owner checks is {@code alerted}, which a closer and a borrower both set.
 */
public abstract class OwnedHandle implements OpenHandles.Handle {
    private static final int IDLE = 0;
    private static final int IN_CALL = 1;
    private static final int HOLDING = 2;
    private static final Duration CALL_GRACE = Duration.ofSeconds(1);

    // A constant, so the compiler leaves no trace of the other case.
    private static final boolean OWNER_FENCES = !ProcessBarrier.isAvailable();

    private static final VarHandle STATE = handleOf("state", int.class);
    private static final VarHandle CLOSED = handleOf("closed", boolean.class);

    private final StoreContext store;
    private final WatchedWord features;
    private final String kind;
    private volatile @Nullable Thread owner;
    private volatile boolean closed;
    private volatile boolean alerted;
    private int state;
    private long acceptedFeatures = -1;
    private @Nullable Runnable onAlert;
    // The rest are guarded by this object's monitor, which a borrower holds throughout.
    private boolean freed;
    private boolean borrowed;
    // The owner has passed a fence since the alert, and has yet to heed it. So borrowing again needs no barrier.
    private boolean fenced;

    protected OwnedHandle(StoreContext store, String kind) {
        this.store = store;
        this.features = store.format().watchFeatures();
        this.kind = kind;
    }

    /** Starts a call that touches mapped memory. Unless this throws, end it with {@link #leave} or {@link #hold}. */
    public final void enter() {
        enterToStage();
        if (features.peek() != acceptedFeatures) {
            checkFeatures();
        }
    }

    /** As {@link #enter}, for a call that changes nothing in the store and is followed by one that does. */
    public final void enterToStage() {
        // Before the owner changes, or a close could take the intruder for the thread that it must wait for.
        if (state == IN_CALL) {
            throw alreadyInCall();
        }
        Thread caller = Thread.currentThread();
        if (owner != caller) {
            owner = caller;
        }
        STATE.setOpaque(this, IN_CALL);
        if (OWNER_FENCES) {
            VarHandle.fullFence();
        }
        if (alerted) {
            heed();
        }
    }

    private void heed() {
        // Waits for a borrower, and sees what it did.
        synchronized (this) {
            fenced = false;
            alerted = false;
        }
        try {
            if (closed) {
                alerted = true;
                throw closedError();
            }
            Objects.requireNonNull(onAlert).run();
        } catch (RuntimeException | Error e) {
            leave();
            throw e;
        }
    }

    /** Says, before the handle is shared, what the owner runs as it enters its first call after an alert or a loan. */
    public final void onAlert(Runnable action) {
        onAlert = action;
    }

    /** Returns whether this is news to an owner on another thread, who may be about to make a call. */
    public final boolean alert() {
        boolean isNews = !alerted;
        alerted = true;
        return isNews && !isUsedOnlyHere();
    }

    /**
     * Runs {@code work} as if in a call, unless the handle is in one, is held or is closed. A call that the owner begins
     * meanwhile waits for it. The work must neither enter nor leave.
     */
    public final synchronized boolean tryBorrow(Runnable work) {
        alerted = true;
        if (!fenced && !isUsedOnlyHere()) {
            fenceOwner();
        }
        fenced = true;
        // Acquire: pairs with the release in leave.
        if (borrowed || closed || (int) STATE.getAcquire(this) != IDLE) {
            return false;
        }
        borrowed = true;
        try {
            work.run();
            return true;
        } finally {
            borrowed = false;
            if (closed) {
                freeOnce();
            }
        }
    }

    private boolean isUsedOnlyHere() {
        Thread user = owner;
        return user == null || user == Thread.currentThread() || !user.isAlive();
    }

    private static void fenceOwner() {
        if (OWNER_FENCES) {
            VarHandle.fullFence();
        } else {
            ProcessBarrier.fenceAllThreads();
        }
    }

    private IllegalStateException alreadyInCall() {
        return new IllegalStateException(
                "This %s is already in a call. Use it from one thread, and not from inside its own handler."
                        .formatted(kind));
    }

    private void checkFeatures() {
        long version = features.get();
        try {
            store.format().requireKnown();
        } catch (MillraceException e) {
            leave();
            throw e;
        }
        acceptedFeatures = version;
    }

    /** As {@link #enter}, for a call that a handler may make. Returns whether to {@link #leave} afterwards. */
    public final boolean enterUnlessInCall() {
        if (state == IN_CALL && owner == Thread.currentThread()) {
            return false;
        }
        enter();
        return true;
    }

    protected final void leave() {
        // Release: pairs with the acquire in close.
        STATE.setRelease(this, IDLE);
        if (closed) {
            freeOnce();
        }
    }

    /** Ends a call, but leaves the caller with a view of mapped memory until its next one. */
    protected final void hold() {
        // Release: pairs with the acquire in close.
        STATE.setRelease(this, HOLDING);
    }

    public final boolean isClosed() {
        return closed;
    }

    /** A plain load, for a loop that makes an ordered one in each turn. */
    protected final boolean peekClosed() {
        return (boolean) CLOSED.get(this);
    }

    public final IllegalStateException closedError() {
        return store.isClosed() ? store.handles().closedError() : Failures.closed(kind);
    }

    /** As {@link #close}, for a caller that holds the lock under which all calls are made. */
    public final void closeAsOwner() {
        owner = Thread.currentThread();
        close();
    }

    @Override
    public final void close() {
        closed = true;
        alerted = true;
        if (isUsedOnlyHere()) {
            if (state != IN_CALL) {
                freeOnce();
            }
            return;
        }
        fenceOwner();
        Patience patience = new Patience(CALL_GRACE);
        // Acquire: pairs with the releases in leave and hold.
        while ((int) STATE.getAcquire(this) != IDLE) {
            if (isFreed() || !patience.awaitUninterruptibly()) {
                return;
            }
        }
        freeOnce();
    }

    private synchronized boolean isFreed() {
        return freed;
    }

    private synchronized void freeOnce() {
        // An error handler may close the store from inside a borrower's work.
        if (!freed && !borrowed) {
            freed = true;
            store.handles().remove(this);
            free();
        }
    }

    /** Gives up roles and pins. Called once, when no call is running. */
    protected abstract void free();

    private static VarHandle handleOf(String field, Class<?> type) {
        try {
            return MethodHandles.lookup().findVarHandle(OwnedHandle.class, field, type);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError(e.getMessage(), e);
        }
    }
}
