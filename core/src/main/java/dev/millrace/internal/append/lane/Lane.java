package dev.millrace.internal.append.lane;

import dev.millrace.DamagedStoreException;
import dev.millrace.MillraceException;
import dev.millrace.RoleHolder;
import dev.millrace.StreamId;
import dev.millrace.StreamSettings;
import dev.millrace.internal.append.inbox.Inbox;
import dev.millrace.internal.append.inbox.InboxReader;
import dev.millrace.internal.context.StoreContext;
import dev.millrace.internal.files.Failures;
import dev.millrace.internal.files.FileHeader;
import dev.millrace.internal.files.FileSpan;
import dev.millrace.internal.log.LogCursor;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.file.LogControl;
import dev.millrace.internal.log.file.OriginTag;
import dev.millrace.internal.offheap.MappedRegion;
import dev.millrace.internal.offheap.RefCounted;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import org.agrona.CloseHelper;
import org.agrona.UnsafeApi;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/**
 * One producer's private log, in the directory {@code p<serial>}, and the file {@code lane} beside it. An entry's ID in
 * a lane is {@code 0-<the producer's number for it>}, so the log itself remembers the last number accepted.
 *
 * <pre>
 * header facts: serial, capacity, and its {@link Numbering}: kind, producer or 0 for the serial, label
 *  64 sequenced number    72 drained ordinal       by the stream's writer, after it has appended the entry
 * 128 durable number  136 flushed number           by the holder of the stream's sync lock
 * 192 verdict: number &lt;&lt; 1 | withdrawn          by CAS; relays only
 *  80, 144, 152, 160 in a cluster: the number from elsewhere, key, start, stopped   by the node
 * 256 receipts, one for each ordinal modulo the capacity: number, outcome, id ms, id sequence
 * </pre>
 *
 * <p>A producer that has no JVM writes an {@link Inbox} in the same directory, and the log stays empty.
 *
 * <p>Crash: the stream's entry names its lane and number. A writer that dies between appending it and raising the
 * sequenced number leaves that entry last in the stream, where the next writer looks before it does anything else.
 */
public final class Lane extends RefCounted {
    /** A receipt's outcome. A negative one is {@code -1 -} the position of a refusal in {@link RelayRefusal}. */
    public static final long APPENDED = 1;

    public static final long REPEATED = 2;

    /** From {@link #stopped}. */
    public static final long REPLACED = -1;

    private static final String FILE_NAME = "lane";
    private static final int SEQUENCED_OFFSET = 64;
    private static final int DRAINED_OFFSET = 72;
    private static final int DURABLE_OFFSET = 128;
    private static final int FLUSHED_OFFSET = 136;
    private static final int KEY_OFFSET = 144;
    private static final int START_OFFSET = 152;
    private static final int STOPPED_OFFSET = 160;
    private static final int ELSEWHERE_OFFSET = 80;
    private static final int VERDICT_OFFSET = 192;
    private static final int RECEIPTS_OFFSET = 256;
    private static final int RECEIPT_BYTES = 32;
    private static final int OUTCOME = 8;
    private static final int MILLIS = 16;
    private static final int SEQUENCE = 24;
    private static final int RELAY_CAPACITY = 120;
    private static final int MOST_SEGMENT_BYTES = 4 << 20;

    private final StreamLog log;
    private final MappedRegion region;
    private final UnsafeBuffer words;
    private final int capacity;
    // What is stored for each entry goes by address, since the compiler reloads every field around an access through a
    // buffer.
    private final long address;
    private final Numbering numbering;
    private final OriginTag tag;
    private final boolean hasInbox;
    private volatile @Nullable Inbox inbox;

    @SuppressWarnings("EnumOrdinal")
    private Lane(StreamLog log, MappedRegion region) {
        this.log = log;
        this.region = region;
        this.hasInbox = Files.exists(inboxFile());
        this.words = region.buffer();
        this.capacity = (int) FileHeader.fact(words, 1);
        this.address =
                MappedRegion.addressOf(words, 0, Math.toIntExact(RECEIPTS_OFFSET + (long) capacity * RECEIPT_BYTES));
        long producer = FileHeader.fact(words, 3);
        this.numbering = new Numbering(
                Numbering.Kind.values()[(int) FileHeader.fact(words, 2)],
                producer == 0 ? log.serial() : producer,
                FileHeader.fact(words, 4),
                words.getLong(KEY_OFFSET));
        this.tag = new OriginTag(
                log.serial(),
                producer == 0 && numbering.label() == 0 ? OriginTag.ABSENT : numbering.producer(),
                numbering.isStage() ? 0 : numbering.label() == 0 ? OriginTag.ABSENT : numbering.label());
    }

    public static Path directoryOf(Path stream, long serial) {
        return stream.resolve("p" + serial);
    }

    public static Path fileOf(Path stream, long serial) {
        return directoryOf(stream, serial).resolve(FILE_NAME);
    }

    public static Path inboxOf(Path stream, long serial) {
        return directoryOf(stream, serial).resolve(Inbox.FILE_NAME);
    }

    /** It drops the numbers up to {@code lastNumber} as duplicates. */
    public static void create(StreamLog stream, long serial, Numbering numbering, long start, long lastNumber) {
        int segmentBytes = Math.min(stream.settings().maxSegmentBytes(), MOST_SEGMENT_BYTES);
        StreamSettings settings = StreamSettings.defaults().withMaxSegmentBytes(segmentBytes);
        StreamLog.create(stream.store(), directoryOf(stream.directory(), serial), serial, settings);
        createFile(stream, serial, numbering, start, lastNumber);
    }

    /** As {@link #create}, beside a log that is there. */
    @SuppressWarnings("EnumOrdinal")
    public static void createFile(StreamLog stream, long serial, Numbering numbering, long start, long lastNumber) {
        StoreContext store = stream.store();
        Path directory = directoryOf(stream.directory(), serial);
        int capacity = numbering.kind() == Numbering.Kind.RELAY
                ? RELAY_CAPACITY
                : stream.settings().laneCapacity();
        int length = RECEIPTS_OFFSET + capacity * RECEIPT_BYTES;
        Path file = directory.resolve(FILE_NAME);
        UnsafeBuffer head = FileHeader.LANE.newHead(
                RECEIPTS_OFFSET,
                length,
                serial,
                capacity,
                numbering.kind().ordinal(),
                numbering.producer() == serial ? 0 : numbering.producer(),
                numbering.label());
        head.putLong(SEQUENCED_OFFSET, lastNumber);
        head.putLong(DURABLE_OFFSET, lastNumber);
        head.putLong(KEY_OFFSET, numbering.key());
        head.putLong(START_OFFSET, start);
        head.putLong(FLUSHED_OFFSET, numbering.isStage() ? lastNumber : 0);
        store.disk().create(file, head.byteArray(), length);
        store.flusher().flush(file);
        store.flusher().flush(directory);
    }

    public static Lane open(StreamLog stream, long serial, Supplier<String> description) {
        Path directory = directoryOf(stream.directory(), serial);
        try (StreamLog log = StreamLog.open(stream.store(), directory, serial, description, stream.upkeep())) {
            MappedRegion region = log == null
                    ? null
                    : FileHeader.LANE.map(stream.store().disk(), directory.resolve(FILE_NAME), serial);
            if (log == null || region == null) {
                stream.requireNotDeleted();
                throw Failures.missing(directory.resolve(log == null ? LogControl.FILE_NAME : FILE_NAME));
            }
            log.retain();
            return new Lane(log, region);
        }
    }

    public StreamLog log() {
        return log;
    }

    public boolean hasInbox() {
        return hasInbox;
    }

    public Path inboxFile() {
        return log.directory().resolve(Inbox.FILE_NAME);
    }

    /** For the drainer, after the last entry that was sequenced; null unless it has an inbox. */
    public @Nullable InboxReader readInbox() {
        Inbox own = inbox();
        return own == null ? null : own.readerAfter(sequenced());
    }

    /** After each of the drainer's turns. */
    public void noteProgress(InboxReader drainer) {
        Objects.requireNonNull(inbox).noteProgress(drainer, log.upkeep());
    }

    // Mapped on demand, so that damage to it cannot keep the lane from being synced or removed.
    private @Nullable Inbox inbox() {
        return inbox != null || !hasInbox ? inbox : mapInbox();
    }

    private synchronized @Nullable Inbox mapInbox() {
        if (inbox == null) {
            inbox = Inbox.open(log.store(), inboxFile());
        }
        return inbox;
    }

    /** The answer of its inbox; {@code otherwise} if it has none, or that is too damaged. Draining reports the damage. */
    public <T> T askInbox(Function<Inbox, T> question, T otherwise) {
        try {
            Inbox own = inbox();
            return own == null ? otherwise : question.apply(own);
        } catch (DamagedStoreException e) {
            return otherwise;
        }
    }

    /** The highest number that it holds; 0 if none. */
    public long lastStored() {
        return hasInbox
                ? askInbox(own -> own.contentsAfter(0).lastNumber(), 0L)
                : log.end().lastId().sequence();
    }

    /** How many of its entries are above this number. */
    public long countAbove(long number) {
        if (hasInbox) {
            return askInbox(own -> own.contentsAfter(number).count(), 0L);
        }
        long first = firstOrdinalAbove(number);
        return log.lastOrdinal() + 1 - first;
    }

    public @Nullable RoleHolder holder() {
        return hasInbox
                ? askInbox(own -> Optional.ofNullable(own.holder()), Optional.<RoleHolder>empty())
                        .orElse(null)
                : log.writerRole().holder();
    }

    public MappedRegion region() {
        return region;
    }

    public FileSpan sealedSpan() {
        return new FileSpan(region.path(), FileHeader.BYTES, RECEIPTS_OFFSET);
    }

    int capacity() {
        return capacity;
    }

    public boolean isRelay() {
        return numbering.kind() == Numbering.Kind.RELAY;
    }

    public Numbering numbering() {
        return numbering;
    }

    /** What its entries have in the stream. */
    public OriginTag tag() {
        return tag;
    }

    /** The highest number that the stream's writer has dealt with. */
    public long sequenced() {
        // Acquire: pairs with the release in passTo.
        return words.getLongAcquire(SEQUENCED_OFFSET);
    }

    /** As {@link #sequenced}, or the highest that the cluster has from another machine. */
    public long reached() {
        return Math.max(sequenced(), words.getLongVolatile(ELSEWHERE_OFFSET));
    }

    public void noteElsewhere(long number) {
        if (number > reached()) {
            words.putLongVolatile(ELSEWHERE_OFFSET, number);
        }
    }

    /** In a cluster, the number that its numbering began after. */
    public long start() {
        return words.getLong(START_OFFSET);
    }

    /** 0 while the cluster takes its entries. Otherwise {@link #REPLACED}, or the input for which a stage's outputs differed. */
    public long stopped() {
        return words.getLongVolatile(STOPPED_OFFSET);
    }

    public void stop(long cause) {
        words.putLongVolatile(STOPPED_OFFSET, cause);
        Inbox.markRemoved(log.store(), inboxFile());
        // A snapshot may follow, and then the command is not replayed.
        log().store().flusher().flush(region());
    }

    public void requireNotStopped() {
        long cause = stopped();
        if (cause == REPLACED) {
            throw new MillraceException(
                    MillraceException.Reason.DELETED,
                    "The %s has been renumbered, moved or removed on another machine. Open it again, which drops what waits here."
                            .formatted(log.description()));
        } else if (cause != 0) {
            throw new MillraceException(
                    MillraceException.Reason.OUT_OF_STEP,
                    "By input %d, the %s has other outputs here than on the machine that was first. Make its handler depend on its inputs alone, and open it again."
                            .formatted(cause, log.description()));
        }
    }

    /** That entry's ordinal in the lane, or an earlier one if the writer died in between. */
    long drained() {
        // Acquire: pairs with the release in moveOn.
        return words.getLongAcquire(DRAINED_OFFSET);
    }

    /** After a power loss the stream can hold more than the lane does. */
    public long lastAccepted() {
        return Math.max(lastStored(), reached());
    }

    /** The ordinal of the first entry that is not yet in the stream. */
    public long firstOrdinalAbove(long number) {
        try (LogCursor cursor = log.borrowCursor()) {
            cursor.seekAfter(0, number);
            return cursor.ordinal();
        }
    }

    /** Hands the producer the outcome of one entry, and moves the lane on. */
    public void complete(long ordinal, long number, long outcome, long idMillis, long idSequence) {
        writeReceipt(ordinal, number, outcome, idMillis, idSequence);
        moveOn(ordinal, number);
    }

    /** Nobody looks at it before {@link #moveOn}. */
    public void writeReceipt(long ordinal, long number, long outcome, long idMillis, long idSequence) {
        long receipt = address + receiptOf(ordinal);
        UnsafeApi.putLong(receipt, number);
        UnsafeApi.putLong(receipt + OUTCOME, outcome);
        UnsafeApi.putLong(receipt + MILLIS, idMillis);
        UnsafeApi.putLong(receipt + SEQUENCE, idSequence);
    }

    /** Says that the lane's entries up to this one have been dealt with. */
    public void moveOn(long ordinal, long number) {
        passTo(number);
        // Release: pairs with the acquire in drained.
        UnsafeApi.putLongRelease(null, address + DRAINED_OFFSET, ordinal);
    }

    /** By itself, for a stage that is the stream's writer and has nothing waiting here. */
    public void passTo(long number) {
        // Release: pairs with the acquire in sequenced.
        UnsafeApi.putLongRelease(null, address + SEQUENCED_OFFSET, number);
    }

    /** As {@link #complete}, for an entry that was appended by a writer that did not get to say so. */
    public void completeLate(long number, StreamId id) {
        try (LogCursor cursor = log.borrowCursor()) {
            if (cursor.loadStored(new StreamId(0, number))) {
                complete(cursor.ordinal(), number, APPENDED, id.millis(), id.sequence());
            } else {
                restartAfter(number);
            }
        }
    }

    /** Makes the entry above {@code number} the next to be drained. */
    public void restartAfter(long number) {
        words.putLongVolatile(SEQUENCED_OFFSET, number);
        words.putLongVolatile(DRAINED_OFFSET, firstOrdinalAbove(number) - 1);
    }

    /** The highest number whose entry in the stream survives a power loss. */
    public long durable() {
        return words.getLongVolatile(DURABLE_OFFSET);
    }

    public boolean isDurableUpTo(long number) {
        return number == durable() && (!numbering.isStage() || number == flushed());
    }

    /** Whether all that it holds is synced in the stream, or will never get there. */
    public boolean isSpent() {
        return stopped() != 0 || Math.max(lastStored(), sequenced()) == durable();
    }

    public void markDurable(long number) {
        words.putLongVolatile(DURABLE_OFFSET, number);
        log.store().flusher().flush(region, 0, RECEIPTS_OFFSET);
        if (numbering.isStage()) {
            words.putLongVolatile(FLUSHED_OFFSET, number);
        }
    }

    /** A stage's {@link #durable}, once that word itself is safe. It has numbers that no entry can vouch for. */
    public long flushed() {
        return words.getLongVolatile(FLUSHED_OFFSET);
    }

    /** Settles a relayed entry's fate if nobody has, and says whether it went the caller's way. */
    public boolean decide(long number, boolean withdraw) {
        long wanted = number << 1 | (withdraw ? 1 : 0);
        while (true) {
            long verdict = words.getLongVolatile(VERDICT_OFFSET);
            if (verdict >>> 1 >= number) {
                return verdict == wanted;
            }
            if (words.compareAndSetLong(VERDICT_OFFSET, verdict, wanted)) {
                return true;
            }
        }
    }

    /** For recovery: drops whatever a relay still holds, since each caller is gone or was told of a failure. */
    public void withdrawAll() {
        long last = Math.max(lastAccepted(), words.getLongVolatile(VERDICT_OFFSET) >>> 1);
        restartAfter(last);
    }

    long receiptNumber(long ordinal) {
        return words.getLong(receiptOf(ordinal));
    }

    public long receiptOutcome(long ordinal) {
        return words.getLong(receiptOf(ordinal) + OUTCOME);
    }

    long receiptMillis(long ordinal) {
        return words.getLong(receiptOf(ordinal) + MILLIS);
    }

    long receiptSequence(long ordinal) {
        return words.getLong(receiptOf(ordinal) + SEQUENCE);
    }

    public StreamId receiptId(long ordinal) {
        return new StreamId(receiptMillis(ordinal), receiptSequence(ordinal));
    }

    private int receiptOf(long ordinal) {
        return RECEIPTS_OFFSET + Math.floorMod(ordinal, capacity) * RECEIPT_BYTES;
    }

    @Override
    protected void free() {
        CloseHelper.closeAll(inbox, region, log);
    }
}
