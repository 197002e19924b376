package dev.millrace.cli.internal.export;

import dev.millrace.Entry;
import dev.millrace.EntryHandler;
import dev.millrace.EntryView;
import dev.millrace.Field;
import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.StreamReader;
import dev.millrace.cli.internal.shell.Subcommand;
import dev.millrace.internal.text.Units;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "tail",
        header = "Print a stream's last entries, and with -f those that follow.",
        description = "--dir may be an archive.",
        footer = {
            "  millrace tail orders",
            "  millrace tail -f -n 0 --json orders",
            "  millrace tail -f quotes --latest symbol",
            "  millrace tail -f orders fills --where symbol=ES* --from -1m"
        })
public final class TailCommand extends Subcommand {
    private static final int DEFAULT_COUNT = 10;
    private static final long IDLE_MILLIS = 20;

    @Mixin
    private Selection selection = new Selection();

    @Option(
            names = {"-n", "--entries"},
            paramLabel = "N",
            description = "How many of the last entries. Default: 10, or all with --from or --latest.")
    private @Nullable Integer count;

    @Option(
            names = {"-f", "--follow"},
            description = "Keep printing entries as they are appended.")
    private boolean follow;

    @Option(names = "--json", description = "Print JSON Lines, as export does.")
    private boolean json;

    @Option(
            names = "--latest",
            paramLabel = "FIELD",
            description =
                    "Only the newest entry of each of this field's values, in one stream of a store. With -f, it skips those that are stale.")
    private @Nullable Name latestBy;

    private record Place(StreamId id, int source) {}

    @Override
    public Integer call() throws IOException, InterruptedException {
        require(count == null || count >= 0, "-n must be 0 or more");
        return selection.open(directory(), sources -> {
            EntryWriter writer = json ? new JsonLinesWriter(console().out()) : new TextWriter(console());
            if (latestBy != null) {
                MappedStream stream = sources.size() == 1 && !selection.startsInArchive()
                        ? sources.get(0).live()
                        : null;
                require(stream != null, "--latest takes one stream, and no archive");
                showLatest(Objects.requireNonNull(stream), Field.of(latestBy.toBytes()), writer);
                return 0;
            }
            List<StreamId> ends = sources.stream().map(Source::lastId).toList();
            try (Walk walk = new Walk(
                    sources,
                    starts(sources, ends),
                    count != null || selection.from == null,
                    follow ? Collections.nCopies(sources.size(), StreamId.MAX) : Source.endsOf(sources, StreamId.MAX),
                    selection,
                    writer)) {
                for (boolean more = true; more || follow; ) {
                    more = walk.step();
                    writer.flush();
                    walk.takeDamage().forEach(console()::warn);
                    warnOfGap(IntStream.range(0, sources.size())
                            .mapToLong(walk::takeMissed)
                            .sum());
                    // Sleeping between polls keeps this process off the cache line that the writer is filling.
                    if (!more && follow) {
                        Thread.sleep(IDLE_MILLIS);
                    }
                }
            }
            return 0;
        });
    }

    private void showLatest(MappedStream stream, Field field, EntryWriter writer)
            throws IOException, InterruptedException {
        Deque<Entry> round = new ArrayDeque<>();
        EntryHandler collector = new EntryHandler() {
            @Override
            public void onEntry(EntryView entry) {
                if (selection.matches(entry)) {
                    round.add(selection.rowOf(entry, null, OptionalLong.empty()).toEntry());
                }
            }

            @Override
            public void onGap(long missed) {
                warnOfGap(missed);
            }
        };
        try (StreamReader reader = stream.latestReader(field)) {
            reader.seekAfter(selection.from == null ? StreamId.MIN : Walk.before(selection.from.lowest()));
            for (boolean isFirst = true; isFirst || follow; isFirst = false) {
                int read = reader.poll(collector, Integer.MAX_VALUE);
                while (isFirst && count != null && round.size() > count) {
                    round.remove();
                }
                while (!round.isEmpty()) {
                    writer.write(round.remove(), OptionalLong.empty());
                }
                writer.flush();
                if (read == 0 && follow) {
                    Thread.sleep(IDLE_MILLIS);
                }
            }
        }
    }

    /** For each source, the ID before the first that is shown. */
    private List<StreamId> starts(List<Source> sources, List<StreamId> ends) {
        StreamId from = selection.from == null ? StreamId.MIN : selection.from.lowest();
        if (count == null && selection.from != null) {
            return Collections.nCopies(sources.size(), Walk.before(from));
        }
        int wanted = count == null ? DEFAULT_COUNT : count;
        Queue<Place> latest =
                new PriorityQueue<>(Comparator.comparing(Place::id).thenComparing(Place::source));
        IntStream.range(0, sources.size())
                .forEach(index -> findLast(sources.get(index), from, ends.get(index), wanted, id -> {
                    latest.add(new Place(id, index));
                    if (latest.size() > wanted) {
                        latest.remove();
                    }
                }));
        List<StreamId> starts = new ArrayList<>(ends);
        latest.forEach(place ->
                starts.set(place.source, Collections.min(List.of(starts.get(place.source), place.id.previous()))));
        return starts;
    }

    private void findLast(Source source, StreamId first, StreamId last, int wanted, Consumer<StreamId> found) {
        int[] left = {wanted};
        StreamId[] end = {last};
        for (int read = 1; left[0] > 0 && read > 0 && end[0].compareTo(first) >= 0; ) {
            read = selection.lookBack(source, end[0], left[0], entry -> {
                end[0] = entry.id().previous();
                if (left[0] > 0 && entry.id().compareTo(first) >= 0 && selection.matches(entry)) {
                    left[0]--;
                    found.accept(entry.id());
                }
            });
        }
    }

    private void warnOfGap(long missed) {
        if (missed > 0) {
            console().warn("Trimming removed %s before they could be shown.".formatted(Units.entries(missed)));
        }
    }
}
