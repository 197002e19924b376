package dev.millrace.gateway.internal.command.stream;

import dev.millrace.Name;
import dev.millrace.gateway.internal.dispatch.BlockingRead;
import dev.millrace.gateway.internal.dispatch.Call;
import dev.millrace.gateway.internal.request.Args;
import dev.millrace.gateway.internal.request.Refusal;
import dev.millrace.gateway.internal.resp.ReplyWriter;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The options that XREAD and XREADGROUP share, and the shape of their reply. */
final class ReadRequest {
    private final Call call;
    private final boolean forGroup;
    private long blockMillis = -1;
    private int firstKeyIndex;
    private int streamCount;

    private int count = Integer.MAX_VALUE;
    private int maxCount = Integer.MAX_VALUE;
    private int maxSize = Integer.MAX_VALUE;
    private int replyMark;
    private int written;
    int groupIndex;
    boolean noAck;

    @Nullable
    Duration claimIdle;

    ReadRequest(Call call, boolean forGroup) {
        this.call = call;
        this.forGroup = forGroup;
        Args args = call.args;
        int index = 1;
        while (!args.isOption(index, "streams", 1)) {
            index += parseOption(args, index);
        }
        firstKeyIndex = index + 1;
        if ((args.size() - firstKeyIndex) % 2 != 0) {
            throw Refusal.err("Unbalanced '%s' list of streams: for each stream key an ID%s must be specified."
                    .formatted(call.command.name(), forGroup ? " or '>'" : ", '+', or '$'"));
        }
        streamCount = (args.size() - firstKeyIndex) / 2;
        if (count != Integer.MAX_VALUE && maxCount < count) {
            throw Refusal.err("MAXCOUNT must be greater than or equal to COUNT");
        }
        if (forGroup && groupIndex == 0) {
            throw Refusal.err("Missing GROUP option for XREADGROUP");
        }
    }

    /** Returns how many words the option takes up. */
    private int parseOption(Args args, int index) {
        if (args.isOption(index, "count", 1)) {
            long given = args.integer(index + 1);
            count = given <= 0 ? Integer.MAX_VALUE : Args.clamp(given);
            return 2;
        }
        if (args.isOption(index, "maxcount", 1)) {
            maxCount = Args.clamp(args.atLeast(index + 1, 1, "MAXCOUNT must be a positive integer"));
            return 2;
        }
        if (args.isOption(index, "maxsize", 1)) {
            maxSize = Args.clamp(args.atLeast(index + 1, 1, "MAXSIZE must be a positive integer"));
            return 2;
        }
        if (args.isOption(index, "block", 1)) {
            blockMillis = args.integer(index + 1, "timeout is not an integer or out of range");
            if (blockMillis < 0 || blockMillis > Long.MAX_VALUE - System.currentTimeMillis()) {
                throw Refusal.err(blockMillis < 0 ? "timeout is negative" : "timeout is out of range");
            }
            return 2;
        }
        if (args.isOption(index, "group", 2)) {
            requireGroupCommand("GROUP");
            groupIndex = index + 1;
            return 3;
        }
        if (args.isOption(index, "noack", 0)) {
            requireGroupCommand("NOACK");
            noAck = true;
            return 1;
        }
        if (args.isOption(index, "claim", 1)) {
            requireGroupCommand("CLAIM");
            long millis = args.integer(index + 1, "min-idle-time is not an integer or out of range");
            if (millis < 0) {
                throw Refusal.err("min-idle-time must be a positive integer");
            }
            claimIdle = Duration.ofMillis(millis);
            return 2;
        }
        throw Refusal.syntax();
    }

    private void requireGroupCommand(String option) {
        if (!forGroup) {
            throw Refusal.err("The " + option + " option is only supported by XREADGROUP. You called XREAD instead.");
        }
    }

    /** The most entries that the next stream may give. */
    int count() {
        return Math.min(count, maxCount - written);
    }

    /** How much the reply may still grow. The entry that takes it over is written whole. */
    int roomBytes() {
        return Math.min(call.out.roomBytes(), maxSize - (call.out.size() - replyMark));
    }

    boolean isSized() {
        return maxSize != Integer.MAX_VALUE;
    }

    int streamCount() {
        return streamCount;
    }

    int keyIndex(int stream) {
        return firstKeyIndex + stream;
    }

    int idIndex(int stream) {
        return firstKeyIndex + streamCount + stream;
    }

    void answerOrBlock(BlockingRead read) {
        if (read.tryAnswer()) {
            return;
        }
        if (blockMillis < 0 || call.client.running != null) {
            call.out.nilArray();
            return;
        }
        Set<Name> keys = new LinkedHashSet<>();
        for (int stream = 0; stream < streamCount; stream++) {
            keys.add(call.args.name(keyIndex(stream)));
        }
        call.shared.waiters.block(call.client, call.request, read, keys, blockMillis);
    }

    /** Writes the entries of one of the request's streams. */
    interface Source {
        /** Returns how many it wrote, or -1 to leave the stream out of the reply. */
        int writeEntries(int stream);
    }

    /** Writes each stream's key and entries; false, with nothing written, if every stream is left out. */
    boolean writeStreams(Source source) {
        ReplyWriter out = call.out;
        replyMark = out.size();
        written = 0;
        int answered = 0;
        for (int stream = 0; stream < streamCount && (written == 0 || (roomBytes() > 0 && count() > 0)); stream++) {
            int streamMark = out.size();
            if (!out.isResp3()) {
                out.array(2);
            }
            int entriesMark = out.bulk(call.args.bytes(keyIndex(stream))).size();
            int entries = source.writeEntries(stream);
            if (entries < 0) {
                out.rewind(streamMark);
            } else {
                out.wrapInArray(entriesMark, entries);
                answered++;
                written += entries;
            }
        }
        if (answered > 0 && out.isResp3()) {
            out.wrapInMap(replyMark, answered);
        } else if (answered > 0) {
            out.wrapInArray(replyMark, answered);
        }
        return answered > 0;
    }
}
