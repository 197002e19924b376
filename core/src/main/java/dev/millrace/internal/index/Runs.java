package dev.millrace.internal.index;

import dev.millrace.internal.files.DamageLog;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.offheap.RefCounted;
import java.nio.file.Path;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.concurrent.ConcurrentSkipListMap;
import org.jspecify.annotations.Nullable;

/**
 * A stream's runs as one listing found them, mapped. A run stays true whatever is merged or trimmed afterwards, so an old listing
 * is only slower. Those of a field do not overlap, and may leave gaps. Thread-safe.
 */
final class Runs extends RefCounted {
    private final StreamLog log;
    private final long version;
    private final long incarnation;
    private final Map<Run.Range, Run> mapped = new HashMap<>();
    private final Map<Long, NavigableMap<Long, Run>> byField = new HashMap<>();

    private Runs(StreamLog log) {
        this.log = log;
        this.version = new IndexWords(log).indexVersion();
        this.incarnation = log.control().incarnation();
    }

    static Path directoryOf(StreamLog log) {
        return log.directory().resolve("index");
    }

    /** It shares the mappings that {@code earlier} has, and passes over runs whose header is damaged. */
    static Runs list(StreamLog log, @Nullable Runs earlier, DamageLog damage) {
        Runs runs = new Runs(log);
        try {
            rangesOf(log).forEach(range -> runs.add(range, earlier, damage));
            return runs;
        } catch (RuntimeException | Error e) {
            runs.close();
            throw e;
        }
    }

    /** By their first ordinals, and the widest first. */
    static List<Run.Range> rangesOf(StreamLog log) {
        return log.store().disk().list(directoryOf(log)).stream()
                .map(Run.Range::parse)
                .filter(Objects::nonNull)
                .sorted(Comparator.comparingLong(Run.Range::first).thenComparingLong(range -> -range.end()))
                .toList();
    }

    private void add(Run.Range range, @Nullable Runs earlier, DamageLog damage) {
        NavigableMap<Long, Run> chain = byField.computeIfAbsent(range.field(), field -> new ConcurrentSkipListMap<>());
        if (!chain.isEmpty() && chain.lastEntry().getValue().range().end() > range.first()) {
            return;
        }
        // After a recovery, the same ordinals can be other entries.
        Run run = earlier == null || earlier.incarnation != incarnation
                ? null
                : earlier.of(range.field()).get(range.first());
        if (run != null && run.range().equals(range)) {
            run.region().retain();
        } else {
            Path directory = directoryOf(log);
            run = damage.read(directory, () -> Run.map(log, directory, range));
        }
        if (run != null) {
            mapped.put(range, run);
            chain.put(range.first(), run);
        }
    }

    boolean isCurrent() {
        return version == new IndexWords(log).indexVersion();
    }

    /** By their first ordinals. */
    NavigableMap<Long, Run> of(long field) {
        return byField.getOrDefault(field, Collections.emptyNavigableMap());
    }

    Collection<Run> all() {
        return mapped.values();
    }

    /** Leaves a gap in place of a damaged run, which look-ups scan and the indexer fills. */
    void discard(Run run) {
        of(run.range().field()).remove(run.range().first());
        if (!log.store().isReadOnly() && log.store().disk().delete(run.region().path())) {
            new IndexWords(log).countIndexChange();
        }
    }

    @Override
    protected void free() {
        mapped.values().forEach(run -> run.region().close());
    }
}
