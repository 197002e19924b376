package dev.millrace.internal.append.lane;

import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.internal.catalogue.Catalogue;
import dev.millrace.internal.catalogue.Scope;
import dev.millrace.internal.log.LogCursor;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.file.EntryTags;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What the catalogue keeps of a producer whose idle lane has been removed, as the name {@code "<lane> <number> <id>"}.
 *
 * @param lane the serial that the lane had
 * @param id that of its last entry; {@link StreamId#MIN} if it is not known
 */
public record Resting(long lane, long lastNumber, StreamId id) {
    private static final int SEARCH_STEP = 1024;

    public static Resting of(Lane lane) {
        long ordinal = lane.drained();
        boolean hasReceipt = ordinal > 0 && lane.receiptNumber(ordinal) == lane.sequenced();
        return new Resting(lane.log().serial(), lane.sequenced(), hasReceipt ? lane.receiptId(ordinal) : StreamId.MIN);
    }

    /** Null if the producer has never rested. */
    public static @Nullable Resting find(Catalogue catalogue, long stream, Name producer) {
        while (true) {
            long version = catalogue.version();
            Long serial = catalogue.serialOf(Scope.restingOf(stream), producer);
            Name facts = serial == null ? null : catalogue.nameOf(Scope.factsOf(serial), 0);
            if (catalogue.version() == version) {
                return facts == null ? null : parse(facts);
            }
        }
    }

    public static Resting parse(Name facts) {
        String[] words = facts.toString().split(" ", -1);
        return new Resting(Long.parseLong(words[0]), Long.parseLong(words[1]), StreamId.parse(words[2]));
    }

    public Name toName() {
        return Name.of(lane + " " + lastNumber + " " + id);
    }

    /** Stands in for the lane's receipts, by searching the stream backwards from its last entry. */
    Optional<StreamId> idOf(StreamLog stream, long number) {
        if (number >= lastNumber || id.equals(StreamId.MIN)) {
            return Optional.of(id).filter(last -> number == lastNumber && !last.equals(StreamId.MIN));
        }
        try (LogCursor cursor = stream.borrowCursor()) {
            boolean passed = !cursor.loadStored(id);
            for (long end = cursor.ordinal(); !passed; end -= SEARCH_STEP) {
                cursor.seekOrdinal(Math.max(1, end - SEARCH_STEP));
                passed = cursor.ordinal() != end - SEARCH_STEP;
                for (; cursor.ordinal() < end && cursor.load(); cursor.advance()) {
                    long[] origin = EntryTags.varints(cursor.node(), EntryTags.ORIGIN);
                    boolean own = origin.length > 1 && origin[0] == lane;
                    if (own && origin[1] == number) {
                        return Optional.of(cursor.view().id());
                    }
                    passed |= own && origin[1] < number;
                }
            }
            return Optional.empty();
        }
    }
}
