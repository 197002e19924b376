package dev.millrace.internal.stage;

import dev.millrace.EntryBuilder;
import dev.millrace.Fields;
import dev.millrace.StreamId;
import dev.millrace.StreamProducer;
import dev.millrace.internal.append.Intake;
import dev.millrace.internal.append.LogWriter;
import dev.millrace.internal.clock.EventOrder;
import dev.millrace.internal.log.LogCursor;
import dev.millrace.internal.position.OpenRun;
import java.util.Arrays;
import org.agrona.CloseHelper;

/** How an active stage adds to its journal: as its only writer, or as one of a cluster's machines. */
abstract class JournalWriter implements AutoCloseable {
    protected final Wiring.Input place;
    protected final StageJournal journal;
    protected final Feed[] feeds;

    private JournalWriter(Wiring.Input place, StageJournal journal, Feed[] feeds) {
        this.place = place;
        this.journal = journal;
        this.feeds = feeds;
    }

    static JournalWriter open(Wiring wiring, Wiring.Input place, StageJournal journal, Feed[] feeds) {
        return wiring.everywhere
                ? new Proposing(place, journal, feeds, place.end().handle().producer(wiring.name))
                : new Recording(
                        place, journal, feeds, place.end().shared().take(false, "Only its stage may write to it."));
    }

    /** Returns once the note is synced. */
    final void note(Fields note) {
        place.end().log().store().space().draining(() -> append(note));
        place.end().sync().sync();
    }

    protected abstract boolean append(Fields note);

    /** After a take-over or a restore, when the notes have been read. */
    abstract void restart();

    /** When every run has been taken. Returns whether the stage may choose its steps as it goes. */
    abstract boolean planMore();

    /** Before anything is published for such a step, which takes this input up to {@code end}. */
    void record(Feed feed, long end) {}

    /** Puts the steps that have been recorded into the journal. */
    void closeRun() {}

    @Override
    public abstract void close();

    /**
     * Records a step by one store to the {@link OpenRun}, and appends the run at the end of the poll, when nobody is waiting for it.
     *
     * <p>A replay takes a run's entries in order of ID. So an entry that comes late, with an ID below the last, starts another run.
     */
    private static final class Recording extends JournalWriter {
        private final LogWriter writer;
        private final OpenRun run;
        private boolean isOpen;
        private long millis;
        private long sequence;
        private int slot;

        Recording(Wiring.Input place, StageJournal journal, Feed[] feeds, LogWriter writer) {
            super(place, journal, feeds);
            this.writer = writer;
            this.run = place.position().openRun();
        }

        @Override
        protected boolean append(Fields note) {
            closeRun();
            return writer.beginInMargin().putAll(note).commit() > 0;
        }

        @Override
        void restart() {
            isOpen = false;
            // If its inputs are lost and it had outputs, the stage finds that the journal is short.
            if (run.follows(journal.lastRun())
                    && Arrays.stream(feeds).allMatch(feed -> run.end(feed.slot) <= feed.position.lostFrom())) {
                appendRun();
            }
            if (!run.follows(-1)) {
                // After a power loss it can name an entry that the journal has yet to reach again.
                run.follow(-1);
                place.position().flush();
            }
        }

        @Override
        boolean planMore() {
            return true;
        }

        @Override
        void record(Feed feed, long end) {
            int order = StreamId.compare(feed.millis, feed.sequence, millis, sequence);
            if (order < 0 || (order == 0 && feed.slot < slot)) {
                closeRun();
            }
            if (!isOpen) {
                for (Feed each : feeds) {
                    run.setEnd(each.slot, each.next);
                }
                run.follow(journal.lastRun());
                isOpen = true;
            }
            run.setEnd(feed.slot, end);
            millis = feed.millis;
            sequence = feed.sequence;
            slot = feed.slot;
        }

        @Override
        void closeRun() {
            if (isOpen) {
                journal.skipOwnRun(appendRun());
                isOpen = false;
            }
        }

        private long appendRun() {
            EntryBuilder entry = writer.beginInMargin();
            for (Feed feed : feeds) {
                entry.put(StageJournal.RUN.get(feed.slot), run.end(feed.slot));
            }
            return entry.commit();
        }

        @Override
        public void close() {
            writer.closeAsOwner();
        }
    }

    /** Proposes runs, and takes no step before the cluster has put its run in the journal. So no machine has to take one back. */
    private static final class Proposing extends JournalWriter {
        private static final int LONGEST_RUN = 4096;

        private final StreamProducer producer;
        private final Scout[] scouts;
        // The thread's doorbell names the inputs, but it is the run that the stage waits for.
        private final Intake runs;

        /** Goes ahead of a {@link Feed}, to the end of what has been proposed. */
        private static final class Scout extends EventOrder.Input implements AutoCloseable {
            final LogCursor cursor;
            long next;

            Scout(Feed feed) {
                cursor = feed.log.newCursor(false);
            }

            @Override
            protected void look() {
                cursor.seekOrdinal(next);
                if (cursor.load()) {
                    found(cursor.view().idMillis(), cursor.view().idSequence());
                }
            }

            @Override
            public void close() {
                cursor.close();
            }
        }

        Proposing(Wiring.Input place, StageJournal journal, Feed[] feeds, StreamProducer producer) {
            super(place, journal, feeds);
            this.producer = producer;
            this.runs = Intake.ofAppends(place.end().inlet());
            this.scouts = Arrays.stream(feeds).map(Scout::new).toArray(Scout[]::new);
        }

        @Override
        protected boolean append(Fields note) {
            place.end().handle().append(note);
            restart();
            return true;
        }

        @Override
        void restart() {
            for (Scout scout : scouts) {
                scout.next = 0;
            }
        }

        @Override
        boolean planMore() {
            runs.joinThisThread();
            for (Feed feed : feeds) {
                feed.resume();
                scouts[feed.slot].next = Math.max(scouts[feed.slot].next, feed.next);
                scouts[feed.slot].forget();
            }
            int count = 0;
            for (int first; count < LONGEST_RUN && (first = EventOrder.first(scouts)) != EventOrder.NONE; count++) {
                scouts[first].next = scouts[first].cursor.ordinal() + 1;
                scouts[first].cursor.advance();
                scouts[first].forget();
            }
            if (count > 0) {
                propose();
            }
            return false;
        }

        private void propose() {
            boolean isSent = false;
            try {
                EntryBuilder entry = producer.begin();
                for (Feed feed : feeds) {
                    entry.put(StageJournal.RUN.get(feed.slot), scouts[feed.slot].next);
                }
                isSent = entry.tryCommit() > 0;
            } finally {
                if (!isSent) {
                    restart();
                }
            }
        }

        @Override
        public void close() {
            CloseHelper.closeAll(scouts);
            runs.close();
            producer.close();
        }
    }
}
