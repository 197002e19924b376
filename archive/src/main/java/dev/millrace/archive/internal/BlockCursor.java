package dev.millrace.archive.internal;

import com.github.luben.zstd.ZstdDecompressCtx;
import com.github.luben.zstd.ZstdException;
import dev.millrace.DamagedStoreException;
import dev.millrace.EntryView;
import dev.millrace.Name;
import dev.millrace.internal.log.EntryWindow;
import dev.millrace.internal.log.Upkeep;
import dev.millrace.internal.offheap.record.NodeCursor;
import dev.millrace.internal.offheap.record.RecordLayout;
import dev.millrace.internal.offheap.record.ShapeTable;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * Walks the entries of one block at a time. For one thread.
 *
 * <pre>
 * a block, expanded:   i32 length of the shapes | shapes, as a segment has them from {@link ShapeTable#OFFSET} | records
 * </pre>
 */
public final class BlockCursor implements AutoCloseable {
    private static final int BLOCK_OFFSET = ShapeTable.OFFSET - Integer.BYTES;

    private final ZstdDecompressCtx zstd = new ZstdDecompressCtx();
    private final CRC32C crc = new CRC32C();
    private final Scratch frame = new Scratch();
    private final Scratch nodes = new Scratch();
    private final NodeCursor node = new NodeCursor();
    private List<Name> producers = List.of();
    private EntryWindow view = new EntryWindow(node, new Producers(producers));
    private @Nullable OldBlocks oldBlocks;
    private @Nullable PartFile source;
    private int blockIndex;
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
        source = file;
        blockIndex = index;
        if (file.isFirstFormat()) {
            oldBlocks = oldBlocks == null ? new OldBlocks() : oldBlocks;
            end = oldBlocks.convert(expand(block, oldBlocks.input, 0), nodes);
            moveTo(PartWriter.RECORDS_OFFSET);
        } else {
            end = BLOCK_OFFSET + expand(block, nodes, BLOCK_OFFSET);
            moveTo(ShapeTable.OFFSET + nodes.buffer.getInt(BLOCK_OFFSET));
        }
    }

    private int expand(Contents.Block block, Scratch target, int offset) {
        try {
            ByteBuffer room = target.withRoomFor(offset + block.rawBytes());
            if (zstd.decompressDirectByteBuffer(room, offset, block.rawBytes(), frame.bytes, 0, block.bytes())
                    == block.rawBytes()) {
                return block.rawBytes();
            }
        } catch (ZstdException notAFrame) {
            // Reported below.
        }
        throw malformed();
    }

    private void moveTo(int first) {
        if (first < ShapeTable.OFFSET || first >= end || first % RecordLayout.ALIGNMENT != 0) {
            throw malformed();
        }
        node.moveTo(nodes.buffer, first, 0);
    }

    private DamagedStoreException malformed() {
        clear();
        return Objects.requireNonNull(source).blockDamage(blockIndex, "a block is malformed");
    }

    public void clear() {
        end = 0;
        node.forget();
    }

    /** Loads the entry here; false at the block's end. If it throws, it is left with no entries. */
    public boolean load() {
        if (node.offset() >= end) {
            return false;
        }
        int word = node.peek();
        if (word <= 0 || RecordLayout.strideOf(word) > end - node.offset() || !node.load(word)) {
            throw malformed();
        }
        if (RecordLayout.isMaster(word)) {
            // Deleted entries are left out, so a node need not start where the last one ended.
            node.moveWithin(
                    node.offset(), RecordLayout.ordinalAt(nodes.buffer, node.offset()), node.millis(), node.sequence());
        }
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
        record Place(int offset, long ordinal, long millisBefore, long sequenceBefore) {}
        Deque<Place> places = new ArrayDeque<>();
        for (long millis = 0, sequence = 0; load(); advance()) {
            places.push(new Place(node.offset(), node.ordinal(), millis, sequence));
            millis = node.millis();
            sequence = node.sequence();
        }
        for (Place place : places) {
            node.moveWithin(place.offset, place.ordinal, place.millisBefore, place.sequenceBefore);
            load();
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
    private record Producers(List<Name> names) implements Upkeep.NamesOnly {
        @Override
        public Optional<Name> producerName(long producer) {
            return Optional.of(names.get((int) producer - 1));
        }
    }
}
