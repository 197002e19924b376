package dev.millrace.gateway.internal.server;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.millrace.StreamStore;
import dev.millrace.gateway.GatewayOptions;
import dev.millrace.gateway.internal.command.Dispatcher;
import dev.millrace.gateway.internal.command.Workers;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.WriteBufferWaterMark;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.SocketChannel;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.util.NetUtil;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.nio.channels.spi.SelectorProvider;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The listening socket, the event loop and the threads that wait on its behalf. */
public final class Server implements AutoCloseable {
    private static final int CLOSE_TIMEOUT_SECONDS = 30;
    private static final WriteBufferWaterMark UNSENT_MARKS = new WriteBufferWaterMark(512 << 10, 1 << 20);

    final GatewayOptions options;
    final Dispatcher dispatcher;
    final Connections connections;
    final SpinThenSleep spin;
    final WaiterPoller poller;
    final @Nullable SyncGate syncGate;

    private final EventLoopGroup group;
    private final ExecutorService writerWaitPool;
    private final ExecutorService syncThread;
    private final InetSocketAddress address;

    public Server(StreamStore store, GatewayOptions options) {
        InetSocketAddress wanted = ListenAddress.of(options);
        if (options.replyAfterSync()) {
            // Fails now, rather than at the first write, if the store cannot sync.
            store.sync();
        }
        this.options = options;
        spin = new SpinThenSleep(options.spin());
        group = new MultiThreadIoEventLoopGroup(
                1,
                new DefaultThreadFactory("millrace-gateway"),
                NioIoHandler.newFactory(SelectorProvider.provider(), () -> spin));
        EventLoop loop = group.next();
        writerWaitPool = Executors.newCachedThreadPool(new DefaultThreadFactory("millrace-gateway-append", true));
        syncThread = Executors.newSingleThreadExecutor(new DefaultThreadFactory("millrace-gateway-sync", true));
        Executor home = task -> runUnlessClosed(loop, task);
        dispatcher = new Dispatcher(store, options, new Workers(writerWaitPool, home));
        connections = new Connections(options);
        poller = new WaiterPoller(store, dispatcher, loop);
        syncGate = options.replyAfterSync() ? new SyncGate(store, new Workers(syncThread, home)) : null;
        address = listen(wanted);
    }

    private InetSocketAddress listen(InetSocketAddress wanted) {
        ChannelFuture bound = new ServerBootstrap()
                .group(group)
                .channel(NioServerSocketChannel.class)
                .childOption(ChannelOption.TCP_NODELAY, true)
                .childOption(ChannelOption.SO_KEEPALIVE, true)
                .childOption(ChannelOption.ALLOW_HALF_CLOSURE, true)
                .childOption(ChannelOption.WRITE_BUFFER_WATER_MARK, UNSENT_MARKS)
                .childHandler(new ChannelInitializer<SocketChannel>() {
                    @Override
                    protected void initChannel(SocketChannel channel) {
                        accept(channel);
                    }
                })
                .bind(wanted)
                .awaitUninterruptibly();
        if (!bound.isSuccess()) {
            close();
            throw new UncheckedIOException(
                    "Cannot listen on %s: %s. Choose another port or address, or stop what is using it."
                            .formatted(
                                    NetUtil.toSocketAddressString(wanted),
                                    bound.cause().getMessage()),
                    new IOException(bound.cause()));
        }
        return (InetSocketAddress) bound.channel().localAddress();
    }

    private void accept(SocketChannel channel) {
        dispatcher.listeningOn(channel.localAddress().getPort());
        if (connections.isFull()) {
            dispatcher.statistics().rejectedConnection();
            channel.writeAndFlush(Unpooled.copiedBuffer("-ERR max number of clients reached\r\n", ISO_8859_1))
                    .addListener(ChannelFutureListener.CLOSE);
        } else {
            channel.pipeline().addLast(new Connection(this, channel));
        }
    }

    private static void runUnlessClosed(EventLoop loop, Runnable task) {
        try {
            loop.execute(task);
        } catch (RejectedExecutionException closed) {
            // The client that the task would have answered is gone.
        }
    }

    public InetSocketAddress address() {
        return address;
    }

    /** Waits for the workers too, so that the caller can close the store next. */
    @Override
    public void close() {
        group.shutdownGracefully(0, CLOSE_TIMEOUT_SECONDS, TimeUnit.SECONDS).awaitUninterruptibly();
        poller.close();
        writerWaitPool.shutdown();
        syncThread.shutdown();
        try {
            writerWaitPool.awaitTermination(CLOSE_TIMEOUT_SECONDS, TimeUnit.SECONDS);
            syncThread.awaitTermination(CLOSE_TIMEOUT_SECONDS, TimeUnit.SECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
