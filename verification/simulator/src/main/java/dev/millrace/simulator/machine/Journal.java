package dev.millrace.simulator.machine;

import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What happened in one trial. */
public final class Journal {
    private static final int CALLERS_SHOWN = 3;
    private static final Pattern PLUMBING = Pattern.compile("\\.(Disk|MappedRegion|platform\\..*)$");

    private final List<String> lines = new ArrayList<>();
    private final Map<Schedule.Event, Integer> counts = new EnumMap<>(Schedule.Event.class);
    private long fingerprint;

    public void note(Actor actor, String what) {
        lines.add(actor.name() + ": " + what);
    }

    void note(Actor actor, Schedule.Event event) {
        note(actor, event == Schedule.Event.SWITCH ? "waits its turn" : event + " before " + place());
        counts.merge(event, 1, Integer::sum);
    }

    /** The line that the calling thread has reached in the engine, and the nearest callers that say what it is for. */
    static String place() {
        List<StackWalker.StackFrame> frames = StackWalker.getInstance()
                .walk(all -> all.filter(frame -> frame.getClassName().startsWith("dev.millrace.internal."))
                        .toList());
        Stream<StackWalker.StackFrame> callers = frames.stream()
                .skip(1)
                .filter(frame -> !PLUMBING.matcher(frame.getClassName()).find())
                .limit(CALLERS_SHOWN);
        return frames.isEmpty()
                ? "its exit"
                : Stream.concat(frames.stream().limit(1), callers)
                        .map(frame -> frame.getFileName() + ":" + frame.getLineNumber())
                        .collect(Collectors.joining(" < "));
    }

    void noteReboot() {
        lines.add("-- the machine restarts --");
    }

    void notePoint(Actor actor, boolean isStep) {
        fingerprint = 31 * fingerprint + actor.name().hashCode() + (isStep ? 1 : 0);
    }

    public List<String> lines() {
        return List.copyOf(lines);
    }

    public int count(Schedule.Event event) {
        return counts.getOrDefault(event, 0);
    }

    public long fingerprint() {
        return fingerprint;
    }
}
