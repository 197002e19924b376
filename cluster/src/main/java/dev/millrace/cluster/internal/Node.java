package dev.millrace.cluster.internal;

import dev.millrace.StoreOptions;
import dev.millrace.StreamStore;
import dev.millrace.cluster.internal.aeron.Pace;
import dev.millrace.cluster.internal.aeron.Stack;
import dev.millrace.cluster.internal.forward.Lease;
import dev.millrace.cluster.internal.forward.Requests;
import dev.millrace.cluster.internal.peers.Admission;
import dev.millrace.cluster.internal.peers.Card;
import dev.millrace.cluster.internal.peers.CheckedFile;
import dev.millrace.cluster.internal.peers.Greeting;
import dev.millrace.cluster.internal.peers.PeerServer;
import dev.millrace.cluster.internal.peers.Refused;
import dev.millrace.cluster.internal.peers.Relief;
import dev.millrace.cluster.internal.state.CannotApply;
import dev.millrace.cluster.internal.state.Genesis;
import dev.millrace.cluster.internal.state.Machine;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.context.StoreContext;
import dev.millrace.internal.files.Failures;
import dev.millrace.internal.node.Command;
import dev.millrace.internal.node.NodeFile;
import dev.millrace.internal.node.Replies;
import dev.millrace.internal.offheap.Disk;
import dev.millrace.internal.replica.Replica;
import dev.millrace.internal.threads.Patience;
import java.io.IOException;
import java.nio.file.Files;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.agrona.CloseHelper;
import org.agrona.ErrorHandler;
import org.jspecify.annotations.Nullable;

/** One member of a cluster. It founds or joins that in the background, and leaves and rejoins it as often as it must. */
public final class Node implements PeerServer.Host, AutoCloseable {
    private static final long GREETING_MILLIS = 100;
    private static final long REJOIN_MILLIS = 1000;
    private static final Duration HANDING_OVER = Duration.ofSeconds(3);

    /** Takes what an operator should see. Any thread may call it. */
    public interface News extends ErrorHandler {
        void onNews(String line);

        static News of(Consumer<String> lines, ErrorHandler errors) {
            return new News() {
                @Override
                public void onNews(String line) {
                    lines.accept(line);
                }

                @Override
                public void onError(Throwable error) {
                    errors.onError(error);
                }
            };
        }
    }

    private final NodeSettings settings;
    private final News news;
    private final Pace pace;
    private final Requests requests;
    private final AtomicBoolean draining = new AtomicBoolean();
    private final Deque<AutoCloseable> parts = new ArrayDeque<>();
    private final CountDownLatch stopping = new CountDownLatch(1);
    private final CompletableFuture<@Nullable Void> ended = new CompletableFuture<>();
    private volatile @Nullable Replica replica;
    private volatile @Nullable Card card;
    private volatile @Nullable Attendance attendance;
    private @Nullable Thread thread;
    private String lastNews = "";

    private Node(NodeSettings settings, News news) {
        this.settings = settings;
        this.news = news;
        this.pace = new Pace(settings.spins());
        this.requests = new Requests(pace.forwarder::wake);
    }

    /** Returns once the store can be opened as a cluster's. Throws {@link IllegalArgumentException} for what it refuses. */
    public static Node start(NodeSettings settings, StoreOptions options, News news) throws IOException {
        Node node = new Node(settings, news);
        try {
            node.open(options.withErrorHandler(news));
            return node;
        } catch (IOException | RuntimeException | Error e) {
            node.close();
            throw e;
        }
    }

    private void open(StoreOptions options) throws IOException {
        parts.push(PeerServer.start(settings.peers(), settings.id(), this));
        settings.members().requireFreePorts(settings.id());
        try (StreamStore plain = StreamStore.open(settings.directory(), options.withCallerHousekeeping(true))) {
            if (plain.cluster().isEmpty()) {
                mark(plain);
            }
        }
        StreamStore store = StreamStore.open(settings.directory(), options);
        parts.push(store);
        Replica opened = new Replica(store);
        parts.push(opened.nodeFile().role().take(() -> {}, "Stop that one, or check --dir."));
        Card stored = Card.load(opened.context().disk(), settings.directory());
        if (stored != null
                && stored.isFounded()
                && (stored.member() != settings.id()
                        || !stored.members().equals(settings.members().toString()))) {
            throw new Refused(
                    "%s belongs to member %d of %s. Give that --id and those --members, or another --dir. To change an address, use 'millrace cluster move'."
                            .formatted(settings.directory(), stored.member(), stored.members()));
        }
        // Before the replica, or a failure here would be taken for one to found.
        card = stored != null && stored.isFounded() ? stored : null;
        replica = opened;
        byte[] genesis = stored != null && stored.isFounded()
                ? CheckedFile.read(opened.context().disk(), settings.genesisFile())
                : prepareFounding(opened, stored);
        if (genesis == null) {
            throw Failures.missing(settings.genesisFile());
        }
        card = Card.load(opened.context().disk(), settings.directory());
        opened.nodeFile().introduce(settings.id(), settings.members().toString());
        parts.push(Callers.start(opened.context(), requests, this::answer));
        thread = Stack.daemon(() -> run(genesis));
        thread.setName("millrace-node");
        thread.start();
    }

    /** It looks before and after, since a process that opened the store earlier would go on writing to it. */
    private void mark(StreamStore plain) {
        StoreContext context = new Replica(plain).context();
        boolean inUse = context.isShared();
        if (!inUse) {
            Replica.mark(plain, true);
            inUse = context.isShared();
            if (inUse) {
                Replica.mark(plain, false);
            }
        }
        if (inUse) {
            throw new Refused(
                    "Another process has %s open as an ordinary store. Stop it, start the node, and then start it again."
                            .formatted(settings.directory()));
        }
    }

    private byte[] prepareFounding(Replica opened, @Nullable Card earlier) {
        if (opened.attempted() != 0) {
            throw new Refused("%s has been part of a cluster, and has lost its log. Use 'millrace cluster seed'."
                    .formatted(settings.directory()));
        }
        byte[] genesis;
        try {
            genesis = Genesis.of(opened, settings.members().count());
        } catch (IllegalStateException undrained) {
            throw new Refused(String.valueOf(undrained.getMessage()));
        }
        Disk disk = opened.context().disk();
        CheckedFile.write(disk, settings.genesisFile(), genesis);
        new Card(
                        settings.id(),
                        settings.members().toString(),
                        earlier != null ? earlier.nonce() : new SecureRandom().nextLong(),
                        CheckedFile.checksum(genesis),
                        List.of())
                .save(disk, settings.directory());
        return genesis;
    }

    private void run(byte[] genesis) {
        try {
            found();
            while (stopping.getCount() > 0) {
                Throwable failure = attend(genesis);
                if (failure instanceof Refused || (failure instanceof CannotApply cannot && cannot.isPermanent())) {
                    throw new Refused(String.valueOf(failure.getMessage()));
                } else if (failure != null) {
                    tell(
                            "Out of the cluster, and will rejoin when it can: "
                                    + Objects.requireNonNullElse(failure.getMessage(), failure.toString()),
                            true);
                    stopping.await(REJOIN_MILLIS, TimeUnit.MILLISECONDS);
                }
            }
            ended.complete(null);
        } catch (InterruptedException | RuntimeException | Error e) {
            replica().nodeFile().setProblem(String.valueOf(e.getMessage()));
            ended.completeExceptionally(e);
        }
    }

    private void found() throws InterruptedException {
        Card own = Objects.requireNonNull(card);
        while (!own.isAdmitted(settings.secret()) && !stopping.await(GREETING_MILLIS, TimeUnit.MILLISECONDS)) {
            List<String> absent = new ArrayList<>();
            Admission admission = new Admission(settings.members(), own);
            Card founded = admission.admit(settings.peers().greetAll(settings.id(), absent::add), settings.secret());
            if (founded == null) {
                tell(admission.waitingFor(absent), true);
            } else {
                founded.save(replica().context().disk(), settings.directory());
                own = founded;
                card = founded;
            }
        }
        // No lane can have been made for the cluster before its first command.
        if (own.isFounded() && !Files.exists(settings.aeronDirectory().resolve("consensus"))) {
            Genesis.takeOver(replica());
        }
    }

    private @Nullable Throwable attend(byte[] genesis) throws InterruptedException {
        try (Attendance stay = new Attendance(
                settings,
                Objects.requireNonNull(card),
                genesis,
                replica(),
                requests,
                new Lease(draining),
                pace,
                news)) {
            if (replica().context().space().isShort()) {
                Relief.trimAhead(settings.peers(), Objects.requireNonNull(card), replica());
            }
            Attendance.requireRoom(replica());
            attendance = stay;
            return stay.run(stopping, inTouch -> {
                int leader = inTouch ? replica().nodeFile().status().leader() : NodeFile.NOBODY;
                tell(
                        leader == NodeFile.NOBODY
                                ? "Looking for a majority."
                                : leader == settings.id()
                                        ? "In the cluster, as its leader."
                                        : "In the cluster, whose leader is %s."
                                                .formatted(settings.members().describe(leader)),
                        false);
            });
        } catch (RuntimeException e) {
            return e;
        } finally {
            attendance = null;
        }
    }

    private PacketWriter answer(Command kind, PacketReader query, Duration timeout) {
        Attendance stay = Optional.ofNullable(attendance).orElseThrow(Attendance::notJoined);
        if (kind != Command.DRAIN) {
            return stay.answer(kind, query, timeout);
        }
        draining.set(query.flag());
        return Replies.result().put(stay.sharesHere()).put(draining.get() && stay.handOverLead());
    }

    /** If the shares go quickly, nothing is repeated. The lead goes even if they do not. */
    private void handOver(Attendance stay) {
        draining.set(stay.hasPeers());
        lingerWhile(() -> stay.sharesHere() > 0);
        lingerWhile(stay::handOverLead);
    }

    private void lingerWhile(BooleanSupplier isUnfinished) {
        Patience patience = new Patience(HANDING_OVER);
        while (draining.get() && isUnfinished.getAsBoolean() && patience.await()) {
            Thread.onSpinWait();
        }
    }

    private void tell(String line, boolean isProblem) {
        if (!line.equals(lastNews)) {
            lastNews = line;
            replica().nodeFile().setProblem(isProblem ? line : "");
            news.onNews(line);
        }
    }

    public StreamStore store() {
        return replica().opened();
    }

    /** Completes when the node has stopped taking part: exceptionally, unless it was closed. */
    public CompletableFuture<@Nullable Void> ended() {
        return ended;
    }

    @Override
    public Greeting greeting() {
        Attendance stay = attendance;
        Card own = card;
        if (own == null) {
            throw Replies.unavailable("The node is starting.");
        }
        return stay != null
                ? stay.greeting()
                : new Greeting(
                        own, false, 0, Collections.nCopies(settings.members().count(), 0L), Machine.VERSION);
    }

    @Override
    public Replica replica() {
        return Optional.ofNullable(replica).orElseThrow(() -> Replies.unavailable("The node is starting."));
    }

    @Override
    public void close() {
        Optional.ofNullable(attendance).ifPresent(this::handOver);
        stopping.countDown();
        if (thread != null) {
            ended.exceptionally(failure -> null).join();
        }
        Card own = card;
        Replica opened = replica;
        // A store that was to be a cluster's starting state stays usable.
        if (opened != null
                && (own == null || !own.isFounded())
                && opened.attempted() == 0
                && !opened.identities().isEmpty()) {
            Replica.mark(opened.opened(), false);
        }
        replica = null;
        CloseHelper.closeAll(news, parts);
        parts.clear();
    }
}
