package dev.millrace.gateway.internal.server;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.millrace.StreamStore;
import dev.millrace.gateway.GatewayMetrics;
import dev.millrace.gateway.GatewayOptions;
import dev.millrace.gateway.internal.access.LocalUsers;
import dev.millrace.gateway.internal.command.CommandTable;
import dev.millrace.gateway.internal.dispatch.Dispatcher;
import dev.millrace.gateway.internal.dispatch.Shared;
import dev.millrace.gateway.internal.dispatch.Workers;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.WriteBufferWaterMark;
import io.netty.channel.group.ChannelGroup;
import io.netty.channel.group.DefaultChannelGroup;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.SocketChannel;
import io.netty.channel.socket.nio.NioChannelOption;
import io.netty.channel.socket.nio.NioServerDomainSocketChannel;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.handler.ssl.SslContext;
import io.netty.util.NetUtil;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.spi.SelectorProvider;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import jdk.net.ExtendedSocketOptions;
import org.jspecify.annotations.Nullable;

/** The listening socket, the event loop and the threads that wait on its behalf. */
public final class Server implements AutoCloseable {
    private static final int CLOSE_TIMEOUT_SECONDS = 30;
    private static final int METRICS_TIMEOUT_SECONDS = 5;
    private static final WriteBufferWaterMark UNSENT_MARKS = new WriteBufferWaterMark(512 << 10, 1 << 20);

    private final Loop loop;
    private final Shared shared;

    private final EventLoopGroup group;
    private final ExecutorService workers;
    private final ScheduledExecutorService syncThread;
    private final ExecutorService peerThread;
    private final Credentials credentials;
    private final LocalUsers localUsers;
    private final ChannelGroup certified;
    private @Nullable Path boundSocket;
    private final @Nullable InetSocketAddress address;

    public Server(StreamStore store, GatewayOptions options) {
        InetSocketAddress wanted = ListenAddress.of(options);
        if (options.replyAfterSync()) {
            if (store.isInMemory()) {
                throw new IllegalArgumentException(
                        "%s is on tmpfs, where nothing survives a power loss, so a reply cannot wait for a sync. Put the store on a disk."
                                .formatted(store.directory()));
            }
            // Fails now, rather than at the first write, if the store cannot sync.
            store.sync();
        }

        credentials = new Credentials(options);
        localUsers = new LocalUsers(store.directory());
        SpinThenSleep spin = new SpinThenSleep(options.spin());
        group = new MultiThreadIoEventLoopGroup(
                1,
                new DefaultThreadFactory("millrace-gateway"),
                NioIoHandler.newFactory(SelectorProvider.provider(), () -> spin));
        EventLoop thread = group.next();
        workers = Executors.newCachedThreadPool(new DefaultThreadFactory("millrace-gateway-worker", true));
        syncThread =
                Executors.newSingleThreadScheduledExecutor(new DefaultThreadFactory("millrace-gateway-sync", true));
        peerThread = Executors.newSingleThreadExecutor(new DefaultThreadFactory("millrace-gateway-peers", true));
        certified = new DefaultChannelGroup(thread);
        Executor home = task -> runUnlessClosed(thread, task);
        Dispatcher dispatcher =
                CommandTable.dispatcher(store, options, credentials.users(), new Workers(workers, home));
        shared = dispatcher.shared;
        loop = new Loop(
                dispatcher,
                new Connections(options),
                spin,
                new WaiterPoller(store, shared.waiters, thread),
                options.replyAfterSync() ? new SyncGate(store, new Workers(syncThread, home)) : null);
        address = !options.opensPort()
                ? null
                : (InetSocketAddress) listen(
                        wanted,
                        NetUtil.toSocketAddressString(wanted),
                        new ServerBootstrap()
                                .channel(NioServerSocketChannel.class)
                                .childOption(ChannelOption.TCP_NODELAY, true)
                                .childOption(ChannelOption.SO_KEEPALIVE, true));
        home.execute(() -> shared.port = address == null ? 0 : address.getPort());
        options.unixSocket().ifPresent(this::listenOnSocket);
        credentials.watch(
                syncThread,
                trustShrank -> home.execute(() -> {
                    shared.replaceUsers(credentials.users());
                    Future<?> unused = certified.close(channel -> trustShrank);
                }));
    }

    private void listenOnSocket(Path socket) {
        UnixDomainSocketAddress wanted = UnixDomainSocketAddress.of(socket);
        try {
            java.nio.channels.SocketChannel.open(wanted).close();
        } catch (ConnectException nobodyListens) {
            // What a killed gateway left. A file or a directory is not that.
            boolean unused = !Files.isRegularFile(socket)
                    && !Files.isDirectory(socket)
                    && socket.toFile().delete();
        } catch (IOException forTheBindToReport) {
            // Most often there is nothing there yet.
        }
        SocketAddress unused =
                listen(wanted, socket.toString(), new ServerBootstrap().channel(NioServerDomainSocketChannel.class));
        boundSocket = socket;
    }

    private SocketAddress listen(SocketAddress wanted, String description, ServerBootstrap bootstrap) {
        ChannelFuture bound = bootstrap
                .group(group)
                .childOption(ChannelOption.WRITE_BUFFER_WATER_MARK, UNSENT_MARKS)
                .childHandler(new ChannelInitializer<Channel>() {
                    @Override
                    protected void initChannel(Channel channel) {
                        accept(channel);
                    }
                })
                .bind(wanted)
                .awaitUninterruptibly();
        if (!bound.isSuccess()) {
            close();
            throw new UncheckedIOException(
                    "Cannot listen on %s: %s. Choose another port or address, or stop what is using it."
                            .formatted(description, bound.cause().getMessage()),
                    new IOException(bound.cause()));
        }
        return bound.channel().localAddress();
    }

    private void accept(Channel channel) {
        HalfClosure.allow(channel);
        SslContext tls = credentials.tls();
        if (tls != null && channel instanceof SocketChannel) {
            // A handshake's arithmetic takes milliseconds.
            channel.pipeline().addLast(tls.newHandler(channel.alloc(), workers));
        }
        if (loop.connections().isFull()) {
            shared.statistics.rejectedConnections++;
            channel.writeAndFlush(Unpooled.copiedBuffer("-ERR max number of clients reached\r\n", ISO_8859_1))
                    .addListener(ChannelFutureListener.CLOSE);
        } else {
            Connection connection = new Connection(loop, channel);
            channel.pipeline().addLast(connection);
            vet(channel, connection);
        }
    }

    private void vet(Channel channel, Connection connection) {
        if (channel instanceof SocketChannel
                && shared.options
                        .tls()
                        .map(GatewayOptions.Tls::clientAuthorities)
                        .isPresent()) {
            certified.add(channel);
            connection.admit(null);
        } else if (!shared.logins.users().hasOpenDoor()) {
            connection.admit(
                    "No user could do without a password when this client connected. Check the file of users, and connect again.");
        } else {
            LocalUsers.Peer peer = channel instanceof SocketChannel tcp
                    ? localUsers.peerOf(tcp.remoteAddress(), tcp.localAddress())
                    : () -> channel.config()
                            .getOption(NioChannelOption.of(ExtendedSocketOptions.SO_PEERCRED))
                            .user();
            channel.config().setAutoRead(false);
            peerThread.execute(() -> {
                String objection = localUsers.objectionTo(peer);
                runUnlessClosed(channel.eventLoop(), () -> connection.admit(objection));
            });
        }
    }

    /** From the event loop, so it fails if that has stopped or is stuck. */
    public GatewayMetrics metrics() {
        return CompletableFuture.supplyAsync(shared::metrics, group)
                .orTimeout(METRICS_TIMEOUT_SECONDS, TimeUnit.SECONDS)
                .join();
    }

    private static void runUnlessClosed(EventLoop loop, Runnable task) {
        try {
            loop.execute(task);
        } catch (RejectedExecutionException closed) {
            // The client that the task would have answered is gone.
        }
    }

    public InetSocketAddress address() {
        if (address == null) {
            throw new IllegalStateException("The gateway listens only on a Unix socket. Give it a port as well.");
        }
        return address;
    }

    /** Waits for the workers too, so that the caller can close the store next. */
    @Override
    public void close() {
        group.shutdownGracefully(0, CLOSE_TIMEOUT_SECONDS, TimeUnit.SECONDS).awaitUninterruptibly();
        loop.poller().close();
        boolean unused = boundSocket != null && boundSocket.toFile().delete();
        peerThread.shutdownNow();
        workers.shutdown();
        syncThread.shutdown();
        try {
            workers.awaitTermination(CLOSE_TIMEOUT_SECONDS, TimeUnit.SECONDS);
            syncThread.awaitTermination(CLOSE_TIMEOUT_SECONDS, TimeUnit.SECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        loop.dispatcher().shared.endTransactions();
    }
}
