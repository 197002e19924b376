package dev.millrace.cluster.internal.state;

import dev.millrace.GroupSettings;
import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.ScheduledEntry;
import dev.millrace.Value;
import dev.millrace.cluster.internal.lanes.Run;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.node.RawFields;
import dev.millrace.internal.schedule.Label;
import dev.millrace.internal.schedule.Tickets;
import dev.millrace.internal.upgrade.OldFields;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * The rules of a log that 0.2.0 began, which kept scheduled entries and values in its snapshots. They hold until the log
 * changes its version, and these move to the store's files.
 */
final class FirstRules implements Rules {
    static final int VERSION = 1;

    private static final long MOST_SCHEDULED_BYTES = 256 << 20;
    private static final int BYTES_AROUND_AN_ENTRY = 200;
    private static final long MOST_VALUE_BYTES = 64 << 20;
    private static final int BYTES_AROUND_A_VALUE = 24;
    private static final int MOST_DUE_AT_ONCE = 1024;
    private static final int SHELF_BITS = 127;

    private final State state;
    private final Applier applier;
    private final Run run = new FirstRun();
    private final Map<StreamState, Timetable> timetables = new HashMap<>();
    private final Map<Name, Value> values = new LinkedHashMap<>();
    // With those that have expired.
    private long valueBytes;
    private long firstExpiryMillis;

    FirstRules(State state, Applier applier) {
        this.state = state;
        this.applier = applier;
    }

    @Override
    public int version() {
        return VERSION;
    }

    @Override
    public GroupSettings groupDefaults() {
        return GroupSettings.defaults().withTakeoverOnDeath(false).withHoldKey(false);
    }

    @Override
    public void requireCurrent() {
        throw new MillraceException(
                MillraceException.Reason.UNAVAILABLE,
                "The cluster has yet to finish its upgrade. Try again once it has.");
    }

    @Override
    public Run run() {
        return run;
    }

    @Override
    public int sizeOf(RawFields entry) {
        return OldFields.bytesOf(entry);
    }

    /** It can be repeated, since a ticket that is there is passed over, and so are values that have changed since. */
    void moveTo(Rules next) {
        state.countsEachStream = false;
        state.byName.values().forEach(stream -> stream.senders.values().forEach(Sender::forgetHashes));
        state.byName
                .values()
                .forEach(stream -> of(stream).byTicket.values().forEach(entry -> next.schedule(stream, entry)));
        applier.onValues(files -> {
            if (files.stamp() <= state.commands) {
                values.forEach((key, value) -> files.compareAndExchange(
                        key, Optional.empty(), Optional.of(value), state.nowMillis, state.commands));
            }
            return true;
        });
    }

    private Timetable of(StreamState stream) {
        return timetables.computeIfAbsent(stream, absent -> new Timetable());
    }

    @Override
    public long nextTicket(StreamState stream) {
        return Tickets.after(stream.lastTicket | SHELF_BITS, state.nowMillis);
    }

    @Override
    public void schedule(StreamState stream, ScheduledEntry entry) {
        if (state.byName.values().stream().mapToLong(each -> of(each).bytes).sum() > MOST_SCHEDULED_BYTES) {
            throw new IllegalStateException("The limit on scheduled entries has been reached.");
        }
        of(stream).add(entry);
    }

    @Override
    public boolean cancel(StreamState stream, long ticket) {
        return of(stream).remove(ticket);
    }

    @Override
    public void appendDue(PacketReader command) {
        for (StreamState stream : state.byName.values()) {
            NavigableSet<ScheduledEntry> waiting = of(stream).byDue;
            for (int left = MOST_DUE_AT_ONCE;
                    left > 0
                            && stream.hasRoom()
                            && !waiting.isEmpty()
                            && waiting.first().due().toEpochMilli() <= state.nowMillis;
                    left--) {
                ScheduledEntry entry = waiting.first();
                of(stream).remove(entry.ticket());
                applier.appendScheduled(stream, entry.ticket(), Label.NONE, entry.fields());
            }
        }
    }

    @Override
    public Optional<Value> exchange(Name key, Optional<Value> expected, Optional<Value> next) {
        if (valueBytes > MOST_VALUE_BYTES && firstExpiryMillis <= state.nowMillis) {
            firstExpiryMillis = Long.MAX_VALUE;
            Map.copyOf(values)
                    .forEach((name, value) -> put(name, Optional.of(value).filter(this::isLive)));
        }
        Optional<Value> present = Optional.ofNullable(values.get(key)).filter(this::isLive);
        if (present.equals(expected)
                && (valueBytes <= MOST_VALUE_BYTES || bytesOf(key, next) <= bytesOf(key, present))) {
            put(key, next);
        }
        return present;
    }

    private boolean isLive(Value value) {
        return expiryOf(value) > state.nowMillis;
    }

    private static long expiryOf(Value value) {
        return value.expiresAt().map(Instant::toEpochMilli).orElse(Long.MAX_VALUE);
    }

    private void put(Name key, Optional<Value> value) {
        Value before = value.isPresent() ? values.put(key, value.get()) : values.remove(key);
        valueBytes += bytesOf(key, value) - bytesOf(key, Optional.ofNullable(before));
        firstExpiryMillis =
                Math.min(firstExpiryMillis, value.map(FirstRules::expiryOf).orElse(Long.MAX_VALUE));
    }

    private static int bytesOf(Name key, Optional<Value> value) {
        return value.map(present -> BYTES_AROUND_A_VALUE + key.toBytes().length + present.bytes().length)
                .orElse(0);
    }

    @Override
    public void saveStream(StreamState stream, PacketWriter snapshot) {
        Set<ScheduledEntry> waiting = of(stream).byDue;
        snapshot.put(waiting.size()).put(waiting.size());
        waiting.forEach(entry ->
                snapshot.put(entry.ticket()).put(entry.due().toEpochMilli()).put(entry.fields()));
    }

    @Override
    public void loadStream(StreamState stream, PacketReader snapshot) {
        snapshot.number();
        for (int left = snapshot.count(); left > 0; left--) {
            of(stream)
                    .add(new ScheduledEntry(
                            snapshot.number(), Instant.ofEpochMilli(snapshot.number()), snapshot.fields()));
        }
    }

    @Override
    public void save(PacketWriter snapshot) {
        PacketWriter all = new PacketWriter();
        values.forEach((key, value) -> all.put(key).put(Optional.of(value)));
        snapshot.put(all.toBytes());
    }

    @Override
    public void load(PacketReader snapshot) {
        state.countsEachStream = true;
        for (PacketReader saved = snapshot.part(); saved.hasMore(); ) {
            put(saved.name(), saved.value());
        }
    }

    private static final class Timetable {
        final NavigableSet<ScheduledEntry> byDue =
                new TreeSet<>(Comparator.comparing(ScheduledEntry::due).thenComparingLong(ScheduledEntry::ticket));
        final Map<Long, ScheduledEntry> byTicket = new TreeMap<>();
        long bytes;

        void add(ScheduledEntry entry) {
            byDue.add(entry);
            byTicket.put(entry.ticket(), entry);
            bytes += BYTES_AROUND_AN_ENTRY + OldFields.bytesOf(RawFields.of(entry.fields()));
        }

        boolean remove(long ticket) {
            ScheduledEntry entry = byTicket.remove(ticket);
            if (entry != null) {
                byDue.remove(entry);
                bytes -= BYTES_AROUND_AN_ENTRY + OldFields.bytesOf(RawFields.of(entry.fields()));
            }
            return entry != null;
        }
    }

    /** Entries as 0.2.0 logged them: for each its number, its shape and its content. */
    private static final class FirstRun implements Run {
        private final RawFields fields = new OldFields();
        private PacketReader whole = new PacketReader(new byte[0]);
        private PacketReader rest = whole;
        private long number;
        private Shape shape = Shape.LAST;
        private long from;

        @Override
        public void wrap(PacketReader command, boolean isStage) {
            whole = command;
            rewind();
        }

        @Override
        public void rewind() {
            rest = whole.copy();
        }

        @Override
        public boolean next() {
            if (!rest.hasMore()) {
                return false;
            }
            number = rest.number();
            shape = rest.oneOf(Shape.values());
            if (shape == Shape.POSITION) {
                from = rest.number();
            } else {
                fields.read(rest);
            }
            return true;
        }

        @Override
        public long number() {
            return number;
        }

        @Override
        public Shape shape() {
            return shape;
        }

        @Override
        public long from() {
            return from;
        }

        @Override
        public RawFields fields() {
            return fields;
        }
    }
}
