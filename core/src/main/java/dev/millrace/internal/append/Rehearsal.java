package dev.millrace.internal.append;

import dev.millrace.internal.append.lane.LaneDrain;
import dev.millrace.internal.log.file.EntryTags;
import dev.millrace.internal.log.write.Appender;
import dev.millrace.internal.log.write.LogTail;
import dev.millrace.internal.log.write.OpenEntry;
import dev.millrace.internal.offheap.ListpackName;
import dev.millrace.internal.offheap.NodeEncoder;
import dev.millrace.internal.offheap.RoleLock;
import java.nio.ByteBuffer;
import java.util.List;
import org.agrona.collections.LongArrayList;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * Does beforehand what a standby would otherwise do when the writer has died: mapping lanes, and loading and linking the
 * writer's code, which takes several times as long as the takeover itself. It changes nothing in the store.
 */
final class Rehearsal {
    private static final int SCRATCH_BYTES = 256;

    private Rehearsal() {}

    static void run(Inlet inlet) {
        for (Class<?> type : List.of(
                LogWriter.class,
                Appender.class,
                OpenEntry.class,
                LogTail.class,
                IdChooser.class,
                LaneDrain.class,
                BacklogLimit.class,
                RoleLock.Held.class,
                LongArrayList.class,
                inlet.newBacklog(false).getClass())) {
            try {
                Class.forName(type.getName(), true, type.getClassLoader());
            } catch (ClassNotFoundException loadedAlready) {
                throw new LinkageError(type.getName(), loadedAlready);
            }
        }
        NodeEncoder encoder = new NodeEncoder();
        encoder.begin(true, 1);
        encoder.setId(1, 1);
        EntryTags.Builder tags = new EntryTags.Builder().add(EntryTags.ORIGIN, 1, 1);
        encoder.putTags(tags.buffer(), tags.length());
        encoder.putLong(new ListpackName(new byte[1]), 1);
        encoder.publish(new UnsafeBuffer(ByteBuffer.allocateDirect(SCRATCH_BYTES)), 0);

        inlet.log().settings();
        inlet.log().lastId();
        LaneDrain.rehearse(inlet.lanes());
    }
}
