package dev.millrace.archive;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.AppendOptions;
import dev.millrace.ConsumerGroup;
import dev.millrace.EntryHandler;
import dev.millrace.EntryView;
import dev.millrace.Field;
import dev.millrace.Fields;
import dev.millrace.GroupConsumer;
import dev.millrace.MappedStream;
import dev.millrace.MillraceException;
import dev.millrace.MillraceException.Reason;
import dev.millrace.Name;
import dev.millrace.PendingQuery;
import dev.millrace.ReadOptions;
import dev.millrace.References;
import dev.millrace.Stage;
import dev.millrace.StoreOptions;
import dev.millrace.StreamId;
import dev.millrace.StreamReader;
import dev.millrace.StreamSettings;
import dev.millrace.StreamStore;
import dev.millrace.SyncMode;
import dev.millrace.Trim;
import dev.millrace.internal.store.Stores;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.agrona.concurrent.CachedEpochClock;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Each way of removing data, against each thing that still needs it, under default settings.
 *
 * <pre>
 * kept     the holder gets every entry that it needed
 * refused  the removal throws, and every entry is there
 * told     the holder is told of a gap of the right size, or its next call throws
 * named    the caller named the entry by its ID, as in Redis: the holder passes over that one, and the stream reports the ID
 * </pre>
 */
class RemovalTableTest {
    private static final String TABLE = """
                           GROUP  PENDING  REDRIVEN  HELD_LETTER  READER  STAGE  ARCHIVE  NO_DELETE
            RETAIN_COUNT   kept   kept     kept      kept         kept    kept   kept     refused
            RETAIN_BYTES   kept   kept     kept      kept         kept    kept   kept     refused
            RETAIN_AGE     kept   kept     kept      kept         kept    kept   kept     refused
            XTRIM          told   told     kept      kept         told    told   kept     refused
            XTRIM_ACKED    kept   kept     kept      kept         kept    kept   kept     refused
            XADD_MAXLEN    told   told     kept      kept         told    told   kept     refused
            XDEL           named  named    named     named        named   told   kept     refused
            XACKDEL        named  named    named     named        named   told   kept     refused
            XACKDEL_ACKED  kept   kept     kept      kept         kept    kept   kept     refused
            DEL            told   told     told      told         told    told   kept     refused
            EXPIRY         told   told     told      told         told    told   kept     refused
            RENAME_OVER    told   told     told      told         told    told   kept     refused
            """;

    private static final int ENTRIES = 100;
    private static final Name ORDERS = Name.of("orders");
    private static final Name HOLDER = Name.of("holder");
    private static final Field NUMBER = Field.of("n");
    private static final String PADDING = "x".repeat(2500);

    enum Removal {
        RETAIN_COUNT,
        RETAIN_BYTES,
        RETAIN_AGE,
        XTRIM,
        XTRIM_ACKED,
        XADD_MAXLEN,
        XDEL,
        XACKDEL,
        XACKDEL_ACKED,
        DEL,
        EXPIRY,
        RENAME_OVER
    }

    enum Holder {
        GROUP,
        PENDING,
        REDRIVEN,
        HELD_LETTER,
        READER,
        STAGE,
        ARCHIVE,
        NO_DELETE
    }

    private final CachedEpochClock clock = new CachedEpochClock();
    private final List<Throwable> failures = new ArrayList<>();
    private final Seen seen = new Seen();
    private Path archive;
    private StreamStore store;
    private MappedStream stream;
    private StreamId first;

    static Stream<Arguments> cells() {
        List<String[]> rows =
                TABLE.lines().map(line -> line.strip().split(" +")).toList();
        assertThat(rows).hasSize(Removal.values().length + 1);
        assertThat(rows.get(0)).hasSameSizeAs(Holder.values());
        return rows.stream()
                .skip(1)
                .flatMap(row -> IntStream.range(1, row.length)
                        .mapToObj(column -> Arguments.of(row[0], rows.get(0)[column - 1], row[column])));
    }

    @BeforeEach
    void fill(@TempDir Path root) {
        archive = root.resolve("archive");
        clock.update(1_700_000_000_000L);
        store = StreamStore.open(
                root.resolve("store"),
                StoreOptions.defaults()
                        .withClock(clock)
                        .withCallerHousekeeping(true)
                        .withSyncMode(SyncMode.ON_DEMAND)
                        .withErrorHandler(failures::add));
        stream = store.stream(ORDERS, StreamSettings.defaults().withMaxSegmentBytes(32 << 10));
        first = stream.append(Fields.of("n", "1", "key", "a"));
        IntStream.rangeClosed(2, ENTRIES)
                .forEach(n -> stream.append(Fields.of("n", Integer.toString(n), "padding", PADDING)));
    }

    @AfterEach
    void close() {
        store.close();
        assertThat(failures).isEmpty();
    }

    @ParameterizedTest(name = "{0} against {1}: {2}")
    @MethodSource("cells")
    void nothingIsMissingOrTheLossIsReported(Removal removal, Holder holder, String expected) {
        Runnable resume = hold(holder);
        boolean isRefused = isRefused(removal);
        clock.advance(Duration.ofHours(1).toMillis());
        Stores.catchUp(store);

        assertThat(outcomeOf(resume, holder, isRefused)).isEqualTo(expected);

        // Retention did want those entries, and takes them once the holder is done.
        if (removal.name().startsWith("RETAIN") && !isRefused) {
            Stores.catchUp(store);
            assertThat(stream.length()).isLessThan(ENTRIES);
        }
    }

    private String outcomeOf(Runnable resume, Holder holder, boolean isRefused) {
        try {
            resume.run();
        } catch (MillraceException e) {
            assertThat(e.reason()).as(e.getMessage()).isIn(Reason.DELETED, Reason.OUT_OF_STEP);
            return "told";
        }
        List<Long> missing = LongStream.rangeClosed(
                        1, holder == Holder.REDRIVEN || holder == Holder.HELD_LETTER ? 1 : ENTRIES)
                .boxed()
                .filter(number -> !seen.numbers.contains(number))
                .toList();
        if (missing.size() == seen.gap) {
            return seen.gap > 0 ? "told" : isRefused ? "refused" : "kept";
        }
        return missing.equals(List.of(1L)) && stream.info().maxDeletedId().equals(first) ? "named" : "lost " + missing;
    }

    /** Returns what has the holder go on, through the handles that it had. */
    private Runnable hold(Holder holder) {
        return switch (holder) {
            case GROUP, PENDING, REDRIVEN, HELD_LETTER -> holdInGroup(holder, stream.createGroup(HOLDER, StreamId.MIN));
            case READER -> {
                StreamReader reader = stream.reader(HOLDER);
                yield () -> drain(reader);
            }
            case STAGE -> {
                MappedStream output = store.stream("output");
                output.stage(HOLDER, stream).close();
                yield () -> {
                    try (Stage stage = output.stage(HOLDER, stream)) {
                        stage.poll((entry, out) -> seen.onEntry(entry), Integer.MAX_VALUE);
                    }
                };
            }
            case ARCHIVE -> {
                Archiver archiver = Archiver.open(stream, archive);
                yield () -> {
                    try (archiver) {
                        archiver.archive();
                    }
                    drain(Archive.open(archive).findStream(ORDERS).orElseThrow().readerAfter(StreamId.MIN));
                };
            }
            case NO_DELETE -> {
                stream.configure(settings -> settings.withNoDelete(true));
                yield () -> drain(stream.readerAfter(StreamId.MIN));
            }
        };
    }

    private void drain(StreamReader reader) {
        try (reader) {
            while (reader.poll(seen, Integer.MAX_VALUE) > 0) {
                Thread.onSpinWait();
            }
        }
    }

    private Runnable holdInGroup(Holder holder, ConsumerGroup group) {
        if (holder == Holder.PENDING) {
            group.read(HOLDER, ReadOptions.defaults());
        } else if (holder != Holder.GROUP) {
            group.configure(settings -> settings.withDeadLetterStream(Name.of("dead"))
                    .withOrderBy(holder == Holder.HELD_LETTER ? Field.of("key") : null));
            try (GroupConsumer consumer = group.consumer(HOLDER)) {
                consumer.poll(entry -> consumer.reject(entry, "no such account"), 1);
                consumer.poll(consumer::ack, ENTRIES);
            }
            Stores.catchUp(store);
            assertThat(group.info().deadLetters()).isEqualTo(1);
        }
        if (holder == Holder.REDRIVEN) {
            group.redriveAll();
        }

        return () -> {
            if (holder == Holder.HELD_LETTER) {
                group.redriveAll();
            }
            try (GroupConsumer consumer = group.consumer(HOLDER)) {
                consumer.poll(seen, Integer.MAX_VALUE);
            }
            if (holder == Holder.HELD_LETTER && seen.numbers.isEmpty()) {
                assertThat(group.deadLetters(StreamId.MIN, 1))
                        .as("the letter, which has a copy")
                        .hasSize(1);
            }
            group.pending(PendingQuery.all()).forEach(pending -> group.ack(pending.id()));
        };
    }

    private boolean isRefused(Removal removal) {
        try {
            remove(removal);
            return false;
        } catch (IllegalArgumentException | MillraceException e) {
            assertThat(e).hasMessageContaining("noDelete");
            return true;
        }
    }

    private void remove(Removal removal) {
        switch (removal) {
            case RETAIN_COUNT -> stream.configure(settings -> settings.withRetainEntries(10));
            case RETAIN_BYTES -> stream.configure(settings -> settings.withRetainBytes(128 << 10));
            case RETAIN_AGE -> stream.configure(settings -> settings.withRetainAge(Duration.ofMinutes(1)));
            case XTRIM -> stream.trim(Trim.toLength(10));
            case XTRIM_ACKED -> stream.trim(Trim.toLength(10).withReferences(References.ACKED));
            case XADD_MAXLEN ->
                stream.append(Fields.of("n", "0"), AppendOptions.defaults().withTrim(Trim.toLength(10)));
            case XDEL -> stream.delete(first);
            case XACKDEL, XACKDEL_ACKED -> {
                ConsumerGroup other = stream.createGroup("other", StreamId.MIN);
                other.read(HOLDER, ReadOptions.defaults());
                other.ackAndDelete(first, removal == Removal.XACKDEL ? References.KEEP : References.ACKED);
            }
            case DEL -> store.deleteStream(ORDERS);
            case EXPIRY -> stream.expireAt(Instant.ofEpochMilli(clock.time() + 1));
            case RENAME_OVER -> store.renameStream(store.stream("newer").name(), ORDERS);
        }
    }

    private static final class Seen implements EntryHandler {
        final Set<Long> numbers = new HashSet<>();
        long gap;

        @Override
        public void onEntry(EntryView entry) {
            numbers.add(entry.getLong(NUMBER));
        }

        @Override
        public void onGap(long missed) {
            gap += missed;
        }
    }
}
