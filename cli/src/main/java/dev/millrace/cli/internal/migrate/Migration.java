package dev.millrace.cli.internal.migrate;

import dev.millrace.Name;
import dev.millrace.cli.internal.shell.Progress;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;

/** Copies the streams that match, for as long as one connection lasts. */
final class Migration {
    private static final long LEAST_SCAN_PAUSE_NS = TimeUnit.SECONDS.toNanos(2);
    private static final int PAUSE_PER_SCAN_TIME = 20;

    private final Side source;
    private final Side target;
    private final List<Name> patterns;
    private final Map<Name, Origin> followed;
    private final Map<Name, StreamCopy> copies = new HashMap<>();
    private long scanDueNs = System.nanoTime();

    /**
     * Only a copy in {@code followed}, whose source was seen by this command, is ever deleted or replaced. Any other may be
     * all that is left of its stream.
     */
    Migration(Side source, Side target, List<Name> patterns, Map<Name, Origin> followed) {
        this.source = source;
        this.target = target;
        this.patterns = patterns;
        this.followed = followed;
    }

    /** Copies what is new. It looks for new and vanished streams now and then, and always in the last round. */
    void round(boolean isLast, Progress progress) {
        boolean scans = isLast || System.nanoTime() - scanDueNs >= 0;
        Set<Name> keys = scans ? scan() : followed.keySet();
        // Every refusal comes before the first change.
        keys.stream().filter(key -> !followed.containsKey(key)).forEach(key -> attempt(key, () -> admit(key)));
        keys.stream().filter(followed::containsKey).forEach(key -> attempt(key, () -> catchUp(key, progress)));
        // Last, so that a renamed stream is copied under its new name first.
        followed.keySet().removeIf(key -> !keys.contains(key) && deleteIfGone(key));
    }

    private Set<Name> scan() {
        long startNs = System.nanoTime();
        Set<Name> keys = new TreeSet<>();
        patterns.forEach(pattern -> source.scan(List.of("MATCH", pattern, "TYPE", "stream"), keys::add));
        long nowNs = System.nanoTime();
        scanDueNs = nowNs + Math.max(LEAST_SCAN_PAUSE_NS, PAUSE_PER_SCAN_TIME * (nowNs - startNs));
        return keys;
    }

    private void admit(Name key) {
        StreamAt there = new StreamAt(target, key);
        Origin origin = source.originOf(key);
        StreamCopy.resume(new StreamAt(source, key), there, origin).ifPresent(copy -> {
            if (!copy.hasSameSource()) {
                throw StreamCopy.foreign(there);
            }
            copies.put(key, copy);
        });
        followed.put(key, origin);
    }

    private Optional<StreamCopy> copyOf(Name key) {
        return Optional.ofNullable(copies.get(key))
                .or(() -> StreamCopy.resume(
                        new StreamAt(source, key),
                        new StreamAt(target, key),
                        Objects.requireNonNull(followed.get(key))));
    }

    private void catchUp(Name key, Progress progress) {
        StreamCopy copy = copyOf(key).orElse(null);
        if (copy != null && !copy.hasSameSource()) {
            copy.delete();
            copy = null;
        }
        if (copy == null) {
            copy = StreamCopy.create(new StreamAt(source, key), new StreamAt(target, key));
            followed.put(key, copy.origin());
        }
        copies.put(key, copy);
        copy.catchUp(progress);
    }

    private boolean deleteIfGone(Name key) {
        if (new StreamAt(source, key).type().equals("stream")) {
            return false;
        }
        copyOf(key).ifPresent(StreamCopy::delete);
        copies.remove(key);
        return true;
    }

    /** Returns false if a stream or group of the source's went meanwhile, which the next round deals with. */
    private boolean attempt(Name key, Runnable work) {
        try {
            work.run();
            return true;
        } catch (Setback setback) {
            if (setback.isOutage) {
                throw setback;
            }
            Optional.ofNullable(copies.get(key))
                    .ifPresent(copy -> copy.changes().requireUnchanged());
            return false;
        }
    }

    /** Compares both sides, and returns how they differ. */
    List<String> finish() {
        List<String> differences = new ArrayList<>();
        for (Name key : List.copyOf(followed.keySet())) {
            StreamCopy copy = copies.get(key);
            boolean isCompared = copy != null
                    && attempt(
                            key,
                            () -> copy.finish()
                                    .ifPresent(what -> differences.add("'%s' differs in %s".formatted(key, what))));
            if (!isCompared && deleteIfGone(key)) {
                followed.remove(key);
            } else if (!isCompared) {
                differences.add("'%s' changed while it was compared".formatted(key));
            }
        }
        return differences;
    }
}
