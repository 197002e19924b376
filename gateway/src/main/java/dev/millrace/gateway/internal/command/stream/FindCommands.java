package dev.millrace.gateway.internal.command.stream;

import dev.millrace.Entry;
import dev.millrace.Field;
import dev.millrace.MappedStream;
import dev.millrace.StreamId;
import dev.millrace.StreamReader;
import dev.millrace.gateway.internal.dispatch.Call;
import dev.millrace.gateway.internal.request.Args;
import dev.millrace.gateway.internal.request.Ids;
import dev.millrace.gateway.internal.request.Refusal;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** MR.FIND and MR.LATEST. Each answers as XRANGE does. */
public final class FindCommands {
    // A look-up that may scan more entries than this goes to a worker, so that it holds up no other client.
    private static final long MOST_SCANNED_IN_PLACE = 100_000;

    private FindCommands() {}

    public static void find(Call call) {
        Args args = call.args;
        byte[] start = null;
        int count = Integer.MAX_VALUE;
        boolean reverse = false;
        for (int i = 4; args.has(i); i++) {
            if (args.isOption(i, "start", 1)) {
                start = args.bytes(++i);
            } else if (args.isOption(i, "count", 1)) {
                count = Args.clamp(args.integer(++i));
            } else if (args.isOption(i, "rev", 0)) {
                reverse = true;
            } else {
                throw Refusal.err("syntax error. Write MR.FIND key field value [START id] [COUNT n] [REV]");
            }
        }
        StreamId first = start == null || reverse ? StreamId.MIN : Ids.start(start);
        StreamId last = start == null || !reverse ? StreamId.MAX : Ids.end(start);
        find(call, first, last, count, reverse);
    }

    private static void find(Call call, StreamId first, StreamId last, int count, boolean reverse) {
        Field field = Field.of(call.args.bytes(2));
        byte[] value = call.args.bytes(3);
        MappedStream stream = call.findStream(1).orElse(null);
        if (stream == null) {
            call.out.array(0);
        } else if (count == 0) {
            call.out.nilArray();
        } else if (isQuick(stream, field, 1) || !call.movesToWorker(false)) {
            Entries.writeAll(call.out, handler -> {
                if (reverse) {
                    stream.reverseFind(field, value, last, first, count, handler);
                } else {
                    stream.find(field, value, first, last, count, handler);
                }
            });
        }
    }

    public static void latest(Call call) {
        Field field = Field.of(call.args.bytes(2));
        List<byte[]> values = call.args.from(3);
        MappedStream stream = call.findStream(1).orElse(null);
        if (stream == null) {
            call.out.array(0);
        } else if (values.isEmpty()) {
            if (!call.movesToWorker(false)) {
                try (StreamReader reader = stream.latestReader(field)) {
                    Entries.writeAll(call.out, handler -> reader.poll(handler, Integer.MAX_VALUE));
                }
            }
        } else if (isQuick(stream, field, values.size()) || !call.movesToWorker(false)) {
            writeLatest(call, stream, field, values);
        }
    }

    private static void writeLatest(Call call, MappedStream stream, Field field, List<byte[]> values) {
        Map<StreamId, Entry> found = new TreeMap<>();
        long bytes = 0;
        for (byte[] value : values) {
            Entry entry = stream.latest(field, value).orElse(null);
            if (entry != null && found.put(entry.id(), entry) == null) {
                if (bytes > call.out.roomBytes()) {
                    throw Refusal.replyTooLarge();
                }
                for (int i = 0; i < entry.fields().size(); i++) {
                    bytes += entry.fields().name(i).length + entry.fields().value(i).length;
                }
            }
        }
        call.out.array(found.size());
        found.values().forEach(entry -> Entries.write(call.out, entry));
    }

    private static boolean isQuick(MappedStream stream, Field field, int lookUps) {
        // Even a look-up that scans nothing costs about as much as a hundred entries.
        return stream.settings().isIndexed(field) && (stream.indexLag() + 100) * lookUps <= MOST_SCANNED_IN_PLACE;
    }
}
