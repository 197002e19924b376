package dev.millrace.internal.append;

import dev.millrace.internal.append.lane.LaneDrain;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.file.EntryTags;
import dev.millrace.internal.log.write.Appender;
import dev.millrace.internal.log.write.LogTail;
import dev.millrace.internal.log.write.OpenEntry;
import dev.millrace.internal.offheap.RadixTree;
import dev.millrace.internal.offheap.RoleLock;
import dev.millrace.internal.offheap.record.FieldName;
import dev.millrace.internal.offheap.record.FieldType;
import dev.millrace.internal.offheap.record.NodeEncoder;
import dev.millrace.internal.offheap.record.NodeWriter;
import dev.millrace.internal.threads.ChoreQueue;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * Does beforehand what a standby would otherwise do when the writer has died: mapping lanes, and loading and linking the
 * writer's code, which takes several times as long as the takeover itself. It changes nothing in the store.
 */
final class Rehearsal {
    private static final int SCRATCH_BYTES = 1024;

    private static final int INDEX_BYTES = 1 << 16;
    private static final int NODES_PER_ROUND = 600;
    private static final int ROUNDS = 200;
    private static final AtomicBoolean NODES_REHEARSED = new AtomicBoolean();

    private Rehearsal() {}

    /**
     * Has the syncer get the code that indexes a node compiled, once in a JVM. Left to the writer, that would happen after half
     * a million entries, and take a core from it then.
     */
    static void compileNodesSoon(StreamLog log) {
        if (!log.store().options().callerHousekeeping() && !NODES_REHEARSED.getAndSet(true)) {
            ChoreQueue chores = log.store().slowChores();
            int[] rounds = {0};
            UnsafeBuffer scratch = new UnsafeBuffer(ByteBuffer.allocateDirect(INDEX_BYTES));
            // Spread out, since the JVM takes a method that is no longer called off the compiler's queue.
            chores.chore(log, () -> {
                        indexNodes(scratch);
                        return ++rounds[0] < ROUNDS;
                    })
                    .request();
            chores.wake();
        }
    }

    private static void indexNodes(UnsafeBuffer scratch) {
        RadixTree index = new RadixTree(scratch, 0);
        index.clear();
        for (int node = 0; node < NODES_PER_ROUND; node++) {

            index.append(node / 2, node % 2, node);
        }
    }

    static void run(Inlet inlet) {
        for (Class<?> type : List.of(
                LogWriter.class,
                Appender.class,
                OpenEntry.class,
                LogTail.class,
                IdChooser.class,
                LaneDrain.class,
                Drain.class,
                Requests.class,
                Intake.class,
                StandIn.class,
                BacklogLimit.class,
                RoleLock.Held.class,
                inlet.newBacklog(false).getClass())) {
            try {
                Class.forName(type.getName(), true, type.getClassLoader());
            } catch (ClassNotFoundException loadedAlready) {
                throw new LinkageError(type.getName(), loadedAlready);
            }
        }
        NodeEncoder encoder = new NodeEncoder();
        encoder.begin(0);
        EntryTags.Builder tags = new EntryTags.Builder().add(EntryTags.ORIGIN, 1, 1);
        encoder.putTags(tags.bytes(), tags.length());
        encoder.putFixed(FieldName.anonymous(new byte[1]), FieldType.INTEGER, 1);
        NodeWriter nodes = new NodeWriter();
        nodes.start(new UnsafeBuffer(ByteBuffer.allocateDirect(SCRATCH_BYTES)), SCRATCH_BYTES / 2, SCRATCH_BYTES / 2);
        nodes.append(encoder, 1, 1);

        inlet.log().settings();
        inlet.log().lastId();
        LaneDrain.rehearse(inlet.lanes());
    }
}
