package dev.millrace.internal.store.replicated;

import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.node.Command;
import dev.millrace.internal.node.NodeLink;
import dev.millrace.internal.stage.TimerTarget;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * A stage's timers in a cluster. A step's changes are one command, which the stage waits for, and the first machine's wins.
 * The command has the owner and the step, and then for each change a ticket, a due time and an entry, which a cancel lacks.
 */
final class RemoteTimers implements TimerTarget {
    private final NodeLink node;
    private final StreamLog log;
    private final long owner;
    private final PacketWriter changes = new PacketWriter();
    // The cluster has had the steps up to this one, so a replay or a machine that lags need not send them.
    private long knownStep;

    RemoteTimers(NodeLink node, StreamLog log, long owner) {
        this.node = node;
        this.log = log;
        this.owner = owner;
    }

    @Override
    public StreamLog log() {
        return log;
    }

    @Override
    public void add(long ticket, UnsafeBuffer entry, long dueMillis) {
        changes.put(ticket).put(dueMillis).put(entry, 0, entry.capacity());
    }

    @Override
    public void cancel(long ticket, long step) {
        changes.put(ticket).put(0).put(0);
    }

    @Override
    public void endStep(long step) {
        try {
            if (changes.length() > 0 && step > knownStep) {
                PacketWriter command = Command.EDIT_TIMERS
                        .begin(log.control().identity())
                        .put(owner)
                        .put(step);
                knownStep = node.call(command.append(changes.buffer(), 0, changes.length()))
                        .number();
            }
        } finally {
            changes.clear();
        }
    }
}
