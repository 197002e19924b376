package dev.millrace.internal.index;

import dev.millrace.EntryHandler;
import dev.millrace.EntryView;
import dev.millrace.Field;
import dev.millrace.StreamId;
import dev.millrace.StreamReader;
import dev.millrace.internal.context.OwnedHandle;
import dev.millrace.internal.log.LogCursor;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.node.RawFields;
import dev.millrace.internal.offheap.RefCounted;
import java.util.List;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;

/**
 * Reads in <i>rounds</i>. A round takes all the entries that have come since the last, and gives the newest of each key among them,
 * oldest first. The first starts at the beginning, so a snapshot and following are the same thing, with nothing between them.
 * A round is finished before the next is planned, so a busy key cannot starve the others.
 */
public final class LatestReader extends OwnedHandle implements StreamReader {
    // A longer round asks where the log ends, and looks at the heads.
    private static final int SHORT_ROUND = 1024;
    // Keys are remembered between rounds so as not to allocate them again.
    private static final int LEAST_REMEMBERED = 100_000;

    private final StreamIndex index;
    private final StreamLog log;
    private final Field field;
    private final RefCounted pin;
    private final LogCursor scout;
    private final LogCursor cursor;
    private final RawFields keptFields = new RawFields();

    private Gatherer gatherer;
    private long settingsVersion = -1;
    private boolean keeps;
    // The round: its ordinals, its rows, and how many of those are done.
    private long from = 1;
    private long to = 1;
    private List<Newest.Row> rows = List.of();
    private int done;
    // False until the first round, since what was trimmed before that is no gap.
    private boolean hasStarted;
    private @Nullable StreamId after;
    private long justShown;
    // Beyond the round, if an entry stood in for one that had gone.
    private long highestShown;

    /** {@code pin} keeps the log mapped. */
    public LatestReader(StreamIndex index, Field field, RefCounted pin) {
        super(index.log().store(), "reader");
        this.index = index;
        this.log = index.log();
        this.field = field;
        this.pin = pin;
        this.scout = log.newCursor(true);
        this.cursor = log.newCursor(false);
        this.gatherer = new Gatherer(index, field);
        pin.retain();
    }

    @Override
    public int poll(EntryHandler handler, int limit) {
        return read(handler, limit, true);
    }

    @Override
    public boolean peek(EntryHandler handler) {
        return read(handler, 1, false) > 0;
    }

    private int read(EntryHandler handler, int limit, boolean passes) {
        enter();
        try {
            log.requireNotDeleted();
            if (settingsVersion != log.control().settingsVersion()) {
                settingsVersion = log.control().settingsVersion();
                keeps = index.keeps(field);
            }
            int count = show(handler, limit, passes);
            if (count == 0 && limit > 0 && done == rows.size()) {
                plan(handler);
                count = show(handler, limit, passes);
            }
            return count;
        } finally {
            leave();
        }
    }

    private void plan(EntryHandler handler) {
        if (isAtGap()) {
            long resume = log.trimmedBelow();
            handler.onGap(resume - to);
            to = resume;
        }
        if (highestShown < to
                && gatherer.newest.rows().size()
                        > Math.max(LEAST_REMEMBERED, log.settings().maxKeptKeys())) {
            gatherer = new Gatherer(index, field);
        }
        rows = List.of();
        done = 0;
        try {
            gather();
        } catch (RuntimeException | Error e) {
            forgetRound();
            throw e;
        }
        if (rows.isEmpty() && to > from) {
            // It may be left in a segment that is trimmed long before the next key comes.
            cursor.unpin();
        }
    }

    private void forgetRound() {
        gatherer.newest.rows().forEach(row -> row.ordinal = Search.NONE);
    }

    private boolean isAtGap() {
        return hasStarted && !keeps && to < log.trimmedBelow();
    }

    private void gather() {
        List<Newest.Row> risen = gatherer.newest.listFrom(to);
        long reached = hasStarted ? gatherer.add(scout, keeps, to, to + SHORT_ROUND, Integer.MAX_VALUE) : to;
        if (!hasStarted || reached >= to + SHORT_ROUND) {
            reached = gatherer.addHeads(reached);
            reached = gatherer.add(scout, keeps, reached, log.lastOrdinal() + 1, Integer.MAX_VALUE);
            for (Newest.Row row : risen) {
                gatherer.correct(row, keeps, to, reached, cursor);
            }
        }
        if (isAtGap()) {
            // A trim has overtaken the scout. The next poll tells of it.
            forgetRound();
            return;
        }
        hasStarted = true;
        risen.sort(null);
        rows = risen;
        from = to;
        to = reached;
    }

    private int show(EntryHandler handler, int limit, boolean passes) {
        int count = 0;
        while (count < limit && done < rows.size() && !peekClosed()) {
            Newest.Row row = rows.get(done);
            justShown = Search.NONE;
            show(row, handler);
            count += justShown == Search.NONE ? 0 : 1;
            if (passes || justShown == Search.NONE) {
                row.shown = Math.max(row.shown, justShown);
                highestShown = Math.max(highestShown, justShown);
                done++;
            }
        }
        return count;
    }

    private void show(Newest.Row row, EntryHandler handler) {
        if (row.ordinal == Search.NONE) {
            return;
        }
        if (row.ordinal >= index.floor(keeps)) {
            cursor.seekOrdinal(row.ordinal);
            if (cursor.load() && cursor.ordinal() == row.ordinal && !cursor.isDeleted()) {
                show(row, cursor.view(), handler);
                return;
            }
        }
        if (!keeps && from > 1 && row.ordinal < log.trimmedBelow()) {
            handler.onGap(1);
        } else if (!keeps
                || index.showKept(
                                field,
                                row.key,
                                row.ordinal,
                                row.ordinal + 1,
                                keptFields,
                                entry -> show(row, entry, handler))
                        == Search.NONE) {
            // It has been deleted or replaced since the round was planned. Its key must not be missing from the round.
            index.showLatest(field, row.key, from, false, cursor, keptFields, entry -> show(row, entry, handler));
        }
    }

    private void show(Newest.Row row, EntryView entry, EntryHandler handler) {
        if (entry.ordinal() > row.shown
                && (after == null
                        || StreamId.compare(entry.idMillis(), entry.idSequence(), after.millis(), after.sequence())
                                > 0)) {
            handler.onEntry(entry);
            justShown = entry.ordinal();
        }
    }

    @Override
    public void seekAfter(long idMillis, long idSequence) {
        enter();
        try {
            log.requireNotDeleted();
            StreamId id = new StreamId(idMillis, idSequence);
            boolean isStart = id.equals(StreamId.MIN);
            long ordinal = scout.firstOrdinalAfter(idMillis, idSequence);
            // The IDs of kept entries are in no segment.
            restartAt(isStart || (index.keeps(field) && scout.mayFollowUnlinked(idMillis, idSequence)) ? 1 : ordinal);
            hasStarted = !isStart;
            after = isStart ? null : id;
        } finally {
            leave();
        }
    }

    @Override
    public void seekToEnd() {
        enter();
        try {
            log.requireNotDeleted();
            restartAt(log.lastOrdinal() + 1);
            hasStarted = true;
            after = null;
        } finally {
            leave();
        }
    }

    private void restartAt(long ordinal) {
        gatherer = new Gatherer(index, field);
        rows = List.of();
        done = 0;
        from = to = ordinal;
        highestShown = 0;
    }

    @Override
    public void recordError(@Nullable String error) {
        throw new IllegalStateException("Only a named reader has a place for errors.");
    }

    @Override
    protected void free() {
        CloseHelper.closeAll(scout, cursor, pin);
    }
}
