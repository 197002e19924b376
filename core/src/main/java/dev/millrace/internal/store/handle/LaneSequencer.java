package dev.millrace.internal.store.handle;

import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.Sequencer;
import dev.millrace.internal.catalogue.Catalogue;
import dev.millrace.internal.catalogue.Scope;
import dev.millrace.internal.files.Failures;
import dev.millrace.internal.files.StoreHeader;
import dev.millrace.internal.store.stream.Inboxes;
import dev.millrace.internal.store.stream.OpenStream;
import dev.millrace.internal.store.stream.StoreParts;
import dev.millrace.internal.store.stream.StreamTable;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import org.agrona.concurrent.AgentTerminationException;

/** Drains the lanes of one stream, or of all that have any, through this process's borrowed writer roles. */
public final class LaneSequencer implements Sequencer {
    // Trying for a role is a system call.
    private static final long STANDBY_NS = TimeUnit.MILLISECONDS.toNanos(2);

    private final StreamTable table;
    private final StoreParts store;
    private final Inboxes inboxes;
    private final boolean everyStream;

    // Never contended but by a close.
    private final ReentrantLock running = new ReentrantLock();
    private final List<OpenStream> streams = new CopyOnWriteArrayList<>();
    private long namesVersion = -1;
    private long triedAtNs = System.nanoTime() - STANDBY_NS;
    private long inboxesMade = -1;
    private int next;
    private boolean closed;

    private LaneSequencer(StreamTable table, boolean everyStream) {
        this.table = table;
        this.store = table.parts();
        store.context().requireWritable();
        store.context().retain();
        this.inboxes = new Inboxes(table);
        this.everyStream = everyStream;
    }

    public static Sequencer forEveryStream(StreamTable table) {
        return new LaneSequencer(table, true).register();
    }

    static Sequencer forOne(StreamTable table, OpenStream stream) {
        LaneSequencer sequencer = new LaneSequencer(table, false);
        stream.retain();
        sequencer.add(stream);
        return sequencer.register();
    }

    public static boolean isForEveryStream(Sequencer sequencer) {
        return sequencer instanceof LaneSequencer own && own.everyStream;
    }

    private Sequencer register() {
        table.sequencers().add(this);
        if (store.context().isClosed()) {
            close();
            throw Failures.closed("store");
        }
        return this;
    }

    private void add(OpenStream pinned) {
        pinned.sharedWriter().addSequencer();
        streams.add(pinned);
    }

    private void remove(OpenStream stream) {
        streams.remove(stream);
        try (stream) {
            stream.sharedWriter().removeSequencer();
        }
    }

    @Override
    public int doWork() {
        running.lock();
        try {
            if (closed) {
                throw new AgentTerminationException(
                        Failures.closed(store.context().isClosed() ? "store" : "sequencer"));
            }
            if (store.context().isClustered()) {
                return 0;
            }
            long made = store.context().header().buffer().getLongVolatile(StoreHeader.NEW_INBOXES_OFFSET);
            if (made != inboxesMade) {
                inboxesMade = made;
                inboxes.adopt(everyStream);
            }
            if (everyStream && store.catalogue().version() != namesVersion) {
                findStreams();
            }
            return drainAll();
        } finally {
            running.unlock();
        }
    }

    private int drainAll() {
        int count = 0;
        boolean mayBorrow = false;
        for (int left = streams.size(); left > 0 && !streams.isEmpty(); left--) {
            // In rotation, so that a stream that keeps failing does not starve those behind it.
            next = (next + 1) % streams.size();
            OpenStream stream = streams.get(next);
            if (stream.log().isDeleted()) {
                remove(stream);
                continue;
            }
            if (!mayBorrow && !stream.sharedWriter().isHeld() && System.nanoTime() - triedAtNs >= STANDBY_NS) {
                mayBorrow = true;
                triedAtNs = System.nanoTime();
            }
            count += drain(stream, mayBorrow);
        }
        return count;
    }

    private static int drain(OpenStream stream, boolean mayBorrow) {
        try {
            return stream.sharedWriter().sequence(mayBorrow);
        } catch (MillraceException e) {
            if (!stream.log().isDeleted()) {
                throw e;
            }
            return 0;
        }
    }

    private void findStreams() {
        Catalogue catalogue = store.catalogue();
        namesVersion = catalogue.version();
        Set<Long> wanted = catalogue.parentsOf(Set.of(Scope.PRODUCER, Scope.RELAY, Scope.TIMERS));
        streams.forEach(stream -> wanted.remove(stream.log().serial()));
        for (long serial : wanted) {
            Name name = catalogue.nameOf(Scope.STREAMS, serial);
            try {
                if (name != null) {
                    add(table.get(serial, name).pin());
                }
            } catch (MillraceException e) {
                if (e.reason() == MillraceException.Reason.ROLE_HELD) {
                    namesVersion = -1;
                }
                if (e.reason() != MillraceException.Reason.DELETED) {
                    store.context().options().errorHandler().onError(e);
                }
            }
        }
    }

    @Override
    public boolean isActive() {
        return streams.stream().anyMatch(stream -> stream.sharedWriter().isHeld());
    }

    @Override
    public String roleName() {
        return "millrace-sequencer";
    }

    @Override
    public void onClose() {
        close();
    }

    @Override
    public void close() {
        running.lock();
        try {
            if (!closed) {
                closed = true;
                table.sequencers().remove(this);
                streams.forEach(this::remove);
                store.context().close();
            }
        } finally {
            running.unlock();
        }
    }
}
