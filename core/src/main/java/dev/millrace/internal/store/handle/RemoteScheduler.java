package dev.millrace.internal.store.handle;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.EntryBuilder;
import dev.millrace.Field;
import dev.millrace.Fields;
import dev.millrace.StreamScheduler;
import dev.millrace.internal.files.Failures;
import dev.millrace.internal.node.Command;
import dev.millrace.internal.schedule.Tickets;
import dev.millrace.internal.store.stream.StreamRef;
import dev.millrace.internal.text.Checks;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.agrona.DirectBuffer;
import org.agrona.MutableDirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;

/** A scheduler in a cluster. A ticket comes from the cluster's log, so each commit waits for that, and allocates. */
final class RemoteScheduler implements StreamScheduler, EntryBuilder {
    private final StreamRef stream;
    private final List<byte[]> items = new ArrayList<>();
    private long dueMillis;
    private boolean open;
    private volatile boolean closed;

    RemoteScheduler(StreamRef stream) {
        this.stream = stream;
    }

    @Override
    public EntryBuilder begin(long due) {
        if (closed) {
            throw Failures.closed("scheduler");
        }
        abort();
        Tickets.checkDue(due);
        dueMillis = due;
        open = true;
        return this;
    }

    @Override
    public EntryBuilder put(Field field, CharSequence value) {
        return put(field, value.toString().getBytes(UTF_8));
    }

    @Override
    public EntryBuilder put(Field field, char value) {
        return put(field, String.valueOf(value));
    }

    @Override
    public EntryBuilder put(Field field, long value) {
        return put(field, Long.toString(value));
    }

    @Override
    public EntryBuilder put(Field field, byte[] value) {
        claim(field, value.length).putBytes(0, value);
        return this;
    }

    @Override
    public EntryBuilder put(Field field, DirectBuffer source, int offset, int length) {
        claim(field, length).putBytes(0, source, offset, length);
        return this;
    }

    @Override
    public EntryBuilder putAll(Fields fields) {
        IntStream.range(0, fields.size()).forEach(i -> put(Field.of(fields.name(i)), fields.value(i)));
        return this;
    }

    @Override
    public MutableDirectBuffer claim(Field field, int length) {
        requireOpen();
        byte[] value = new byte[Checks.between("A value's length", length, 0, Command.MOST_BATCH_BYTES)];
        items.addAll(List.of(field.toBytes(), value));
        return new UnsafeBuffer(value);
    }

    @Override
    public EntryBuilder shrinkClaim(int length) {
        byte[] value = items.get(items.size() - 1);
        items.set(items.size() - 1, Arrays.copyOf(value, Checks.between("A claim's length", length, 0, value.length)));
        return this;
    }

    @Override
    public long commit() {
        requireOpen();
        open = false;
        return stream.change(
                mapped -> Objects.requireNonNull(mapped.remote()).schedule(Fields.ofBytes(items), dueMillis));
    }

    @Override
    public long tryCommit() {
        return commit();
    }

    @Override
    public void abort() {
        open = false;
        items.clear();
    }

    private void requireOpen() {
        if (!open) {
            throw new IllegalStateException("No entry is open. Call begin first.");
        }
    }

    @Override
    public void close() {
        closed = true;
    }
}
