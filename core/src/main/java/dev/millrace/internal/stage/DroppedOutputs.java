package dev.millrace.internal.stage;

import dev.millrace.EntryBuilder;
import dev.millrace.EntryView;
import dev.millrace.Field;
import dev.millrace.Fields;
import dev.millrace.StageOutput;
import dev.millrace.internal.log.write.Claim;
import org.agrona.DirectBuffer;
import org.agrona.MutableDirectBuffer;

/** Takes the outputs of an input that is being replayed, and keeps none. */
final class DroppedOutputs implements StageOutput, EntryBuilder {
    private final Claim claim = new Claim();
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
        return claim.openDiscarded(length);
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
