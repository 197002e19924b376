package dev.millrace.cluster.internal.state;

import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.node.RawFields;
import dev.millrace.internal.upgrade.OldFields;

/** Entries as 0.2.0 logged them: for each its number, its shape and its content. */
final class FirstRun implements Run {
    private final RawFields fields = new OldFields();
    private PacketReader whole = new PacketReader(new byte[0]);
    private PacketReader rest = whole;
    private long number;
    private Entries.Shape shape = Entries.Shape.LAST;
    private long from;

    @Override
    public void wrap(PacketReader command, boolean isStage) {
        whole = command;
        rewind();
    }

    @Override
    public void rewind() {
        rest = whole.copy();
    }

    @Override
    public boolean next() {
        if (!rest.hasMore()) {
            return false;
        }
        number = rest.number();
        shape = rest.oneOf(Entries.Shape.values());
        if (shape == Entries.Shape.POSITION) {
            from = rest.number();
        } else {
            fields.read(rest);
        }
        return true;
    }

    @Override
    public long number() {
        return number;
    }

    @Override
    public Entries.Shape shape() {
        return shape;
    }

    @Override
    public long from() {
        return from;
    }

    @Override
    public RawFields fields() {
        return fields;
    }
}
