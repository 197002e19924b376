package dev.millrace.internal.append;

import dev.millrace.EntryBuilder;
import dev.millrace.Fields;
import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.StoreFullException;
import dev.millrace.StreamId;
import dev.millrace.StreamSettings;
import dev.millrace.StreamWriter;
import dev.millrace.internal.log.Appender;
import dev.millrace.internal.log.EntryTags;
import dev.millrace.internal.log.LogControl;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.offheap.NodeCursor;
import dev.millrace.internal.offheap.RefCounted;
import dev.millrace.internal.offheap.RoleLock;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The holder of a stream's writer role. */
public final class LogWriter extends Appender implements StreamWriter {
    private final Inlet inlet;
    private final RefCounted pin;
    private final StreamLog log;
    private final IdChooser ids;
    private final EntryTags.Builder tags = new EntryTags.Builder();
    private final LaneDrain lanes;
    private final BacklogLimit backlog;

    private LogWriter(Inlet inlet, RoleLock.Held role) {
        super(inlet.log(), inlet.log(), role, "writer");
        this.inlet = inlet;
        this.log = inlet.log();
        this.ids = new IdChooser(log, tail());
        this.lanes = new LaneDrain(inlet.lanes(), this);
        this.backlog = new BacklogLimit(inlet);
        this.pin = inlet.pin();
    }

    /** Takes over {@code role}, and gives it up if this throws. */
    static LogWriter open(Inlet inlet, RoleLock.Held role) {
        LogWriter writer;
        try {
            LaneDrain.completeLastSequenced(inlet);
            writer = new LogWriter(inlet, role);
        } catch (RuntimeException e) {
            role.close();
            throw e;
        }
        return inlet.log().store().register(writer);
    }

    @Override
    public EntryBuilder begin() {
        enter();
        try {
            prepare();
            open();
            return this;
        } finally {
            pause();
        }
    }

    @Override
    public EntryBuilder beginAt(long idMillis) {
        enter();
        try {
            prepare();
            ids.chooseIn(idMillis);
            open(ids.millis(), ids.sequence());
            return this;
        } finally {
            pause();
        }
    }

    @Override
    public EntryBuilder begin(long idMillis, long idSequence) {
        enter();
        try {
            prepare();
            ids.choose(idMillis, idSequence);
            open(idMillis, idSequence);
            return this;
        } finally {
            pause();
        }
    }

    /** Appends as XADD does. */
    Appended append(Fields fields, AppendRequest request) {
        enter();
        try {
            StreamId earlier = open(request, tags.clear());
            if (earlier != null) {
                return new Appended(earlier, true);
            }
        } finally {
            pause();
        }
        putAll(fields).commit();
        return new Appended(lastId(), false);
    }

    /** Opens an entry as {@code request} asks, unless it repeats an earlier one, whose ID is then returned. */
    private @Nullable StreamId open(AppendRequest request, EntryTags.Builder entryTags) {
        prepare();
        AppendRequest.Key key = request.key();
        StreamId earlier = key == null ? null : inlet.keys().find(key, tail().nextOrdinal() - 1);
        if (earlier != null) {
            log.control().counter(LogControl.Counter.IDEMPOTENT_REPEATS).increment();
            return earlier;
        }
        switch (request.id().length) {
            case 0 -> ids.chooseAutomatic();
            case 1 -> ids.chooseIn(request.id()[0]);
            default -> ids.choose(request.id()[0], request.id()[1]);
        }
        tail().closeNodeIfDead();
        open(ids.millis(), ids.sequence());
        if (key != null) {
            inlet.keys().announce(tail().nextOrdinal());
        }
        request.addKeyTo(entryTags);
        if (entryTags.length() > 0) {
            putTags(entryTags);
        }
        return null;
    }

    long now() {
        return ids.now();
    }

    /** Inside {@link #drain}: appends a producer's entry; false if there is no room for it yet. */
    boolean sequence(long lane, NodeCursor entry, long now) {
        prepare();
        ids.chooseAutomatic(now);
        open(ids.millis(), ids.sequence());
        putTags(tags.clear().add(EntryTags.ORIGIN, lane, entry.sequence()));
        putFieldsOf(entry);
        return commitInCall() > 0;
    }

    /** Inside {@link #drain}: appends a relayed entry, or throws what its sender should be told. */
    Appended sequenceRelayed(long lane, NodeCursor entry) {
        StreamId earlier = open(AppendRequest.of(entry), tags.clear().add(EntryTags.ORIGIN, lane, entry.sequence()));
        if (earlier != null) {
            return new Appended(earlier, true);
        }
        putFieldsOf(entry);
        throwIfRefused(commitInCall());
        return new Appended(lastId(), false);
    }

    @Override
    public int drain(int limit) {
        enter();
        try {
            log.requireNotDeleted();
            requireNoBatch();
            discardEntry();
            return lanes.drain(limit);
        } finally {
            pause();
        }
    }

    @Override
    public void beginBatch() {
        enter();
        try {
            requireNoBatch();
            discardEntry();
            tail().beginBatch();
        } finally {
            pause();
        }
    }

    @Override
    public long commitBatch() {
        enter();
        try {
            discardEntry();
            if (!tail().isInBatch()) {
                throw new IllegalStateException(
                        "No batch is open. Call beginBatch first; a refused commit discards its whole batch.");
            }
            log.requireNotDeleted();
            requireRole();
            tail().commitBatch();
            return tail().nextOrdinal() - 1;
        } finally {
            pause();
        }
    }

    @Override
    public void abortBatch() {
        enter();
        try {
            if (tail().isInBatch()) {
                discardEntry();
                tail().abortBatch();
            }
        } finally {
            pause();
        }
    }

    private void requireNoBatch() {
        if (tail().isInBatch()) {
            throw new IllegalStateException("A batch is open. Commit or abort it first.");
        }
    }

    /** Makes IDs go on from just above {@code id}. If that is below the last stored one, nothing stored may be live. */
    void continueFrom(StreamId id, Runnable saveFloor) {
        enter();
        try {
            if (StreamId.compare(id.millis(), id.sequence(), tail().lastMillis(), tail().lastSequence()) < 0) {
                if (!tail().restartAt(id)) {
                    throw new StoreFullException(log.store().directory());
                }
            }
            saveFloor.run();
            ids.setFloor(id);
        } finally {
            pause();
        }
    }

    @Override
    public long lastIdMillis() {
        return ids.lastMillis();
    }

    @Override
    public long lastIdSequence() {
        return ids.lastSequence();
    }

    @Override
    public StreamId lastId() {
        return new StreamId(lastIdMillis(), lastIdSequence());
    }

    @Override
    protected void chooseId() {
        ids.chooseAutomatic();
        setId(ids.millis(), ids.sequence());
    }

    @Override
    protected void settingsChanged(StreamSettings settings) {
        backlog.setLimit(settings.maxBacklog());
    }

    @Override
    protected long admit() {
        return backlog.admits(tail().nextOrdinal()) ? 0 : BACK_PRESSURED;
    }

    @Override
    protected long resultOf(long ordinal) {
        return ordinal;
    }

    @Override
    protected MillraceException backPressure() {
        return BacklogLimit.refusal(log, backlog.slowestGroup());
    }

    @Override
    public Optional<Name> slowestGroup() {
        enter();
        try {
            return Optional.ofNullable(backlog.slowestGroup());
        } finally {
            pause();
        }
    }

    @Override
    protected void free() {
        lanes.close();

        super.free();
        pin.close();
    }
}
