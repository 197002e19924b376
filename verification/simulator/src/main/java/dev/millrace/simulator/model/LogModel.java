package dev.millrace.simulator.model;

import static dev.millrace.simulator.model.Violation.require;

import dev.millrace.Entry;
import dev.millrace.StreamId;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** What the stream must, may and must not hold. */
public final class LogModel {
    private record Cut(StreamId below, Fact done) {}

    private final Timeline timeline;
    private final List<Message> messages = new ArrayList<>();
    private final NavigableMap<StreamId, Placement> placements = new TreeMap<>();
    private final List<List<Message>> batches = new ArrayList<>();
    private final List<Cut> trims = new ArrayList<>();
    private long keptAtLeast = Long.MAX_VALUE;
    private Predicate<Placement> mayExpire = placement -> false;

    LogModel(Timeline timeline) {
        this.timeline = timeline;
    }

    public Message newMessage(int bodyBytes) {
        Message message = new Message(messages.size(), bodyBytes, timeline);
        messages.add(message);
        return message;
    }

    public void batch(List<Message> together) {
        batches.add(together);
    }

    /** Begins a trim of the entries below one that is in the stream. */
    public Fact trimBelow(StreamId id) {
        Fact done = timeline.newFact();
        trims.add(new Cut(id, done));
        return done;
    }

    /** From now on, those of the entries older than the newest {@code entries} that {@code may} go need not be there. */
    public void retain(long entries, Predicate<Placement> may) {
        keptAtLeast = entries;
        mayExpire = may;
    }

    public @Nullable Placement at(StreamId id) {
        return placements.get(id);
    }

    Collection<Placement> placements() {
        return placements.values();
    }

    /** The engine has said, or shown, that the message has this ID. */
    public Placement place(Message message, StreamId id) {
        require(!message.isWithdrawn(), "%s was aborted or refused, and yet it is in the stream", message);
        Placement placement = message.placement();
        if (message.isRedriven() && placement != null && !placement.id().equals(id)) {
            placement = placements.computeIfAbsent(
                    id, absent -> new Placement(message, id, timeline.newFact(), timeline.newFact()));
            require(placement.message().equals(message), "%s has the ID of %s", message, placement);
        } else if (placement == null || !placement.id().equals(id)) {
            require(placement == null || !placement.stored().isCertain(), "%s is there again, as %s", placement, id);
            require(!placements.containsKey(id), "%s has the ID of %s", message, placements.get(id));
            placement = new Placement(message, id, timeline.newFact(), timeline.newFact());
            placements.put(id, placement);
            message.place(placement);
        }
        placement.stored().complete();
        return placement;
    }

    /** Checks an entry that a call begun at {@code since} has returned. */
    public Placement see(Entry entry, long since) {
        int number = entry.fields()
                .get(Message.NUMBER)
                .filter(text ->
                        !text.isEmpty() && text.length() < 9 && text.chars().allMatch(Character::isDigit))
                .map(Integer::parseInt)
                .orElse(messages.size());
        require(
                number < messages.size() && messages.get(number).fields().equals(entry.fields()),
                "entry %s is torn: nobody appended its fields",
                entry.id());
        Placement placement = place(messages.get(number), entry.id());
        require(
                !placement.deleted().wasCertainBefore(since)
                        && (placement.message().isRedriven()
                                || !isTrimmed(placement, done -> done.wasCertainBefore(since))),
                "%s was deleted or trimmed, and is back",
                placement);
        return placement;
    }

    /** Checks the result of reading from above {@code after} to the end, in a call begun at {@code since}. */
    public List<Placement> seeAll(List<Entry> entries, StreamId after, long since) {
        List<Placement> seen = new ArrayList<>();
        StreamId previous = after;
        for (Entry entry : entries) {
            require(entry.id().compareTo(previous) > 0, "%s was read after %s", entry.id(), previous);
            seen.add(see(entry, since));
            previous = entry.id();
        }
        Set<Placement> found = new HashSet<>(seen);
        for (Placement placement : placements.tailMap(after, false).values()) {
            require(
                    found.contains(placement) || !placement.stored().wasCertainBefore(since) || mayBeGone(placement),
                    "%s was committed, and is lost",
                    placement);
        }
        return seen;
    }

    /** Checks that each batch is whole or absent, in the full content of a stream that nobody is changing. */
    public void checkBatches(List<Placement> content) {
        Set<Message> present = content.stream().map(Placement::message).collect(Collectors.toSet());
        for (List<Message> batch : batches) {
            if (batch.stream().anyMatch(present::contains)) {
                for (Message message : batch) {
                    Placement placement = message.placement();
                    require(
                            present.contains(message) || (placement != null && mayBeGone(placement)),
                            "a batch is there without its %s",
                            message);
                }
            }
        }
    }

    public boolean mayBeGone(Placement placement) {
        return placement.deleted().isPossible()
                || isTrimmed(placement, done -> true)
                || (mayExpire.test(placement) && countPossiblyNewer(placement) >= keptAtLeast);
    }

    private boolean isTrimmed(Placement placement, Predicate<Fact> counts) {
        return trims.stream().anyMatch(trim -> placement.id().compareTo(trim.below) < 0 && counts.test(trim.done));
    }

    private long countPossiblyNewer(Placement placement) {
        return placements.tailMap(placement.id(), false).size()
                + messages.stream()
                        .filter(message -> message.placement() == null && !message.isWithdrawn())
                        .count();
    }
}
