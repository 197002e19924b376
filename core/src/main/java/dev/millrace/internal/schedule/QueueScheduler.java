package dev.millrace.internal.schedule;

import dev.millrace.EntryBuilder;
import dev.millrace.StreamScheduler;
import dev.millrace.internal.context.OwnedHandle;
import dev.millrace.internal.log.StreamLog;
import org.agrona.CloseHelper;
import org.agrona.concurrent.UnsafeBuffer;

/** One thread's way to add to a queue. It holds no role, and no page between calls. */
public class QueueScheduler extends OwnedHandle implements StreamScheduler {
    private final StreamLog log;
    private final TimerQueue queue;
    private final Draft draft;
    private final AutoCloseable pin;

    /** Takes over {@code pin}, which keeps the stream mapped. */
    public QueueScheduler(TimerQueue queue, AutoCloseable pin) {
        super(queue.log.store(), "scheduler");
        this.log = queue.log;
        this.queue = queue;
        this.pin = pin;
        this.draft = new Draft(log) {
            @Override
            protected long submit(UnsafeBuffer entry, long dueMillis, boolean throwsIfFull) {
                enter();
                try {
                    log.requireNotDeleted();
                    return add(entry, dueMillis, throwsIfFull);
                } finally {
                    leave();
                }
            }
        };
    }

    /** Takes the finished record, and returns what the commit does. */
    protected long add(UnsafeBuffer entry, long dueMillis, boolean throwsIfFull) {
        return queue.add(entry, Label.NONE, Fate.WAITING | dueMillis, 0, throwsIfFull);
    }

    @Override
    public EntryBuilder begin(long dueMillis) {
        draft.abort();
        enterToStage();
        try {
            log.requireNotDeleted();
            return draft.begin(dueMillis, log.settings().maxEntryBytes());
        } finally {
            leave();
        }
    }

    @Override
    protected void free() {
        CloseHelper.close(pin);
    }
}
