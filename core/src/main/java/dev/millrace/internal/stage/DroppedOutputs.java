package dev.millrace.internal.stage;

import dev.millrace.EntryBuilder;
import dev.millrace.EntryView;
import dev.millrace.Field;
import dev.millrace.Fields;
import dev.millrace.StageOutput;
import org.agrona.DirectBuffer;
import org.agrona.MutableDirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;

/** Takes the outputs of an input that is being replayed, and keeps none. */
final class DroppedOutputs implements StageOutput, EntryBuilder {
    private final UnsafeBuffer claimed = new UnsafeBuffer(new byte[0]);
    private byte[] room = {};
    private int committed;

    StageOutput forNextInput() {
        committed = 0;
        return this;
    }

    @Override
    public boolean isReplaying() {
        return true;
    }

    @Override
    public EntryBuilder begin() {
        return this;
    }

    @Override
    public EntryBuilder begin(long idMillis, long idSequence) {
        return this;
    }

    @Override
    public EntryBuilder put(Field field, CharSequence value) {
        return this;
    }

    @Override
    public EntryBuilder put(Field field, char value) {
        return this;
    }

    @Override
    public EntryBuilder put(Field field, long value) {
        return this;
    }

    @Override
    public EntryBuilder put(Field field, byte[] value) {
        return this;
    }

    @Override
    public EntryBuilder put(Field field, DirectBuffer source, int offset, int length) {
        return this;
    }

    @Override
    public EntryBuilder putAll(Fields fields) {
        return this;
    }

    @Override
    public EntryBuilder putAll(EntryView entry) {
        return this;
    }

    @Override
    public EntryBuilder shrinkClaim(int length) {
        return this;
    }

    @Override
    public MutableDirectBuffer claim(Field field, int length) {
        room = room.length < length ? new byte[length] : room;
        claimed.wrap(room, 0, length);
        return claimed;
    }

    @Override
    public long commit() {
        return ++committed;
    }

    @Override
    public long tryCommit() {
        return commit();
    }

    @Override
    public void abort() {}
}
