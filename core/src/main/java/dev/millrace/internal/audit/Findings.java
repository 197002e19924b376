package dev.millrace.internal.audit;

import dev.millrace.Name;
import dev.millrace.Verification;
import dev.millrace.internal.files.DamageLog;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The problems and counts of one pass over a store, or over one of its streams. */
final class Findings {
    // A zeroed or scrambled file can be wrong in every slot.
    private static final int MOST_FOR_ONE_FILE = 100;

    static final String NO_NAME = "the catalogue has no name for this directory";

    private final List<Verification.Problem> problems = new ArrayList<>();
    private final Set<Verification.Problem> notes = new LinkedHashSet<>();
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

    /** Takes what is missing though no file is to blame, such as what a repair could not keep. It has no limit. */
    DamageLog notesOf(Name stream) {
        return (file, offset, note, lastGoodId) ->
                notes.add(new Verification.Problem(file, offset, note, stream, lastGoodId));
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
        return offsets.keySet().stream().anyMatch(file -> file.startsWith(path));
    }

    List<Path> blamedIn(Path directory, String suffix) {
        return offsets.keySet().stream()
                .filter(file ->
                        directory.equals(file.getParent()) && file.toString().endsWith(suffix))
                .toList();
    }

    /** Its header, its catalogue or its values. */
    boolean blamesStoreItself() {
        return problems.stream()
                .anyMatch(problem ->
                        problem.stream() == null || problem.description().equals(NO_NAME));
    }

    /** The same problems and notes, in the files of a copy or its original. */
    Findings moved(Path from, Path to) {
        UnaryOperator<Verification.Problem> move = problem -> new Verification.Problem(
                to.resolve(from.relativize(problem.file())),
                problem.offset(),
                problem.description(),
                problem.stream(),
                problem.lastGoodId());
        Findings moved = new Findings();
        problems.stream().map(move).forEach(moved::add);
        notes.stream().map(move).forEach(moved.notes::add);
        return moved;
    }

    /** Drops the problems that another pass did not find too. */
    Findings confirmedBy(Findings other) {
        problems.removeIf(
                problem -> !other.offsets.getOrDefault(problem.file(), Set.of()).contains(problem.offset()));
        return this;
    }

    void add(Findings part) {
        part.problems.forEach(this::add);
        notes.addAll(part.notes);
        streams += part.streams;
        groups += part.groups;
        lanes += part.lanes;
        entries += part.entries;
        pending += part.pending;
    }

    /** With what was found in the {@code original} first, which may be these. */
    Verification toVerification(Findings original) {
        List<Verification.Problem> all = Stream.of(original.problems, original.notes, problems)
                .flatMap(Collection::stream)
                .distinct()
                .toList();
        return new Verification(all, streams, groups, lanes, entries, pending);
    }
}
