package dev.millrace.internal.store;

import dev.millrace.AppendOptions;
import dev.millrace.ConsumerGroup;
import dev.millrace.DeadLetter;
import dev.millrace.Fields;
import dev.millrace.References;
import dev.millrace.ReleaseOptions;
import dev.millrace.RoleHeldException;
import dev.millrace.StreamId;
import dev.millrace.internal.group.outbox.DeadLetters;
import dev.millrace.internal.log.read.Ranges;
import dev.millrace.internal.platform.Patience;
import dev.millrace.internal.platform.StoreContext;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One group's entries in a dead-letter stream, which several groups may share. */
final class DeadLetterList {
    private static final int PAGE = 256;

    private final StoreContext store;
    private final StreamRef source;
    private final ConsumerGroup group;
    private final @Nullable StreamRef letters;

    DeadLetterList(StreamTable streams, StreamRef source, ConsumerGroup group) {
        this.store = streams.parts().context();
        this.source = source;
        this.group = group;
        this.letters =
                group.settings().deadLetterStream().flatMap(streams::find).orElse(null);
    }

    List<DeadLetter> list(StreamId after, int count) {
        List<DeadLetter> found = new ArrayList<>();
        StreamId[] last = {after};
        int read = PAGE;
        while (letters != null && read == PAGE && found.size() < count && !last[0].equals(StreamId.MAX)) {
            read = letters.call(stream -> Ranges.forward(stream.log(), last[0].next(), StreamId.MAX, PAGE, entry -> {
                last[0] = entry.id();
                DeadLetter letter = DeadLetters.parse(entry);
                if (letter != null
                        && found.size() < count
                        && letter.group().equals(group.name())
                        && letter.stream().equals(source.name())) {
                    found.add(letter);
                }
            }));
        }
        return found;
    }

    /** The dead letter goes last, so that a crash can only leave it listed, never lose the entry. */
    boolean redrive(StreamId id) {
        List<DeadLetter> found = id.equals(StreamId.MIN) ? List.of() : list(id.previous(), 1);
        if (letters == null || found.isEmpty() || !found.get(0).id().equals(id)) {
            return false;
        }
        DeadLetter letter = found.get(0);
        // Its slot is cleared just after the dead letter appears.
        Patience patience = new Patience(Duration.ofSeconds(5));
        while (!group.release(
                letter.entryId(), ReleaseOptions.defaults().withForce(true).withDeliveries(0))) {
            if (source.call(stream -> Ranges.forward(stream.log(), letter.entryId(), letter.entryId(), 1, entry -> {}))
                    == 0) {
                appendAfresh(letter);
                break;
            }
            if (!patience.await()) {
                throw new RoleHeldException(
                        "Dead letter %s is still being sent by some process. Try again.".formatted(id));
            }
        }
        if (!letters.call(stream -> stream.log().settings().noDelete())) {
            // A power loss could otherwise keep the deletion and lose what was done in its place.
            if (store.syncs()) {
                syncSource();
            }
            letters.change(stream -> StreamEdits.delete(stream, id, References.KEEP));
        }
        return true;
    }

    private void appendAfresh(DeadLetter letter) {
        Fields fields = letter.fields();
        if (fields == null) {
            throw new IllegalStateException(
                    "Entry %s was trimmed before it became a dead letter, so there is nothing to deliver. Delete the dead letter."
                            .formatted(letter.entryId()));
        }
        source.change(stream -> StreamEdits.append(stream, fields, AppendOptions.defaults(), true));
    }

    private void syncSource() {
        try (OpenStream stream = source.pin()) {
            stream.sync().sync();
        }
    }
}
