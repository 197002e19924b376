package dev.millrace.gateway.internal.command.stream;

import dev.millrace.Delivery;
import dev.millrace.Entry;
import dev.millrace.EntryHandler;
import dev.millrace.EntryView;
import dev.millrace.Fields;
import dev.millrace.StreamId;
import dev.millrace.StreamStats;
import dev.millrace.gateway.internal.dispatch.Call;
import dev.millrace.gateway.internal.request.Refusal;
import dev.millrace.gateway.internal.resp.ReplyWriter;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;

/** Writes entries as {@code [id, [name, value, ...]]}, and stops at the first that takes a reply over its limit. */
final class Entries {
    /** So few that they are copied out of a group without asking how large they are. */
    static final int SMALL_BATCH = 16;

    private static final int LARGEST_BATCH = 256;
    private static final int UNCHECKED_COUNT = 128;
    private static final int ENTRY_OVERHEAD_BYTES = 128;

    private Entries() {}

    static void write(ReplyWriter out, @Nullable Entry entry) {
        if (entry == null) {
            out.nil();
        } else {
            writeIdAndFields(out.array(2), entry.id(), entry.fields());
        }
    }

    static void write(ReplyWriter out, Delivery delivery) {
        writeIdAndFields(out.array(2), delivery.id(), delivery.fields());
    }

    static void writeIdAndFields(ReplyWriter out, StreamId id, @Nullable Fields fields) {
        out.id(id);
        if (fields == null) {
            out.nilArray();
            return;
        }
        out.array(2 * fields.size());
        for (int i = 0; i < fields.size(); i++) {
            out.bulk(fields.name(i)).bulk(fields.value(i));
        }
    }

    /** Writes an array of all the entries that {@code range} visits, or refuses as soon as they do not fit. */
    static void writeAll(ReplyWriter out, Consumer<EntryHandler> range) {
        int mark = out.size();
        Copier copier = new Copier(out, out::roomBytes);
        range.accept(copier);
        out.wrapInArray(mark, copier.written);
    }

    /** Writes entries until the reply is full, for a reader that will go on from the last. Returns how many. */
    static int writeWhatFits(ReplyWriter out, IntSupplier room, Consumer<EntryHandler> range) {
        Copier copier = new Copier(out, room);
        try {
            range.accept(copier);
        } catch (Refusal full) {
            return copier.written;
        }
        return copier.written;
    }

    interface Batches {
        /** Delivers up to {@code count} more entries. {@code last} is the latest so far, or null at first. */
        List<Delivery> next(@Nullable StreamId last, int count);
    }

    /** Delivers and writes until the reply is full. What has been delivered is always written. Returns how many. */
    static int writeInBatches(ReplyWriter out, int count, IntSupplier room, boolean oneByOne, Batches batches) {
        int mark = out.size();
        int written = 0;
        int batch = Math.min(count, oneByOne ? 1 : SMALL_BATCH);
        StreamId last = null;
        while (batch > 0) {
            List<Delivery> deliveries = batches.next(last, batch);
            for (Delivery delivery : deliveries) {
                write(out, delivery);
                last = delivery.id();
                written++;
            }
            if (deliveries.size() < batch) {
                break;
            }
            int fitting = oneByOne ? Math.min(1, room.getAsInt()) : room.getAsInt() / ((out.size() - mark) / written);
            batch = Math.min(Math.min(count - written, fitting), Math.min(2 * batch, LARGEST_BATCH));
        }
        return written;
    }

    /** Cuts a large count down to what the reply has room for, going by the stream's mean entry. */
    static int likelyToFit(Call call, int keyIndex, int count, int roomBytes) {
        if (count <= UNCHECKED_COUNT && roomBytes == call.out.roomBytes()) {
            return count;
        }
        StreamStats stats = call.stream(keyIndex).stats();
        long entryBytes = stats.appendedBytes() / Math.max(1, stats.appends()) + ENTRY_OVERHEAD_BYTES;
        return (int) Math.max(1, Math.min(count, roomBytes / entryBytes));
    }

    /** Copies from mapped memory straight into the reply. */
    private static final class Copier implements EntryHandler {
        private final ReplyWriter out;
        int written;

        private final IntSupplier room;

        Copier(ReplyWriter out, IntSupplier room) {
            this.out = out;
            this.room = room;
        }

        @Override
        public void onEntry(EntryView entry) {
            if (written > 0 && room.getAsInt() <= 0) {
                throw Refusal.replyTooLarge();
            }
            int fields = entry.fieldCount();
            out.array(2).id(entry.idMillis(), entry.idSequence()).array(2 * fields);
            for (int i = 0; i < fields; i++) {
                out.bulk(entry.name(i)).bulk(entry.value(i));
            }
            written++;
        }
    }
}
