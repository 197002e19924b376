package dev.millrace.internal.stage;

import dev.millrace.EntryBuilder;
import dev.millrace.EntryView;
import dev.millrace.Field;
import dev.millrace.Fields;
import dev.millrace.internal.offheap.record.Utf8;
import org.agrona.DirectBuffer;
import org.agrona.MutableDirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/** Takes the entries that a replay gives for one output, and keeps none. It compares each with the one that was published, as text. */
final class Replayed implements EntryBuilder {
    private final Published published;
    private final UnsafeBuffer claim = new UnsafeBuffer();
    private final StringBuilder text = new StringBuilder();
    private final UnsafeBuffer bytes = new UnsafeBuffer();
    // Null unless the open entry is like it so far.
    private @Nullable EntryView expected;
    private int pairs;
    private @Nullable Field claimedField;
    private byte[] claimed = {};
    private int committed;

    Replayed(Published published) {
        this.published = published;
    }

    void startStep() {
        committed = 0;
        abort();
    }

    EntryBuilder begin() {
        abort();
        expected = published.next();
        pairs = 0;
        return this;
    }

    EntryBuilder begin(long idMillis, long idSequence) {
        begin();
        return require(expected != null && expected.idMillis() == idMillis && expected.idSequence() == idSequence);
    }

    private EntryBuilder require(boolean isAlike) {
        expected = isAlike ? expected : null;
        return this;
    }

    /** The published value of the next pair; null unless that has this name. */
    private @Nullable DirectBuffer valueOf(Field field) {
        endClaim();
        return expected != null && pairs < expected.fieldCount() && isNamed(expected, pairs, field)
                ? expected.value(pairs++)
                : null;
    }

    private static boolean isNamed(EntryView entry, int index, Field field) {
        int first = entry.indexOf(field);
        return first == index
                || (first >= 0 && first < index && same(entry.name(index), new UnsafeBuffer(field.toBytes())));
    }

    private static boolean same(DirectBuffer one, DirectBuffer other) {
        return same(one, other, 0, other.capacity());
    }

    private static boolean same(@Nullable DirectBuffer value, DirectBuffer source, int offset, int length) {
        if (value == null || value.capacity() != length) {
            return false;
        }
        int at = 0;
        while (at < length && value.getByte(at) == source.getByte(offset + at)) {
            at++;
        }
        return at == length;
    }

    @Override
    public EntryBuilder put(Field field, CharSequence value) {
        DirectBuffer stored = valueOf(field);
        return require(stored != null && Utf8.matches(stored, value));
    }

    @Override
    public EntryBuilder put(Field field, char value) {
        text.setLength(0);
        return put(field, text.append(value));
    }

    @Override
    public EntryBuilder put(Field field, long value) {
        text.setLength(0);
        return expected == null ? this : put(field, text.append(value));
    }

    @Override
    public EntryBuilder put(Field field, byte[] value) {
        bytes.wrap(value);
        return put(field, bytes, 0, value.length);
    }

    @Override
    public EntryBuilder put(Field field, DirectBuffer source, int offset, int length) {
        return require(same(valueOf(field), source, offset, length));
    }

    @Override
    public EntryBuilder putAll(Fields fields) {
        for (int i = 0; expected != null && i < fields.size(); i++) {
            put(Field.of(fields.name(i)), fields.value(i));
        }
        return this;
    }

    @Override
    public EntryBuilder putAll(EntryView entry) {
        for (int i = 0; expected != null && i < entry.fieldCount(); i++) {
            putPair(entry, i);
        }
        return this;
    }

    @Override
    public EntryBuilder putAllExcept(EntryView entry, Field field) {
        for (int i = 0; expected != null && i < entry.fieldCount(); i++) {
            if (!isNamed(entry, i, field)) {
                putPair(entry, i);
            }
        }
        return this;
    }

    @Override
    public EntryBuilder putAllExcept(EntryView entry, Field... fields) {
        for (int i = 0; expected != null && i < entry.fieldCount(); i++) {
            boolean isLeftOut = false;
            for (Field field : fields) {
                isLeftOut |= isNamed(entry, i, field);
            }
            if (!isLeftOut) {
                putPair(entry, i);
            }
        }
        return this;
    }

    private void putPair(EntryView entry, int index) {
        endClaim();
        require(expected != null
                && pairs < expected.fieldCount()
                && same(expected.name(pairs), entry.name(index))
                && same(expected.value(pairs++), entry.value(index)));
    }

    @Override
    public MutableDirectBuffer claim(Field field, int length) {
        endClaim();
        claimed = claimed.length < length ? new byte[length] : claimed;
        claim.wrap(claimed, 0, length);
        claimedField = field;
        return claim;
    }

    @Override
    public EntryBuilder shrinkClaim(int length) {
        claim.wrap(claimed, 0, length);
        return this;
    }

    private void endClaim() {
        Field field = claimedField;
        if (field != null) {
            claimedField = null;
            put(field, claim, 0, claim.capacity());
        }
    }

    @Override
    public long commit() {
        endClaim();
        published.take(expected != null && pairs == expected.fieldCount());
        expected = null;
        return ++committed;
    }

    @Override
    public long tryCommit() {
        return commit();
    }

    @Override
    public void abort() {
        expected = null;
        claimedField = null;
    }
}
