package dev.millrace.gateway.internal.command.stream;

import dev.millrace.MappedStream;
import dev.millrace.StreamId;
import dev.millrace.gateway.internal.dispatch.BlockingRead;
import dev.millrace.gateway.internal.dispatch.Call;
import dev.millrace.gateway.internal.request.Ids;
import dev.millrace.gateway.internal.request.Refusal;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** XREAD. */
public final class StreamRead implements BlockingRead {
    private final Call call;
    private final ReadRequest request;
    // Null stands for "+", which unlike "$" is not fixed when the command arrives.
    private final List<@Nullable StreamId> after = new ArrayList<>();

    private StreamRead(Call call) {
        this.call = call;
        this.request = new ReadRequest(call, false);
        for (int stream = 0; stream < request.streamCount(); stream++) {
            after.add(parsePosition(stream));
        }
    }

    public static void xread(Call call) {
        StreamRead read = new StreamRead(call);
        read.request.answerOrBlock(read);
    }

    private @Nullable StreamId parsePosition(int stream) {
        int index = request.idIndex(stream);
        if (call.args.is(index, '$')) {
            return call.findStream(request.keyIndex(stream))
                    .map(MappedStream::lastId)
                    .orElse(StreamId.MIN);
        }
        if (call.args.is(index, '>')) {
            throw Refusal.err("The > ID can be specified only when calling XREADGROUP using the GROUP <group>"
                    + " <consumer> option.");
        }
        return call.args.is(index, '+') ? null : Ids.exact(call.args.bytes(index));
    }

    @Override
    public boolean tryAnswer() {
        return request.writeStreams(this::writeEntries);
    }

    private int writeEntries(int index) {
        MappedStream stream = call.findStream(request.keyIndex(index)).orElse(null);
        StreamId id = after.get(index);
        if (stream == null || StreamId.MAX.equals(id)) {
            return -1;
        }
        int written = Entries.writeWhatFits(call.out, request::roomBytes, handler -> {
            if (id == null) {
                stream.reverseRange(StreamId.MAX, StreamId.MIN, 1, handler);
            } else {
                stream.range(id.next(), StreamId.MAX, request.count(), handler);
            }
        });
        return written == 0 ? -1 : written;
    }
}
