package dev.millrace.testing;

import dev.millrace.StageState;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** A stage's state that is every number that it has been given, in order. */
public class Chain implements StageState {
    public final List<Long> numbers = new ArrayList<>();

    /** Returns a hash of all the numbers, which depends on their order. */
    public long add(long number) {
        numbers.add(number);
        return numbers.hashCode();
    }

    @Override
    @SuppressWarnings("ForEachIterable") // An iterator would be an allocation.
    public void save(DataOutput out) throws IOException {
        out.writeInt(numbers.size());
        for (int i = 0; i < numbers.size(); i++) {
            out.writeLong(numbers.get(i));
        }
    }

    @Override
    public void load(DataInput in) throws IOException {
        for (int left = in.readInt(); left > 0; left--) {
            numbers.add(in.readLong());
        }
    }

    @Override
    public void reset() {
        numbers.clear();
    }
}
