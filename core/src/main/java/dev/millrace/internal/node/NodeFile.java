package dev.millrace.internal.node;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.ClusterStatus;
import dev.millrace.MillraceException;
import dev.millrace.RoleHolder;
import dev.millrace.internal.clock.GuardedClock;
import dev.millrace.internal.context.StoreContext;
import dev.millrace.internal.files.FileHeader;
import dev.millrace.internal.locks.Role;
import dev.millrace.internal.offheap.MappedRegion;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * The file {@code node}: what this machine's node says of itself and its cluster.
 *
 * <pre>
 *   64  holder of the node's role
 *  128  member               136  the leader, or -1
 *  144  settled              the store's incarnation, once the node has caught up in it
 *  152  confirmed at, ns     when it sent the latest of its reports that it has applied, by the monotonic clock
 *  160  position             how much of the cluster's log it has applied
 *  168 timeline            tells its time namespace from others
 *  248  sealed from          the position of the first sealed snapshot that it has taken or loaded, or 0
 *  256  each member's row    its position, and the ms since it was heard of, or -1
 * 1024  the members' addresses, and at 3072 the node's problem: UTF-8, ended by a zero
 * </pre>
 *
 * <p>Owner: the node. Every word is volatile, and the texts are only for people.
 */
public final class NodeFile implements AutoCloseable {
    public static final String FILE_NAME = "node";
    public static final int MOST_MEMBERS = 7;
    public static final int NOBODY = -1;

    private static final long IN_TOUCH_NS = TimeUnit.SECONDS.toNanos(2);
    private static final int ROLE_INDEX = 2;
    private static final int HOLDER = 64;
    private static final int MEMBER = 128;
    private static final int LEADER = 136;
    private static final int SETTLED = 144;
    private static final int CONFIRMED_AT = 152;
    private static final int POSITION = 160;
    private static final int TIMELINE = 168;
    private static final int SEALED_FROM = 248;
    private static final int ROWS = 256;
    private static final int ROW_BYTES = 16;
    private static final int ADDRESSES = 1024;
    private static final int PROBLEM = 3072;

    private final StoreContext store;
    private final MappedRegion region;
    private final UnsafeBuffer words;
    private final Role role;
    private final long timeline = GuardedClock.timeline();

    public NodeFile(StoreContext store) {
        Path file = store.directory().resolve(FILE_NAME);
        MappedRegion mapped = FileHeader.NODE.mapExisting(store.disk(), file);
        this.store = store;
        this.region = mapped;
        this.words = mapped.buffer();
        this.role = store.role(0, ROLE_INDEX, words, HOLDER, () -> "node of " + store.directory());
    }

    public static void createUnlessPresent(StoreContext store) {
        store.disk()
                .createFlushed(
                        store.directory().resolve(FILE_NAME),
                        FileHeader.NODE
                                .newHead(MappedRegion.PAGE_BYTES, MappedRegion.PAGE_BYTES)
                                .byteArray());
        store.disk().flush(store.directory());
    }

    public Role role() {
        return role;
    }

    public int member() {
        return (int) words.getLongVolatile(MEMBER);
    }

    public void introduce(int member, String addresses) {
        words.putLongVolatile(TIMELINE, timeline);
        words.putLongVolatile(MEMBER, member);
        setLeader(NOBODY);
        putText(ADDRESSES, PROBLEM, addresses);
        IntStream.range(0, MOST_MEMBERS).forEach(each -> setRow(each, 0, -1));
        store.flusher().flush(region);
    }

    public void setLeader(int member) {
        words.putLongVolatile(LEADER, member);
    }

    public void setPosition(long position) {
        words.putLongVolatile(POSITION, position);
    }

    public void noteSealedSnapshot(long position) {
        if (words.compareAndSetLong(SEALED_FROM, 0, position)) {
            store.flusher().flush(region);
        }
    }

    public boolean hadSealedSnapshotBy(long position) {
        long first = words.getLongVolatile(SEALED_FROM);
        return first != 0 && first <= position;
    }

    public void setRow(int member, long position, long silentMillis) {
        words.putLongVolatile(ROWS + member * ROW_BYTES, position);
        words.putLongVolatile(ROWS + member * ROW_BYTES + Long.BYTES, silentMillis);
    }

    /** Empty if there is none. */
    public void setProblem(String problem) {
        putText(PROBLEM, MappedRegion.PAGE_BYTES, problem);
    }

    /** The store has all that was committed before this time. */
    public void confirm(long sentAtNs) {
        words.putLongVolatile(CONFIRMED_AT, sentAtNs);
        words.putLongVolatile(SETTLED, store.incarnation());
    }

    /** False after a reboot, or in a copy, until the node has caught up. Till then a lane may lack numbers that the cluster has. */
    public boolean isSettled() {
        return words.getLongVolatile(SETTLED) == store.incarnation();
    }

    public boolean isInTouch() {
        return isSettled() && behindNs() < IN_TOUCH_NS;
    }

    private long behindNs() {
        return Math.max(0, System.nanoTime() - words.getLongVolatile(CONFIRMED_AT));
    }

    public ClusterStatus status() {
        RoleHolder node = role.holder();
        boolean inTouch = node != null && node.alive() && isInTouch();
        long behindNs = isSettled() ? behindNs() : 0;
        String[] addresses = text(ADDRESSES, PROBLEM).split(",", -1);
        List<ClusterStatus.Member> members = IntStream.range(0, Math.min(addresses.length, MOST_MEMBERS))
                .mapToObj(id -> {
                    long silentMillis = words.getLongVolatile(ROWS + id * ROW_BYTES + Long.BYTES);
                    return new ClusterStatus.Member(
                            id,
                            addresses[id],
                            words.getLongVolatile(id == member() ? POSITION : ROWS + id * ROW_BYTES),
                            silentMillis < 0
                                    ? null
                                    : Duration.ofMillis(
                                            silentMillis + (inTouch ? 0 : TimeUnit.NANOSECONDS.toMillis(behindNs))));
                })
                .toList();
        String problem = text(PROBLEM, MappedRegion.PAGE_BYTES);
        return new ClusterStatus(
                member(),
                node,
                inTouch,
                isSettled() ? Duration.ofNanos(behindNs) : null,
                inTouch ? (int) words.getLongVolatile(LEADER) : NOBODY,
                members,
                problem.isEmpty() ? null : problem);
    }

    private void putText(int offset, int end, String text) {
        byte[] bytes = text.getBytes(UTF_8);
        words.putBytes(
                offset, Arrays.copyOf(Arrays.copyOf(bytes, Math.min(bytes.length, end - offset - 1)), end - offset));
    }

    private String text(int offset, int end) {
        return words.getStringWithoutLengthUtf8(offset, end - offset).split("\0", 2)[0];
    }

    @Override
    public void close() {
        region.close();
    }

    boolean hasSameClock() {
        return words.getLongVolatile(TIMELINE) == timeline;
    }

    /** A lease is a time on the node's monotonic clock. */
    public void requireSameClock() {
        if (!hasSameClock()) {
            throw new MillraceException(
                    MillraceException.Reason.UNSUPPORTED_PLATFORM,
                    "This process is in another time namespace than the node, so it cannot tell when a lease ends. Run its consumers in the node's.");
        }
    }
}
