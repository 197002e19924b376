package dev.millrace.internal.text;

import java.util.AbstractList;

/** Arrays that nobody will change, so that {@code Fields} need not copy them. */
public final class SettledBytes extends AbstractList<byte[]> {
    public final byte[][] items;

    public SettledBytes(byte[][] items) {
        this.items = items;
    }

    @Override
    public byte[] get(int index) {
        return items[index];
    }

    @Override
    public int size() {
        return items.length;
    }
}
