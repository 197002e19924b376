package dev.millrace.cli.internal.export;

import dev.millrace.EntryHandler;
import dev.millrace.EntryView;
import dev.millrace.Field;
import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.StreamReader;
import dev.millrace.StreamStore;
import dev.millrace.archive.Archive;
import dev.millrace.archive.ArchivedStream;
import dev.millrace.archive.internal.ArchiveHold;
import dev.millrace.cli.internal.shell.ArgumentBytes;
import dev.millrace.cli.internal.shell.Bound;
import dev.millrace.cli.internal.shell.Failure;
import dev.millrace.cli.internal.shell.Lookup;
import dev.millrace.cli.internal.shell.StoreDirectory;
import dev.millrace.internal.text.Glob;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.TypeConversionException;

/** Which entries {@code export} and {@code tail} show, and with what added. */
final class Selection {
    private static final int PAGE = 1 << 18;

    @Parameters(
            arity = "1..*",
            paramLabel = "STREAM",
            description =
                    "One or more. Several are merged by ID, and a tie goes to the one named first. Each entry then gets the field @stream, and the time since the one before.")
    private List<Name> names = new ArrayList<>();

    @Option(
            names = "--from",
            paramLabel = "ID|TIME",
            converter = Bound.Converter.class,
            description = "The first ID, an ISO time with its zone, or a time ago such as -15m.")
    @Nullable
    Bound from;

    @Option(
            names = "--where",
            paramLabel = "FIELD[,FIELD]=PATTERN",
            converter = Condition.Converter.class,
            description =
                    "Only entries in which one of these fields matches this glob. With several options, all must. A plain value is looked up in the index, if the fields have one.")
    private List<Condition> conditions = new ArrayList<>();

    @Option(
            names = "--type",
            paramLabel = "NAME",
            description = "Only records of this type. It is short for --where @type=NAME.")
    private @Nullable String type;

    @Option(names = "--archive", paramLabel = "DIR", description = "Start in this archive, and go on into the store.")
    private @Nullable Path archive;

    @Option(names = "--origin", description = "Add the fields @producer and @number to the entries that have them.")
    private boolean origin;

    record Condition(List<Field> fields, Glob pattern) {
        boolean matches(EntryView entry) {
            for (Field field : fields) {
                int index = entry.indexOf(field);
                if (index >= 0 && pattern.matches(entry.value(index))) {
                    return true;
                }
            }
            return false;
        }

        static final class Converter implements ITypeConverter<Condition> {
            @Override
            public Condition convert(String text) {
                String[] parts = text.split("=", 2);
                if (parts.length < 2 || ArgumentBytes.of(parts[1]).length > Glob.LONGEST) {
                    throw new TypeConversionException(
                            "Write it as FIELD=PATTERN, as in order=47*, with at most 1,024 bytes of pattern.");
                }
                // A comma after a backslash belongs to its name.
                List<Field> fields = Arrays.stream(parts[0].split("(?<!\\\\),", -1))
                        .map(name -> Field.of(ArgumentBytes.of(name.replace("\\,", ","))))
                        .toList();
                return new Condition(fields, new Glob(ArgumentBytes.of(parts[1])));
            }
        }
    }

    interface Use {
        int with(List<Source> sources) throws IOException, InterruptedException;
    }

    int open(StoreDirectory directory, Use use) throws IOException, InterruptedException {
        if (type != null) {
            conditions.add(new Condition.Converter().convert("@type=" + type));
        }
        List<Name> distinct = names.stream().distinct().toList();
        if (Archive.isArchive(directory.path())) {
            if (archive != null) {
                throw new Failure("--dir is an archive already. With --archive, it names the store.");
            }
            return use.with(distinct.stream()
                    .map(name -> Lookup.archived(directory.path(), name))
                    .map(stream -> new Source(stream.name(), null, stream, () -> stream.readerAfter(StreamId.MIN)))
                    .toList());
        }
        Archive continued = archive == null ? null : Archive.open(archive);
        try (StreamStore store = directory.openReadOnly()) {
            return use.with(distinct.stream()
                    .map(name -> continued == null ? liveSource(store, name) : historySource(store, name, continued))
                    .toList());
        }
    }

    private static Source liveSource(StreamStore store, Name name) {
        MappedStream stream = Lookup.stream(store, name);
        return new Source(name, stream, null, () -> stream.readerAfter(StreamId.MIN));
    }

    private static Source historySource(StreamStore store, Name name, Archive archive) {
        ArchivedStream archived = archive.findStream(name).orElse(null);
        boolean mayBeAbsent = archived != null
                || ArchiveHold.in(store).stream().anyMatch(hold -> hold.stream().equals(name));
        MappedStream live = mayBeAbsent ? store.findStream(name).orElse(null) : Lookup.stream(store, name);
        return new Source(name, live, archived, () -> archive.reader(store, name));
    }

    boolean startsInArchive() {
        return archive != null;
    }

    /** A condition that the source's index can answer. */
    private Optional<Condition> indexedIn(Source source) {
        MappedStream live = source.live();
        return conditions.stream()
                .filter(condition -> live != null
                        && !startsInArchive()
                        && condition.pattern.literal().isPresent()
                        && condition.fields.stream().allMatch(live.settings()::isIndexed))
                .min(Comparator.comparing(condition -> isOfFewValues(condition, Objects.requireNonNull(live))));
    }

    private static boolean isOfFewValues(Condition condition, MappedStream stream) {
        return stream.settings().keepLatest().filter(condition.fields::contains).isPresent();
    }

    /** A reader that passes over what cannot match, if the source's index can tell. */
    Optional<StreamReader> indexedReader(Source source, StreamId after) {
        return indexedIn(source).map(condition -> {
            StreamReader reader = new IndexedReader(
                    Objects.requireNonNull(source.live()),
                    condition.fields,
                    condition.pattern.literal().orElseThrow());
            reader.seekAfter(after);
            return reader;
        });
    }

    /** Shows entries from {@code last} down, among which are the next that match. Returns 0 once there are no more. */
    int lookBack(Source source, StreamId last, int wanted, EntryHandler handler) {
        Condition condition = indexedIn(source).orElse(null);
        MappedStream live = source.live();
        if (condition == null || live == null) {
            return source.reverseRange(last, conditions.isEmpty() ? wanted : PAGE, handler);
        }
        NavigableSet<StreamId> hits = new TreeSet<>();
        byte[] value = condition.pattern.literal().orElseThrow();
        condition.fields.forEach(
                field -> live.reverseFind(field, value, last, StreamId.MIN, wanted, entry -> hits.add(entry.id())));
        hits.descendingSet().stream().limit(wanted).forEach(id -> live.range(id, id, 1, handler));
        return hits.size();
    }

    boolean matches(EntryView entry) {
        for (Condition condition : conditions) {
            if (!condition.matches(entry)) {
                return false;
            }
        }
        return true;
    }

    /** {@code stream} is null if there is only one. */
    Row rowOf(EntryView entry, @Nullable Name stream, OptionalLong hopNs) {
        return new Row(entry, stream, origin ? entry.producer().orElse(null) : null, hopNs);
    }
}
