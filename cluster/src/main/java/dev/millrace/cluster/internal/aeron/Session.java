package dev.millrace.cluster.internal.aeron;

import io.aeron.Aeron;
import io.aeron.cluster.client.AeronCluster;
import io.aeron.cluster.client.EgressListener;
import io.aeron.exceptions.AeronException;
import io.aeron.logbuffer.Header;
import org.agrona.CloseHelper;
import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;

/** A connection to whichever member leads, made again whenever it is lost. For one thread. */
public final class Session implements EgressListener, AutoCloseable {
    private final Stack stack;
    private final Aeron client;
    private AeronCluster.@Nullable AsyncConnect connecting;
    private @Nullable AeronCluster connected;
    private long generation;

    public Session(Stack stack) {
        this.stack = stack;
        this.client = stack.newClient();
    }

    public boolean isConnected() {
        return connected != null;
    }

    /** Rises whenever what was sent before may have been lost. */
    public long generation() {
        return generation;
    }

    public int poll() {
        int work = client.conductorAgentInvoker().invoke();
        if (client.isClosed()) {
            throw new IllegalStateException(
                    "The media driver has dropped this node, as it does after a pause of ten seconds.");
        }
        try {
            if (connected != null && connected.isClosed()) {
                close();
            }
            if (connected != null) {
                return work + connected.pollEgress();
            }
            connecting =
                    connecting != null ? connecting : AeronCluster.asyncConnect(stack.sessionSettings(client, this));
            connected = connecting.poll();
            if (connected != null) {
                connecting = null;
                generation++;
            }
        } catch (AeronException noLeaderYet) {
            close();
        }
        return work;
    }

    public boolean offer(DirectBuffer message, int length) {
        return connected != null && connected.offer(message, 0, length) > 0;
    }

    @Override
    public void onNewLeader(long session, long term, int leader, String endpoints) {
        generation++;
    }

    @Override
    public void onMessage(long session, long timestamp, DirectBuffer buffer, int offset, int length, Header header) {}

    /** The next poll connects again. */
    @Override
    public void close() {
        CloseHelper.quietCloseAll(connecting, connected);
        connecting = null;
        connected = null;
    }
}
