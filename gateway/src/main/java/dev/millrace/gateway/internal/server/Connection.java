package dev.millrace.gateway.internal.server;

import dev.millrace.gateway.internal.dispatch.Client;
import dev.millrace.gateway.internal.dispatch.Log;
import dev.millrace.gateway.internal.dispatch.Shared;
import dev.millrace.gateway.internal.resp.ProtocolException;
import dev.millrace.gateway.internal.resp.RequestDecoder;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.util.NetUtil;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.List;
import java.util.Objects;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/**
 * One client's socket: decodes its requests and runs them in turn.
 *
 * <p>A client that does not read its replies is paused. But some write a whole pipeline before they read, and would
 * then wait for ever. So one that keeps sending is served on, until its unsent replies reach their limit.
 */
final class Connection extends ChannelInboundHandlerAdapter implements Connections.Member {
    private static final int COMMANDS_PER_TURN = 1024;
    private static final int SEND_AT_BYTES = 64 << 10;
    private static final int LARGE_BACKLOG_BYTES = 1 << 20;
    private static final int UNAUTHENTICATED_BYTES = 256 << 10;

    private final Loop loop;
    private final Shared shared;
    private final Channel channel;
    private final Client client;
    private final RequestDecoder decoder;
    private final Outbox outbox;
    private boolean turnScheduled;
    private boolean starved = true;
    private boolean inputEnded;
    private boolean closed;
    private boolean admitted;

    Connection(Loop loop, Channel channel) {
        this.loop = loop;
        this.shared = loop.dispatcher().shared;
        this.channel = channel;
        this.decoder = new RequestDecoder(shared.options);
        this.client =
                shared.connect(describe(channel.remoteAddress()), describe(channel.localAddress()), this::scheduleTurn);
        this.outbox = new Outbox(shared.statistics, loop.syncGate(), channel, client, this::scheduleTurn);
    }

    /** Starts to serve it. If there is an objection, it needs a password. */
    void admit(@Nullable String objection) {
        shared.admit(client, objection);
        admitted = true;
        takeTurn();
    }

    private String describe(SocketAddress address) {
        return address instanceof InetSocketAddress host
                ? NetUtil.toSocketAddressString(host)
                : shared.options.unixSocket().orElseThrow() + ":0";
    }

    @Override
    public void handlerAdded(ChannelHandlerContext context) {
        loop.connections().add(this);
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        ByteBuf bytes = (ByteBuf) message;
        try {
            shared.statistics.inputBytes += bytes.readableBytes();
            if (!client.isClosing()) {
                decoder.feed(bytes.nioBuffer());
                starved = false;
            }
        } finally {
            bytes.release();
        }
        if (!turnScheduled) {
            takeTurn();
        }
    }

    @Override
    public void channelWritabilityChanged(ChannelHandlerContext context) {
        if (channel.isWritable()) {
            scheduleTurn();
        }
    }

    @Override
    public void userEventTriggered(ChannelHandlerContext context, Object event) {
        if (event instanceof ChannelInputShutdownEvent) {
            inputEnded = true;
            takeTurn();
        }
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        close();
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable failure) {
        if (failure.getCause() instanceof SSLException refusal) {
            // Not its message, which can quote what a client without TLS sent, password and all.
            Log.warn(
                    "TLS with %s failed (%s). Check that it uses TLS, trusts the certificate, and has one if one is needed."
                            .formatted(
                                    channel.remoteAddress(), refusal.getClass().getSimpleName()),
                    null);
        } else if (!(failure instanceof IOException)) {
            Log.warn("Dropped the client at " + channel.remoteAddress() + " after a failure.", failure);
        }
        close();
    }

    private void scheduleTurn() {
        if (!turnScheduled && !closed) {
            turnScheduled = true;
            channel.eventLoop().execute(() -> {
                turnScheduled = false;
                try {
                    takeTurn();
                } catch (RuntimeException | Error failure) {
                    channel.pipeline().fireExceptionCaught(failure);
                }
            });
        }
    }

    private void takeTurn() {
        if (closed || !admitted) {
            return;
        }
        runCommands();
        if (closed) {
            return;
        }
        loop.dispatcher().startPipeline(client);
        outbox.send();
        if ((client.isClosing() && !client.isInsideReply())
                || (inputEnded && (client.isBlocked() || (starved && !client.isWaiting())))) {
            shared.disconnect(client);
            outbox.closeWhenSent();
        }
        // A blocked client is still read from, or its going away would not be noticed.
        channel.config().setAutoRead(starved || client.isBlocked() || !hasLargeBacklog());
        enforceLimits();
        loop.poller().ensureRunning();
        loop.spin().onActivity();
    }

    private void runCommands() {
        for (int commands = 0; mayRun(); commands++) {
            if (commands == COMMANDS_PER_TURN || client.out().size() >= SEND_AT_BYTES) {
                scheduleTurn();
                return;
            }
            if (loop.dispatcher().resumes(client)) {
                continue;
            }
            try {
                List<byte[]> words = decoder.next(client.isAuthenticated());
                if (words == null) {
                    starved = true;
                    return;
                }
                loop.dispatcher().dispatch(client, words);
            } catch (ProtocolException e) {
                loop.dispatcher().refuseAndClose(client, Objects.requireNonNull(e.getMessage()));
            }
        }
    }

    private boolean mayRun() {
        if (client.isWaiting() || client.isClosing() || outbox.awaitsDisk()) {
            return false;
        }
        if (channel.isWritable()) {
            return true;
        }
        if (hasLargeBacklog() && outbox.unsentBytes() > shared.options.maxReplyBytes()) {
            drop("it kept sending while its unread replies were over maxReplyBytes");
        }
        return hasLargeBacklog() && !closed;
    }

    private boolean hasLargeBacklog() {
        return decoder.backlogBytes() > LARGE_BACKLOG_BYTES;
    }

    private void enforceLimits() {
        if (closed || !channel.isActive()) {
            return;
        }
        long heldBytes = decoder.heldBytes() + client.queuedBytes() + outbox.unsentBytes();
        if (client.isBlocked() && decoder.backlogBytes() > shared.options.maxRequestBytes()) {
            drop("what it sent behind a blocked read was over maxRequestBytes");
        } else if (!client.isAuthenticated() && heldBytes > UNAUTHENTICATED_BYTES) {
            drop("it sent too much before authenticating");
        } else {
            loop.connections().charge(this, heldBytes);
        }
    }

    @Override
    public void drop(String reason) {
        Log.warn("Dropped the client at " + channel.remoteAddress() + ": " + reason + ".", null);
        shared.statistics.droppedClients++;
        close();
    }

    @SuppressWarnings("FutureReturnValueIgnored") // Nothing more can be done if closing fails.
    private void close() {
        closed = true;
        shared.disconnect(client);
        loop.connections().remove(this);
        channel.close();
    }
}
