package dev.millrace.internal.offheap;

import java.util.Arrays;
import org.agrona.DirectBuffer;
import org.agrona.ExpandableArrayBuffer;
import org.agrona.MutableDirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The names of the record that is being built, and those of its node's master. Callers mostly give the same name objects
 * as for the previous record, and then nothing is encoded or compared.
 */
final class NameList {
    private static final int UNKNOWN = -1;

    private @Nullable ListpackName[] given = new ListpackName[16];
    private int count;
    private int length;

    // How many of the given names `encoded` holds, or UNKNOWN if it holds others.
    private int encodedCount = UNKNOWN;
    private boolean copied;
    private boolean sameAsMaster;
    private byte[] encoded = new byte[256];
    private final UnsafeBuffer encodedBuffer = new UnsafeBuffer(encoded);
    private byte[] master = new byte[256];
    private int masterLength;
    // Runs of names from other records, each after its length. A null in `given` stands for the next.
    private final ExpandableArrayBuffer runs = new ExpandableArrayBuffer(0);
    private int runsLength;

    /** The size of the names as elements. */
    int length() {
        return length;
    }

    void clear() {
        count = 0;
        length = 0;
        copied = false;
        runsLength = 0;
    }

    @SuppressWarnings("ReferenceEquality")
    void add(ListpackName name) {
        makeRoomForOne();
        if (given[count] != name) {
            given[count] = name;
            encodedCount = UNKNOWN;
        }
        count++;
        length += name.elementBytes();
    }

    /** Adds names that are elements already. */
    void addRun(DirectBuffer source, int from, int to) {
        makeRoomForOne();
        given[count++] = null;
        encodedCount = UNKNOWN;
        runs.putInt(runsLength, to - from);
        runs.putBytes(runsLength + Integer.BYTES, source, from, to - from);
        runsLength += Integer.BYTES + to - from;
        length += to - from;
    }

    private void makeRoomForOne() {
        if (count == given.length) {
            given = Arrays.copyOf(given, 2 * count);
        }
    }

    /** Takes all the names at once, as elements. */
    void copy(DirectBuffer source, int from, int to) {
        length = to - from;
        reserve();
        source.getBytes(from, encoded, 0, length);
        encodedCount = UNKNOWN;
        copied = true;
    }

    /** Completes the names, and says whether they are the master's. */
    boolean finish() {
        if (count != encodedCount || copied) {
            encode();
        }
        return sameAsMaster;
    }

    private void encode() {
        if (!copied) {
            reserve();
            for (int i = 0, offset = 0, run = 0; i < count; i++) {
                ListpackName name = given[i];
                int bytes = name == null ? runs.getInt(run) : name.elementBytes();
                if (name == null) {
                    runs.getBytes(run + Integer.BYTES, encoded, offset, bytes);
                    run += Integer.BYTES + bytes;
                } else {
                    name.put(encodedBuffer, offset);
                }
                offset += bytes;
            }
            encodedCount = count;
        }
        sameAsMaster = Arrays.equals(encoded, 0, length, master, 0, masterLength);
    }

    /** After {@link #finish}. */
    void makeMasters() {
        if (!sameAsMaster) {
            master = master.length < length ? new byte[encoded.length] : master;
            System.arraycopy(encoded, 0, master, 0, length);
            masterLength = length;
            sameAsMaster = true;
        }
    }

    /** After {@link #finish}. */
    void writeTo(MutableDirectBuffer target, int offset) {
        target.putBytes(offset, encoded, 0, length);
    }

    void writeTo(byte[] target, int offset) {
        System.arraycopy(encoded, 0, target, offset, length);
    }

    private void reserve() {
        if (length + Long.BYTES > encoded.length) {
            encoded = new byte[Math.max(2 * encoded.length, length + Long.BYTES)];
            encodedBuffer.wrap(encoded);
        }
    }
}
