package dev.millrace.internal.append;

import dev.millrace.MillraceException;
import dev.millrace.internal.append.request.AppendRequest;
import dev.millrace.internal.append.request.KeyMemory;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.file.EntryTags;
import dev.millrace.internal.log.file.OriginTag;
import dev.millrace.internal.log.write.Appender;
import dev.millrace.internal.log.write.LogTail;
import dev.millrace.internal.log.write.OpenEntry;
import dev.millrace.internal.node.RawFields;
import dev.millrace.internal.offheap.RoleLock;
import org.jspecify.annotations.Nullable;

/** The holder of a stream's writer role in a cluster. It appends what has been decided, and so has no rules. For one thread. */
public final class ReplicaWriter implements Appender.Rules, AutoCloseable {
    private final StreamLog log;
    private final KeyMemory keys;
    private final Appender appender;
    private final OpenEntry entry;
    private final LogTail tail;
    private final EntryTags.Builder tags = new EntryTags.Builder();
    private @Nullable OriginTag origin;
    private long originNumber;

    /** The caller keeps the stream mapped, and closes this before its store. */
    public ReplicaWriter(Inlet stream) {
        this.log = stream.log();
        this.keys = stream.keys();
        RoleLock.Held role = log.writerRole().await();
        try {
            this.appender = new Appender(log, log, role, "node", this);
        } catch (RuntimeException | Error e) {
            role.close();
            throw e;
        }
        this.entry = new OpenEntry(appender);
        this.tail = appender.tail();
    }

    /** Of what has been published. */
    public long lastOrdinal() {
        return tail.committedOrdinal();
    }

    public long nextOrdinal() {
        return tail.nextOrdinal();
    }

    /** Empty, for the next entry's. */
    public EntryTags.Builder tags() {
        origin = null;
        return tags.clear();
    }

    /** In place of {@link #tags}, faster, for an entry that has no other. */
    public void tagOnly(OriginTag tag, long number) {
        origin = tag;
        originNumber = number;
    }

    /** As XADD does, so that approximate trims take the same entries. */
    public void closeNodeIfDead() {
        tail.closeNodeIfDead();
    }

    public void expectKey(AppendRequest.Key key) {
        keys.reserveRoomFor(key);
        keys.announce(tail.nextOrdinal());
    }

    /** With the {@link #tags} that it was given. It is published with the next entry whose batch does not go on. */
    public void append(long idMillis, long idSequence, RawFields fields, boolean batchGoesOn) {
        appender.enter();
        try {
            boolean batched = batchGoesOn || appender.isBatching();
            if (batched) {
                appender.beginAdmitted();
            }

            entry.prepare();
            entry.open(idMillis, idSequence);
            if (origin != null) {
                entry.putOrigin(origin, originNumber);
            } else if (tags.length() > 0) {
                entry.putTags(tags);
            }
            entry.putFieldsOf(fields.node());
            appender.throwIfRefused(entry.commitInCall());
            if (batched && !batchGoesOn) {
                appender.throwIfRefused(appender.commitAdmitted());
            }
        } finally {
            appender.pause();
        }
    }

    @Override
    public boolean admits(long ordinal) {
        return true;
    }

    @Override
    public long plainUpTo() {
        return Long.MAX_VALUE;
    }

    @Override
    public long resultOf(long ordinal) {
        return ordinal;
    }

    @Override
    public MillraceException backPressure() {
        throw new IllegalStateException("A replica admits every entry.");
    }

    @Override
    public void published() {
        log.wakeSleepers();
    }

    @Override
    public void closed() {
        entry.discard();
    }

    @Override
    public void close() {
        appender.closeAsOwner();
    }
}
