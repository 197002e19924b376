package dev.millrace.simulator.scenario;

import dev.millrace.Entry;
import dev.millrace.EntryHandler;
import dev.millrace.EntryView;
import dev.millrace.StreamId;
import dev.millrace.StreamReader;
import dev.millrace.simulator.model.Model;
import dev.millrace.simulator.model.Placement;
import dev.millrace.simulator.model.Violation;
import java.util.ArrayList;
import java.util.List;

/** A reader that keeps its place between polls, and checks all that it has been given since the last. */
final class Follower implements EntryHandler {
    private final StreamReader reader;
    private final Model model;
    private final List<Entry> entries = new ArrayList<>();
    private StreamId last = StreamId.MIN;

    Follower(StreamReader reader, Model model) {
        this.reader = reader;
        this.model = model;
    }

    List<Placement> catchUp() {
        long since = model.timeline().now();
        entries.clear();
        reader.poll(this, Integer.MAX_VALUE);
        List<Placement> seen = model.log().seeAll(entries, last, since);
        last = seen.isEmpty() ? last : seen.get(seen.size() - 1).id();
        return seen;
    }

    @Override
    public void onEntry(EntryView entry) {
        entries.add(entry.toEntry());
    }

    @Override
    public void onGap(long missed) {
        Violation.require(missed > 0, "a reader was told of a gap of %d entries", missed);
    }
}
