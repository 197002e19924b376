package dev.millrace.internal.group.share;

import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import org.jspecify.annotations.Nullable;

/**
 * What a home logs of one share.
 *
 * @param version the share's, in the plan that the changes are to
 * @param isWhole false if more has changed than one command takes
 * @param releases whether the home has finished with the share
 */
public record Progress(int share, long version, long next, Ledger changes, boolean isWhole, boolean releases) {
    private static final int MOST_CHANGES = 1 << 17;

    /** Null if there is nothing to say. The oldest changes go first, so that no entry is settled before the one ahead of it. */
    static @Nullable Progress of(int share, Share logged, long next, Ledger records, boolean releases) {
        Ledger changes = logged.ledger().changesTo(records);
        if (changes.size() > MOST_CHANGES) {
            long end = changes.ordinal(MOST_CHANGES);
            return new Progress(
                    share,
                    logged.version(),
                    Math.min(next, Math.max(logged.next(), end)),
                    changes.below(end),
                    false,
                    false);
        }
        return changes.size() == 0 && next == logged.next() && !releases
                ? null
                : new Progress(share, logged.version(), next, changes, true, releases);
    }

    public PacketWriter writeTo(PacketWriter command) {
        return changes.writeTo(command.put(share).put(version).put(next))
                .put(isWhole)
                .put(releases);
    }

    public static Progress read(PacketReader command, int shares) {
        return new Progress(
                command.below(shares),
                command.number(),
                command.number(),
                Ledger.read(command),
                command.flag(),
                command.flag());
    }
}
