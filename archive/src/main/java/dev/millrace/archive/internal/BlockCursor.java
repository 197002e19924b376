package dev.millrace.archive.internal;

import com.github.luben.zstd.ZstdDecompressCtx;
import dev.millrace.EntryView;
import dev.millrace.Name;
import dev.millrace.internal.log.EntryWindow;
import dev.millrace.internal.log.Upkeep;
import dev.millrace.internal.offheap.NodeCursor;
import dev.millrace.internal.offheap.RecordLayout;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.zip.CRC32C;
import org.agrona.collections.LongArrayList;

/** Walks the entries of one block at a time. For one thread. */
public final class BlockCursor implements AutoCloseable {
    private final ZstdDecompressCtx zstd = new ZstdDecompressCtx();
    private final CRC32C crc = new CRC32C();
    private final Scratch frame = new Scratch();
    private final Scratch nodes = new Scratch();
    private final NodeCursor node = new NodeCursor();
    private List<Name> producers = List.of();
    private EntryWindow view = new EntryWindow(node, new Producers(producers));
    private int end;

    /** If it throws, it is left with no entries. */
    public void enter(PartFile file, int index) {
        clear();
        if (!producers.equals(file.contents().producers())) {
            // A window remembers the names that it has met.
            producers = file.contents().producers();
            view = new EntryWindow(node, new Producers(producers));
        }
        Contents.Block block = file.contents().blocks().get(index);
        file.readBlock(index, frame.withRoomFor(block.bytes()), crc);
        end = zstd.decompressDirectByteBuffer(
                nodes.withRoomFor(block.rawBytes()), 0, block.rawBytes(), frame.bytes, 0, block.bytes());
        node.moveTo(nodes.buffer, PartWriter.RECORDS_OFFSET, 0);
    }

    public void clear() {
        end = 0;
    }

    /** Loads the entry here; false at the block's end. */
    public boolean load() {
        if (node.offset() >= end) {
            return false;
        }
        int word = node.peek();
        if (RecordLayout.isMaster(word)) {
            // Deleted entries are left out, so a node need not start where the last one ended.
            node.moveWithin(node.offset(), RecordLayout.ordinalAt(nodes.buffer, node.offset()), 0, 0);
        }
        node.load(word);
        return true;
    }

    public EntryView view() {
        return view;
    }

    public void advance() {
        node.advance();
    }

    /** Shows {@code wanted} the block's entries from the last to the first, until it returns false. Returns whether it never did. */
    public boolean walkBack(Predicate<EntryView> wanted) {
        LongArrayList places = new LongArrayList();
        for (; load(); advance()) {
            places.addLong((long) node.masterOffset() << Integer.SIZE | node.offset());
        }
        for (int index = places.size() - 1; index >= 0; index--) {
            node.moveTo(nodes.buffer, (int) (places.getLong(index) >>> Integer.SIZE), 0);
            while (load() && node.offset() != (int) places.getLong(index)) {
                advance();
            }
            if (!wanted.test(view)) {
                return false;
            }
        }
        return true;
    }

    @Override
    public void close() {
        clear();
        zstd.close();
    }

    /** An entry names its producer by its place in the file's table, from 1. */
    private record Producers(List<Name> names) implements Upkeep {
        @Override
        public void requestTidying() {}

        @Override
        public void makeRoom() {}

        @Override
        public Optional<Name> producerName(long producer) {
            return Optional.of(names.get((int) producer - 1));
        }
    }
}
