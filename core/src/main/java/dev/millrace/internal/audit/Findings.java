package dev.millrace.internal.audit;

import dev.millrace.Name;
import dev.millrace.Verification;
import dev.millrace.internal.files.DamageLog;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The problems and counts of one pass over a store, or over one of its streams. */
final class Findings {
    // A zeroed or scrambled file can be wrong in every slot.
    private static final int MOST_FOR_ONE_FILE = 100;

    static final String NO_NAME = "the catalogue has no name for this directory";

    private final List<Verification.Problem> problems = new ArrayList<>();
    private final Map<Path, Set<Long>> offsets = new HashMap<>();
    long streams;
    long groups;
    long lanes;
    long entries;
    long pending;

    /** Notes problems of this stream or, with null, of the store itself. */
    DamageLog of(@Nullable Name stream) {
        return (file, offset, problem, lastGoodId) ->
                add(new Verification.Problem(file, offset, problem, stream, lastGoodId));
    }

    private void add(Verification.Problem problem) {
        Set<Long> known = offsets.computeIfAbsent(problem.file(), absent -> new HashSet<>());
        if (known.size() < MOST_FOR_ONE_FILE && known.add(problem.offset())) {
            problems.add(problem);
        }
    }

    boolean isSound() {
        return problems.isEmpty();
    }

    /** Whether anything is wrong with this file, or with any in this directory. */
    boolean blames(Path path) {
        return problems.stream().anyMatch(problem -> problem.file().startsWith(path));
    }

    /** Drops the problems that another pass did not find too. */
    Findings confirmedBy(Findings other) {
        problems.removeIf(
                problem -> !other.offsets.getOrDefault(problem.file(), Set.of()).contains(problem.offset()));
        return this;
    }

    void add(Findings part) {
        part.problems.forEach(this::add);
        streams += part.streams;
        groups += part.groups;
        lanes += part.lanes;
        entries += part.entries;
        pending += part.pending;
    }

    Verification toVerification() {
        return new Verification(problems, streams, groups, lanes, entries, pending);
    }
}
