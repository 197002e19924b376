package dev.millrace.gateway.internal.server;

import io.netty.channel.Channel;
import io.netty.channel.ChannelOption;
import io.netty.channel.RecvByteBufAllocator;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.channel.socket.SocketChannel;

/**
 * Keeps a connection open once its client has finished sending, so that all its commands run and are answered. Netty can do that only
 * for TCP, so on a Unix socket this hides the end of the input from it.
 */
@SuppressWarnings("deprecation") // Netty still asks for the old kind of handle.
final class HalfClosure extends RecvByteBufAllocator.DelegatingHandle {
    private final Channel channel;
    private boolean hasEnded;
    private boolean isAnnounced;

    private HalfClosure(Channel channel, RecvByteBufAllocator.Handle usual) {
        super(usual);
        this.channel = channel;
    }

    /** Before its first read. */
    static void allow(Channel channel) {
        if (channel instanceof SocketChannel) {
            channel.config().setOption(ChannelOption.ALLOW_HALF_CLOSURE, true);
        } else {
            RecvByteBufAllocator usual = channel.config().getRecvByteBufAllocator();
            channel.config().setRecvByteBufAllocator(() -> new HalfClosure(channel, usual.newHandle()));
        }
    }

    @Override
    public void lastBytesRead(int bytes) {
        hasEnded |= bytes < 0;
        super.lastBytesRead(Math.max(0, bytes));
    }

    @Override
    public void readComplete() {
        super.readComplete();
        if (hasEnded) {
            if (!isAnnounced) {
                isAnnounced = true;
                channel.pipeline().fireUserEventTriggered(ChannelInputShutdownEvent.INSTANCE);
            }
            // The socket stays readable for good.
            channel.config().setAutoRead(false);
        }
    }
}
