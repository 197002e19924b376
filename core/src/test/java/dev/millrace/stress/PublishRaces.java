package dev.millrace.stress;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import dev.millrace.internal.offheap.RadixTree;
import dev.millrace.internal.offheap.TwinRecord;
import dev.millrace.internal.offheap.record.FieldName;
import dev.millrace.internal.offheap.record.FieldType;
import dev.millrace.internal.offheap.record.NodeChecksums;
import dev.millrace.internal.offheap.record.NodeCursor;
import dev.millrace.internal.offheap.record.NodeEncoder;
import dev.millrace.internal.offheap.record.NodeWriter;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.agrona.concurrent.UnsafeBuffer;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.I_Result;
import org.openjdk.jcstress.infra.results.JJ_Result;

/** A reader that sees what a writer published sees all of it. The writer's bytes start as an aborted entry leaves them. */
public final class PublishRaces {
    private static final FieldName NAME = FieldName.of(new byte[] {'n'});
    private static final int RECORDS = 320;
    private static final int BUFFER_BYTES = 512;

    private PublishRaces() {}

    /** Each thread keeps its own encoder and cursor, which are too large to make for each trial. */
    private static final class Node {
        private static final ThreadLocal<NodeEncoder> ENCODERS = ThreadLocal.withInitial(NodeEncoder::new);
        private static final ThreadLocal<NodeWriter> WRITERS = ThreadLocal.withInitial(NodeWriter::new);
        private static final ThreadLocal<NodeChecksums> CHECKSUMS = ThreadLocal.withInitial(NodeChecksums::new);
        private static final ThreadLocal<NodeCursor> CURSORS = ThreadLocal.withInitial(NodeCursor::new);
        private static final ThreadLocal<ByteBuffer> SLABS =
                ThreadLocal.withInitial(() -> ByteBuffer.allocateDirect(512 * BUFFER_BYTES));

        final UnsafeBuffer buffer = new UnsafeBuffer(takeMemory());

        Node() {
            buffer.setMemory(RECORDS + Integer.BYTES, BUFFER_BYTES - RECORDS - Integer.BYTES, (byte) 1);
        }

        // A direct buffer for each trial would cost more than the trial, so they share larger ones.
        private static ByteBuffer takeMemory() {
            if (SLABS.get().remaining() < BUFFER_BYTES) {
                SLABS.remove();
            }
            ByteBuffer slab = SLABS.get();
            slab.position(slab.position() + BUFFER_BYTES);
            return slab.slice(slab.position() - BUFFER_BYTES, BUFFER_BYTES);
        }

        void write(boolean asBatch) {
            NodeWriter nodes = WRITERS.get();
            nodes.start(buffer, RECORDS, RECORDS);
            nodes.markDirty();
            nodes.follow(0, 0, 0);
            if (asBatch) {
                nodes.beginHolding();
            }
            NodeEncoder encoder = ENCODERS.get();
            for (int ordinal = 1; ordinal <= 2; ordinal++) {
                encoder.begin(0);
                if (ordinal == 2) {
                    encoder.moveTo(buffer, nodes.offset(), BUFFER_BYTES);
                }
                encoder.putFixed(NAME, FieldType.INTEGER, -1000L * ordinal);
                nodes.append(encoder, 1000, ordinal);
            }
            if (asBatch) {
                nodes.publishHeld();
            }
        }

        /** How many whole records are there; -1 if any is torn. */
        int read() {
            NodeCursor cursor = CURSORS.get();
            cursor.moveTo(buffer, RECORDS, 1);
            try {
                for (int word = cursor.peek(); word != 0; cursor.advance(), word = cursor.peek()) {
                    if (!cursor.load(word)
                            || CHECKSUMS.get().endOf(buffer, RECORDS) <= cursor.offset()
                            || cursor.millis() != 1000
                            || cursor.sequence() != cursor.ordinal()
                            || cursor.fields().fixed(cursor.fields().indexOf(NAME)) != -1000 * cursor.ordinal()) {
                        return -1;
                    }
                }
            } catch (IndexOutOfBoundsException torn) {
                return -1;
            }
            return (int) cursor.ordinal() - 1;
        }
    }

    @JCStressTest
    @Outcome(
            id = {"0", "1", "2"},
            expect = ACCEPTABLE,
            desc = "Whole entries, in order")
    @Outcome(expect = FORBIDDEN, desc = "A torn entry, or leftovers taken for one")
    @State
    public static class Entries {
        private final Node node = new Node();

        @Actor
        public void writer() {
            node.write(false);
        }

        @Actor
        public void reader(I_Result result) {
            result.r1 = node.read();
        }
    }

    @JCStressTest
    @Outcome(
            id = {"0", "2"},
            expect = ACCEPTABLE,
            desc = "None of the batch, or all of it")
    @Outcome(expect = FORBIDDEN, desc = "Part of the batch")
    @State
    public static class Batch {
        private final Node node = new Node();

        @Actor
        public void writer() {
            node.write(true);
        }

        @Actor
        public void reader(I_Result result) {
            result.r1 = node.read();
        }
    }

    @JCStressTest
    @Outcome(
            id = {"3, 3", "3, 4", "4, 4", "3, 5", "4, 5", "5, 5", "3, 6", "4, 6", "5, 6", "6, 6"},
            expect = ACCEPTABLE,
            desc = "A key that was there, and never an older one afterwards")
    @Outcome(expect = FORBIDDEN, desc = "A half-built node")
    @State
    public static class Index {
        private final RadixTree tree = new RadixTree(new UnsafeBuffer(new byte[512]), 0);

        public Index() {
            for (int key = 1; key <= 3; key++) {
                tree.append(0, key, key);
            }
        }

        /** Fills a branch, replaces it with a larger one, and then splits the root. */
        @Actor
        public void writer() {
            tree.append(0, 4, 4);
            tree.append(0, 5, 5);
            tree.append(1, 0, 6);
        }

        @Actor
        public void reader(JJ_Result result) {
            result.r1 = tree.floor(1, 1);
            result.r2 = tree.floorValue(Long.MAX_VALUE);
        }
    }

    @JCStressTest
    @Outcome(
            id = {"1, 1", "2, 2", "3, 3"},
            expect = ACCEPTABLE,
            desc = "The words of one write")
    @Outcome(expect = FORBIDDEN, desc = "A mixture, or a failed checksum")
    @State
    public static class Settings {
        private final TwinRecord words =
                new TwinRecord(new UnsafeBuffer(ByteBuffer.allocateDirect(TwinRecord.bytesFor(2))), 0, 2);

        public Settings() {
            words.write(1, 1);
        }

        @Actor
        public void writer() {
            words.write(2, 2);
            words.write(3, 3);
        }

        @Actor
        public void reader(JJ_Result result) {
            long[] read = Objects.requireNonNullElse(words.read(), new long[2]);
            result.r1 = read[0];
            result.r2 = read[1];
        }
    }
}
