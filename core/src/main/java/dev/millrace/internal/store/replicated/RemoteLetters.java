package dev.millrace.internal.store.replicated;

import dev.millrace.Fields;
import dev.millrace.StreamId;
import dev.millrace.internal.append.lane.LetterLanes;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.group.GroupFiles;
import dev.millrace.internal.group.control.Shares;
import dev.millrace.internal.log.LogCursor;
import dev.millrace.internal.log.file.EntryTags;
import dev.millrace.internal.node.Command;
import dev.millrace.internal.offheap.record.NodeCursor;
import dev.millrace.internal.store.handle.DeadLetterList;
import dev.millrace.internal.store.stream.OpenStream;
import dev.millrace.internal.store.stream.StreamRef;
import dev.millrace.internal.store.stream.StreamTable;

/** Redrives or discards dead letters in a cluster. One command gives the entries back and deletes their letters. */
final class RemoteLetters extends DeadLetterList {
    private static final int PER_COMMAND = 1 << 12;
    private static final int ENOUGH_BYTES = 1 << 20;

    private final RemoteStream remote;

    RemoteLetters(StreamTable streams, StreamRef source, OpenStream stream, GroupFiles group) {
        super(streams, source, stream, group);
        this.remote = (RemoteStream) stream.engine();
    }

    @Override
    protected long senderOf(StreamRef target, NodeCursor letter) {
        long[] logged = EntryTags.varints(letter, EntryTags.LETTER);
        return logged.length > 1 && logged[0] == group.shares().get(Shares.Word.NUMBER)
                ? group.serial()
                : LetterLanes.NO_GROUP;
    }

    /** It starts again if another caller has been quicker, or an entry has just been trimmed. */
    @Override
    protected Page settle(StreamId first, StreamId last, boolean redrives, boolean freesKeys) {
        while (true) {
            // Before the letters, so that one which has gone since is noticed.
            long edits = group.shares().get(Shares.Word.EDITS);
            PacketWriter command = remote.begin(Command.SETTLE_LETTERS, group)
                    .put(edits)
                    .put(
                            letters == null
                                    ? 0
                                    : letters.call(open -> open.log().control().identity()))
                    .put(redrives)
                    .put(freesKeys);
            StreamId reached = null;
            for (Letter letter : find(first, last, PER_COMMAND, false)) {
                if (command.length() < ENOUGH_BYTES) {
                    add(letter, redrives, command);
                    reached = letter.facts().id();
                }
            }
            PacketReader reply = reached == null && !freesKeys ? null : remote.changeGroups(command);
            if (reply == null || reply.flag()) {
                return new Page(reply == null ? 0 : (int) reply.number(), reached);
            }
        }
    }

    private void add(Letter letter, boolean redrives, PacketWriter command) {
        try (LogCursor entry = group.log().borrowCursor()) {
            boolean stored = isOurs(letter) && entry.loadStored(letter.facts().entryId());
            boolean live = stored && entry.isLive();
            Fields copy = redrives && !live ? fieldsOf(letter) : null;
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
