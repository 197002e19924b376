package dev.millrace.gateway.internal.server;

import dev.millrace.gateway.internal.dispatch.Client;
import dev.millrace.gateway.internal.dispatch.Statistics;
import dev.millrace.gateway.internal.resp.ReplyWriter;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import org.jspecify.annotations.Nullable;

/** Moves one client's replies to its socket, in order, holding back those that must wait for a sync. */
@SuppressWarnings("FutureReturnValueIgnored") // A failed write closes the channel.
final class Outbox {
    private final Statistics statistics;
    private final @Nullable SyncGate gate;
    private final Channel channel;
    private final Client client;
    private final Runnable onRelease;
    private long heldBytes;

    /** {@code onRelease} is told when held replies have gone to the socket. */
    Outbox(Statistics statistics, @Nullable SyncGate gate, Channel channel, Client client, Runnable onRelease) {
        this.statistics = statistics;
        this.gate = gate;
        this.channel = channel;
        this.client = client;
        this.onRelease = onRelease;
    }

    long unsentBytes() {
        // Netty counts down from the high-water mark while the channel is writable, and up from the low one after.
        return heldBytes
                + (channel.isWritable()
                        ? Math.max(0, channel.config().getWriteBufferHighWaterMark() - channel.bytesBeforeUnwritable())
                        : channel.config().getWriteBufferLowWaterMark() + channel.bytesBeforeWritable());
    }

    /** Whether the disk is so far behind that the client should wait for it. */
    boolean awaitsDisk() {
        return heldBytes > channel.config().getWriteBufferHighWaterMark();
    }

    void send() {
        ReplyWriter out = client.out();
        int bytes = out.size();
        if (bytes == 0 || client.isInsideReply()) {
            return;
        }
        ByteBuf replies = channel.alloc().ioBuffer(bytes).writeBytes(out.view());
        out.clear();
        statistics.outputBytes += bytes;
        if (gate == null || !(client.takeWrote() || heldBytes > 0)) {
            channel.writeAndFlush(replies, channel.voidPromise());
            return;
        }
        heldBytes += bytes;
        gate.afterNextSync(synced -> {
            heldBytes -= bytes;
            if (synced) {
                channel.writeAndFlush(replies, channel.voidPromise());
                onRelease.run();
            } else {
                // The write is in the store but may not be on disk, so neither its reply nor an error would be true.
                replies.release();
                channel.close();
            }
        });
    }

    /** Closes the connection once everything is sent. Does nothing while replies are held. */
    void closeWhenSent() {
        if (heldBytes == 0) {
            channel.writeAndFlush(Unpooled.EMPTY_BUFFER).addListener(ChannelFutureListener.CLOSE);
        }
    }
}
