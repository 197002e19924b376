package dev.millrace.internal.stage;

import dev.millrace.EntryView;
import dev.millrace.Field;
import dev.millrace.Fields;
import dev.millrace.Name;
import dev.millrace.StageBuilder;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.log.LogCursor;
import dev.millrace.internal.log.StreamLog;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Reads a stage's journal: an ordinary stream, from which every replay takes the same inputs in the same order.
 *
 * <pre>
 * in0, in1, ...  a run: for each input, the first ordinal beyond it. Its steps are the entries up to there, in order of ID.
 * plan           a {@link Plan}
 * move           a {@link Move}
 * turn           the step after which the moves before it apply. It ends the runs before it.
 * letter         a {@link Letter}
 * timers         the handler has used timers
 * </pre>
 *
 * <p>A run that reaches no further than an earlier one adds nothing, so any number of machines may propose them. The other entries are
 * <i>notes</i>. One can bear on a run that came before it, so they are all read before any run is.
 */
public final class StageJournal implements AutoCloseable {
    static final List<Field> RUN = IntStream.range(0, StageBuilder.MOST_STREAMS)
            .mapToObj(slot -> Field.of("in" + slot))
            .toList();

    private static final Field PLAN = Field.of("plan");
    private static final Field MOVE = Field.of("move");
    private static final Field TURN = Field.of("turn");
    private static final Field LETTER = Field.of("letter");
    private static final Field TIMERS = Field.of("timers");

    /** Moves that apply after this step. {@code ordinal} is its note's, or 0. */
    record Turn(long ordinal, long step, List<Move> moves) {}

    private record Noted(long ordinal, Letter letter) {}

    /** Those that the stage has yet to come to. */
    final Deque<Turn> turns = new ArrayDeque<>();

    private final Name stage;
    private final LogCursor notes;
    private final LogCursor runs;
    private final List<Move> unsettled = new ArrayList<>();
    private final Map<Integer, Deque<Noted>> letters = new HashMap<>();
    private @Nullable Plan plan;
    private long nextNote;
    private long nextRun;
    private long lastRun;
    private boolean usesTimers;

    public StageJournal(Name stage, StreamLog log) {
        this.stage = stage;
        this.notes = log.newCursor(false);
        this.runs = log.newCursor(false);
    }

    public static Name nameOf(Name stage) {
        return streamName(stage, "journal");
    }

    public static Name streamName(Name stage, String kind) {
        byte[] before = "stage:".getBytes(StandardCharsets.UTF_8);
        byte[] after = (":" + kind).getBytes(StandardCharsets.UTF_8);
        return Name.of(ByteBuffer.allocate(before.length + stage.toBytes().length + after.length)
                .put(before)
                .put(stage.toBytes())
                .put(after)
                .array());
    }

    public static Fields noteOf(Plan plan) {
        return note(PLAN, plan.writeTo(new PacketWriter()));
    }

    public static Fields noteOf(Move move) {
        return note(MOVE, move.writeTo(new PacketWriter()));
    }

    static Fields noteOf(Letter letter) {
        PacketWriter packet = new PacketWriter().put(letter.slot()).put(letter.ordinal());
        return note(LETTER, packet.put(letter.stream()).put(letter.attempts()).put(letter.reason()));
    }

    static Fields noteOfTurn(long step) {
        return note(TURN, new PacketWriter().put(step));
    }

    static Fields noteOfTimers() {
        return note(TIMERS, new PacketWriter().put(true));
    }

    private static Fields note(Field kind, PacketWriter content) {
        return Fields.ofBytes(List.of(kind.toBytes(), content.toBytes()));
    }

    /** Forgets what it has read, and reads the notes from a snapshot's bookmark on, or from the start. */
    public void readFrom(Snapshot.@Nullable Bookmark bookmark) {
        turns.clear();
        unsettled.clear();
        letters.clear();
        plan = bookmark == null ? null : bookmark.plan();
        nextNote = nextRun = bookmark == null ? 1 : bookmark.ordinal();
        lastRun = bookmark == null ? 0 : bookmark.lastRun();
        usesTimers = bookmark != null && bookmark.usesTimers();
        readNotes();
    }

    /** Returns whether there were any. */
    boolean readNotes() {
        boolean any = false;
        for (; load(notes, nextNote); notes.advance(), nextNote++) {
            if (isRun(notes.view())) {
                lastRun = nextNote;
            } else {
                read(notes.view());
                any = true;
            }
        }
        return any;
    }

    private static boolean isRun(EntryView entry) {
        return entry.indexOf(RUN.get(0)) >= 0;
    }

    private boolean load(LogCursor cursor, long ordinal) {
        cursor.seekOrdinal(ordinal);
        boolean loaded = cursor.load();
        if (cursor.ordinal() != ordinal || (loaded && !cursor.isLive())) {
            throw OutOfStep.of(
                    stage,
                    "needs entries of its journal that are gone, since it has no later snapshot that it can use",
                    "If load has failed, mend that. " + OutOfStep.START_AFRESH);
        }
        return loaded;
    }

    private void read(EntryView note) {
        if (note.indexOf(PLAN) >= 0) {
            Plan noted = Plan.read(contentOf(note, PLAN));
            plan = plan == null || noted.version() > plan.version() ? noted : plan;
        } else if (note.indexOf(MOVE) >= 0) {
            unsettled.add(Move.read(contentOf(note, MOVE)));
        } else if (note.indexOf(TURN) >= 0 && !unsettled.isEmpty()) {
            turns.add(new Turn(nextNote, contentOf(note, TURN).number(), List.copyOf(unsettled)));
            unsettled.clear();
            lastRun = nextNote;
        } else if (note.indexOf(LETTER) >= 0) {
            PacketReader from = contentOf(note, LETTER);
            Letter letter = new Letter((int) from.number(), from.number(), from.name(), from.number(), from.text());
            letters.computeIfAbsent(letter.slot(), slot -> new ArrayDeque<>()).add(new Noted(nextNote, letter));
        } else {
            usesTimers |= note.indexOf(TIMERS) >= 0;
        }
    }

    private static PacketReader contentOf(EntryView note, Field kind) {
        return new PacketReader(note.getBytes(kind));
    }

    /** Null until the stage has been created. */
    public @Nullable Plan plan() {
        return plan;
    }

    boolean usesTimers() {
        return usesTimers;
    }

    /** Whether moves are waiting for an active stage to note their turn. */
    boolean awaitsTurn() {
        return !unsettled.isEmpty();
    }

    /** The ordinal after the last that it has read. */
    long end() {
        return nextNote;
    }

    /** The ordinal of the entry that an open run follows. */
    long lastRun() {
        return lastRun;
    }

    private long nextTurn() {
        return turns.isEmpty() ? Long.MAX_VALUE : turns.getFirst().ordinal;
    }

    /** Raises the inputs' limits to those of the next run; false if there is none before the next turn. */
    boolean takeRun(Feed[] feeds) {
        while (nextRun < Math.min(nextNote, nextTurn()) && load(runs, nextRun)) {
            nextRun++;
            if (isRun(runs.view())) {
                for (Feed feed : feeds) {
                    feed.limit = Math.max(feed.limit, runs.view().getLong(RUN.get(feed.slot), 0));
                }
                return true;
            }
        }
        return false;
    }

    Turn takeTurn() {
        Turn turn = turns.removeFirst();
        nextRun = Math.max(nextRun, turn.ordinal + 1);
        letters.values().forEach(noted -> noted.removeIf(letter -> letter.ordinal < turn.ordinal));
        letters.values().removeIf(Deque::isEmpty);
        return turn;
    }

    /** For the only writer, which has appended a run of steps that it has taken. */
    void skipOwnRun(long ordinal) {
        lastRun = ordinal;
        nextNote = nextRun = ordinal + 1;
    }

    /** The letter for the entry that this input has next, if there is one. */
    @Nullable
    Letter letterFor(Feed feed) {
        Deque<Noted> noted = letters.isEmpty() ? null : letters.get(feed.slot);
        while (noted != null
                && noted.getFirst().ordinal < nextTurn()
                && noted.getFirst().letter.ordinal() <= feed.next) {
            if (noted.getFirst().letter.ordinal() == feed.next) {
                return noted.getFirst().letter;
            }
            noted.removeFirst();
            noted = noted.isEmpty() ? null : noted;
            letters.values().removeIf(Deque::isEmpty);
        }
        return null;
    }

    /** Whether no note bears on a step that the stage has yet to take. */
    boolean isSettled(Feed[] feeds) {
        for (Feed feed : feeds) {
            letterFor(feed);
        }
        return turns.isEmpty() && unsettled.isEmpty() && letters.isEmpty();
    }

    /** The ordinal after the last run that has been taken. */
    long nextRun() {
        return nextRun;
    }

    /** Lets go of the segments, which a trim may unlink. It can be read again. */
    @Override
    public void close() {
        notes.unpin();
        runs.unpin();
    }
}
