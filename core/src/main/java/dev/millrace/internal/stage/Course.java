package dev.millrace.internal.stage;

import dev.millrace.Fields;
import dev.millrace.internal.clock.EventOrder;
import dev.millrace.internal.position.History;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;

/**
 * The order in which a stage takes its inputs. Each ordinal that it passes, in any input, is one <i>step</i>. So with one input, and no
 * move back, a step's number is its entry's ordinal.
 *
 * <p>It first takes the steps that are laid down: by the journal's runs or, while there is only one input, by that input itself. Then an
 * active stage is <i>live</i>, and chooses as it goes.
 */
final class Course implements AutoCloseable {
    private static final long NEVER = Long.MAX_VALUE;

    final Feed[] feeds;

    /** The last that was taken. */
    long step;

    private final Wiring wiring;
    private final @Nullable StageJournal journal;
    private final Deque<StageJournal.Turn> turns;
    private @Nullable JournalWriter writer;
    private long soloUntil = NEVER;
    private long turnAt = NEVER;
    private long unneededUpTo;
    // What has been published: a standby goes no further, and an active stage must find all these steps.
    private long published;
    private boolean isActive;
    private boolean isLive;

    Course(Wiring wiring, @Nullable StageJournal journal) {
        this.wiring = wiring;
        this.journal = journal;
        this.turns = journal == null ? new ArrayDeque<>() : journal.turns;
        this.feeds = IntStream.range(0, wiring.inputs.size())
                .mapToObj(slot -> new Feed(wiring, slot))
                .toArray(Feed[]::new);
    }

    /** Goes to this step, at which the inputs had these ordinals next. The journal has just been read from there. */
    void goTo(long at, long[] next, long soloUpTo, List<History.Skip> skips) {
        step = at;
        soloUntil = soloUpTo;
        for (Feed feed : feeds) {
            feed.moveTo(next[feed.slot]);
            feed.limit = 0;
        }
        if (journal == null) {
            turns.clear();
        }
        for (int i = skips.size() - 1; i >= 0 && skips.get(i).from() > at; i--) {
            History.Skip skip = skips.get(i);
            turns.addFirst(
                    new StageJournal.Turn(0, skip.from() - 1, List.of(Move.forward(feeds[0].identity, skip.to()))));
        }
        turnsChanged();
    }

    /** Call it when the journal has had notes, too. */
    void turnsChanged() {
        turnAt = turns.isEmpty() ? NEVER : turns.getFirst().step();
        List<Move> ahead = turns.stream().flatMap(turn -> turn.moves().stream()).toList();
        for (Feed feed : feeds) {
            feed.acceptLossesOf(ahead);
        }
        // Only its own notes come to a live stage with several inputs.
        isLive &= turns.isEmpty() && feeds.length > 1;
    }

    /** The steps up to here cannot be taken as they were, because a move has accepted the loss of some of their inputs. */
    long lossyUpTo() {
        return turns.stream()
                .filter(turn -> turn.moves().stream().anyMatch(Move::isLossy))
                .mapToLong(StageJournal.Turn::step)
                .max()
                .orElse(0);
    }

    /** Whether another machine has moved it at a step that it has gone beyond. */
    boolean hasMissedTurn() {
        return step > turnAt;
    }

    void takeOver() {
        if (journal != null) {
            writer = JournalWriter.open(wiring, Objects.requireNonNull(wiring.journal), journal, feeds);
        }
        isActive = true;
    }

    /** Has it take the steps up to {@code last} as they are laid down. It need not stop for those up to {@code unneeded}. */
    void follow(long last, long unneeded) {
        published = last;
        unneededUpTo = unneeded;
        isLive = false;
    }

    /** Saves what the stage before it, or this one before its restore, had recorded. */
    void restartJournal() {
        Objects.requireNonNull(writer).restart();
    }

    void note(Fields note) {
        Objects.requireNonNull(writer).note(note);
    }

    boolean isCaughtUp() {
        return Math.max(step, unneededUpTo) >= published;
    }

    boolean hasTakenAll() {
        return step >= published;
    }

    /** Whether the handler has any use for the next step. */
    boolean isNeeded() {
        return step >= unneededUpTo;
    }

    void beforePoll() {
        for (Feed feed : feeds) {
            feed.beforePoll();
        }
        if (wiring.journal != null) {
            wiring.journal.end().log().requireNotDeleted();
        }
    }

    /** The input whose entry is the next step; null if there is none yet. */
    @Nullable
    Feed next() {
        while (isLive || prepare()) {
            Feed feed;
            if (step < soloUntil) {
                feed = feeds[0].peek() ? feeds[0] : null;
            } else {
                int first = EventOrder.first(feeds);
                feed = first == EventOrder.NONE ? null : feeds[first];
            }
            if (feed == null || !feed.isHole()) {
                return feed;
            }
            long most = step < soloUntil ? soloUntil - step : feed.limit - feed.next;
            long end = feed.next + Math.min(feed.holeEnd() - feed.next, Math.min(most, turnAt - step));
            record(feed, end);
            jump(feed, end);
        }
        return null;
    }

    /** Goes as far as it can without an entry for the handler. */
    void prepareUnlessLive() {
        if (!isLive) {
            prepare();
        }
    }

    /** Finds what is laid down for the next step, and returns whether that may be taken. */
    private boolean prepare() {
        while (true) {
            long unneeded = Math.min(unneededUpTo, turnAt);
            if (step >= turnAt) {
                turn();
            } else if (step >= published && !isActive) {
                return false;
            } else if (step < soloUntil && step < unneeded) {
                skipTo(feeds[0], feeds[0].next + Math.min(unneeded, soloUntil) - step);
            } else if (step < soloUntil) {
                return step < published || turnAt != NEVER || feeds.length > 1 || goLive();
            } else if (stepsInRun() > 0) {
                if (step + stepsInRun() > unneeded) {
                    return true;
                }
                for (Feed feed : feeds) {
                    skipTo(feed, Math.max(feed.next, feed.limit));
                }
            } else if (!Objects.requireNonNull(journal).takeRun(feeds)) {
                if (turnAt == NEVER) {
                    return isActive && Objects.requireNonNull(writer).planMore() && goLive();
                }
                turn();
            }
        }
    }

    long stepsInRun() {
        long steps = 0;
        for (Feed feed : feeds) {
            steps += isLive ? 0 : Math.max(0, feed.limit - feed.next);
        }
        return steps;
    }

    private boolean goLive() {
        if (step < published) {
            throw OutOfStep.of(
                    wiring.name,
                    "has outputs for %d steps that its journal has lost, as in a power loss"
                            .formatted(published - step),
                    "Decide about those outputs, which 'tail --origin' shows. " + OutOfStep.MOVE + ", in each input");
        }
        for (Feed feed : feeds) {
            feed.resume();
            feed.limit = NEVER;
        }
        CloseHelper.close(journal);
        isLive = true;
        return true;
    }

    private void turn() {
        StageJournal.Turn turn = journal == null ? turns.removeFirst() : journal.takeTurn();
        step = Math.max(step, turn.step());
        for (Feed feed : feeds) {
            for (Move move : turn.moves()) {
                if (move.input() == feed.identity) {
                    step += Math.max(0, move.to() - feed.next);
                    feed.moveTo(move.to());
                    feed.position.holdFrom(move.to());
                    feed.position.acceptDeleted(move.deletedUpTo());
                }
            }
            feed.limit = 0;
        }
        turnsChanged();
    }

    private void skipTo(Feed feed, long end) {
        feed.requireNotLost(end);
        jump(feed, end);
    }

    private void jump(Feed feed, long end) {
        step += end - feed.next;
        feed.moveTo(end);
    }

    /** Before anything is published for the steps that take this input up to {@code end}. */
    void record(Feed feed, long end) {
        if (isActive && step >= published) {
            feed.position.setNext(end);
        }
        if (isLive && feeds.length > 1) {
            Objects.requireNonNull(writer).record(feed, end);
        }
    }

    /** For a step that has failed. */
    void takeBack(Feed feed) {
        if (isActive && step >= published) {
            feed.position.setNext(feed.next);
        }
    }

    void advance(Feed feed) {
        feed.advance();
        step++;
    }

    void closeRun() {
        if (writer != null) {
            writer.closeRun();
            writer.place.position().setNext(writer.journal.end());
        }
    }

    void giveUp() {
        CloseHelper.close(writer);
        writer = null;
        isActive = false;
    }

    @Override
    public void close() {
        giveUp();
        CloseHelper.close(journal);
        CloseHelper.closeAll(feeds);
    }
}
