package dev.millrace.internal.store.handle;

import dev.millrace.Fields;
import dev.millrace.StreamId;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.group.GroupFiles;
import dev.millrace.internal.group.control.Shares;
import dev.millrace.internal.log.LogCursor;
import dev.millrace.internal.node.Command;
import dev.millrace.internal.store.stream.DeadLetterList;
import dev.millrace.internal.store.stream.RemoteStream;
import org.jspecify.annotations.Nullable;

/** Redrives or discards dead letters in a cluster. One command gives the entries back and deletes their letters. */
record RemoteLetters(RemoteStream remote, GroupFiles group, DeadLetterList letters, boolean redrives) {
    private static final int PER_COMMAND = 1 << 12;
    private static final int ENOUGH_BYTES = 1 << 20;

    /** @param last the last letter that was looked at; null if there were none */
    private record Outcome(int settled, @Nullable StreamId last) {}

    boolean settle(StreamId id) {
        Outcome outcome = settle(id, id, false);
        if (outcome.last != null && outcome.settled == 0) {
            throw DeadLetterList.beyondRedrive(id);
        }
        return outcome.settled > 0;
    }

    long settleAll() {
        // One that is redriven and fails again meanwhile is not met twice.
        StreamId last = letters.lastId();
        Outcome outcome = settle(StreamId.MIN, last, !redrives);
        long count = outcome.settled;
        while (outcome.last != null && outcome.last.compareTo(last) < 0) {
            outcome = settle(outcome.last.next(), last, false);
            count += outcome.settled;
        }
        return count;
    }

    /** It starts again if another caller has been quicker, or an entry has just been trimmed. */
    private Outcome settle(StreamId first, StreamId last, boolean freesEveryKey) {
        while (true) {
            // Before the letters, so that one which has gone since is noticed.
            long edits = group.shares().get(Shares.Word.EDITS);
            PacketWriter command = remote.begin(Command.SETTLE_LETTERS, group)
                    .put(edits)
                    .put(letters.identity())
                    .put(redrives)
                    .put(freesEveryKey);
            StreamId reached = null;
            for (DeadLetterList.Letter letter : letters.find(first, last, PER_COMMAND, false)) {
                if (command.length() < ENOUGH_BYTES) {
                    add(letter, command);
                    reached = letter.facts().id();
                }
            }
            PacketReader reply = reached == null && !freesEveryKey ? null : remote.changeGroups(command);
            if (reply == null || reply.flag()) {
                return new Outcome(reply == null ? 0 : (int) reply.number(), reached);
            }
        }
    }

    private void add(DeadLetterList.Letter letter, PacketWriter command) {
        try (LogCursor entry = group.log().borrowCursor()) {
            boolean stored =
                    letters.isOurs(letter) && entry.loadStored(letter.facts().entryId());
            boolean live = stored && entry.isLive();
            Fields copy = redrives && !live ? letters.fieldsOf(letter) : null;
            command.put(letter.ordinal())
                    .put(stored ? entry.ordinal() : letter.entryOrdinal())
                    .put(live)
                    .put(copy != null);
            if (copy != null) {
                command.put(copy);
            }
        }
    }
}
