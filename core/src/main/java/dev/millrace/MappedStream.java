package dev.millrace;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * One stream of a store. Thread-safe. Once the stream is deleted, calls throw {@link MillraceException} with {@code
 * DELETED}. Ranges include both ends.
 */
public interface MappedStream {
    /** The stream's present name. */
    Name name();

    /**
     * A number that tells this stream from any other that has had, or will have, its name. Save it with a position, and
     * compare it before you resume from there. Renaming, backup and salvage keep it. That of a stream
     * which 0.1.0 created is unique only within its store.
     */
    long identity();

    /**
     * Takes the writer role. A sequencer or gateway that holds it hands it over.
     *
     * @throws RoleHeldException if another writer has it
     * @throws MillraceException with {@code CLUSTERED} in a cluster, where only the node writes
     */
    StreamWriter writer();

    /** The live process that holds the writer role, if any. This tells a quiet feed from a dead one. A system call. */
    Optional<RoleHolder> liveWriter();

    /**
     * Opens the producer of this name, creating its lane if needed.
     *
     * @throws RoleHeldException if that producer is open elsewhere
     */
    StreamProducer producer(Name name);

    /** As {@link #producer(Name)}. */
    default StreamProducer producer(String name) {
        return producer(Name.of(name));
    }

    /**
     * As {@link #producer(Name)}, in a numbering that the caller labels with a positive number, such as the time of a reset. If that is
     * above the producer's present one, its numbers start again from 1, once its earlier entries are synced in the stream.
     *
     * @throws IllegalArgumentException if it is below the present one
     * @throws IllegalStateException if the earlier entries are not drained within {@link StoreOptions#lockTimeout}
     */
    StreamProducer producer(Name name, long numbering);

    /**
     * As {@link #producer(Name)}, but in a cluster its numbers count across all machines, and the first copy of each wins. It starts from the
     * last that this machine knows the cluster to have. Outside a cluster it is an ordinary producer.
     */
    default StreamProducer sharedProducer(Name name) {
        return sharedProducer(name, 0);
    }

    /** As {@link #sharedProducer(Name)}. */
    default StreamProducer sharedProducer(String name) {
        return sharedProducer(Name.of(name));
    }

    /** As {@link #sharedProducer(Name)}, in a {@linkplain #producer(Name, long) numbering}, or with 0 in its present one. */
    StreamProducer sharedProducer(Name name, long numbering);

    /** The stream's named producers, and the stages that write to it, in order. A stage's numbers are its steps. */
    List<ProducerInfo> producers();

    /**
     * Forgets a producer or a stage, so that its numbers may start again from 1; false if there is none. An idle producer takes only
     * some bytes of the catalogue, so this is for names that will never return.
     *
     * @throws RoleHeldException if the producer is open
     * @throws IllegalStateException if its lane has entries that are not in the stream yet
     */
    boolean removeProducer(Name name);

    /** A new sequencer for this stream alone. */
    Sequencer sequencer();

    /** A reader whose first entry is the one above {@code id}. {@link StreamId#MIN} starts at the oldest that is left. */
    StreamReader readerAfter(StreamId id);

    /**
     * Opens the reader of this name, whose position is kept in the store and moves as each handler returns. A new one starts at the oldest
     * entry. It holds back {@link StreamSettings#keepUnacknowledged} and counts for {@link StreamSettings#maxBacklog}.
     *
     * @throws RoleHeldException if that reader is open elsewhere
     */
    StreamReader reader(Name name);

    /** As {@link #reader(Name)}. */
    default StreamReader reader(String name) {
        return reader(Name.of(name));
    }

    /** The named readers, and the stages that read this stream, in order. */
    List<ReaderInfo> readers();

    /**
     * Has a named reader go on above {@code after}, creating it if need be.
     *
     * @throws RoleHeldException if it is open
     */
    void moveReader(Name name, StreamId after);

    /**
     * Removes a named reader, or a stage's hold on this stream; false if there is none.
     *
     * @throws RoleHeldException if it is open
     */
    boolean removeReader(Name name);

    /**
     * Opens the stage of this name, which writes to this stream. A new one starts at the oldest entry of {@code input}, which may be in
     * another store. The name is that of a producer here and of a reader there.
     *
     * @throws RoleHeldException if that stage is open elsewhere
     */
    Stage stage(Name name, MappedStream input);

    /** As {@link #stage(Name, MappedStream)}. */
    default Stage stage(String name, MappedStream input) {
        return stage(Name.of(name), input);
    }

    /**
     * As {@link #stage(Name, MappedStream)}, but while the stage is open elsewhere, its polls wait to take over. After {@link
     * Stage#replayAfter} they also follow the other's progress, which keeps the handler's state ready.
     */
    Stage standby(Name name, MappedStream input);

    /**
     * Has the stage of this name go on above {@code after} in {@code input}, creating it if need be. Its outputs so far stay.
     *
     * @throws RoleHeldException if it is open
     */
    void moveStage(Name name, MappedStream input, StreamId after);

    /** Appends a {@linkplain EntryBuilder#putAll(Record) record}, as {@link #append(Fields)} would. It allocates. */
    StreamId append(Record record);

    /** Appends with an automatic ID. See {@link #append(Fields, AppendOptions)}. */
    default StreamId append(Fields fields) {
        return append(fields, AppendOptions.defaults());
    }

    /**
     * Appends from any thread or process, and returns the ID. It borrows the writer role if that is free, and otherwise
     * hands the entry to the holder's process. After any exception but {@code OUTCOME_UNKNOWN}, the
     * entry is not in the stream and never will be.
     *
     * @throws RoleHeldException if the role's holder, being paused or in a batch, does not take it within {@link StoreOptions#lockTimeout}
     */
    StreamId append(Fields fields, AppendOptions options);

    /** As {@link #append(Fields, AppendOptions)}, but empty, with nothing done, if it would have to wait for a drain. */
    Optional<StreamId> tryAppend(Fields fields, AppendOptions options);

    /**
     * Has an entry appended when it is due: exactly once, never early, and in order of due time. Any process that has the
     * store open does that, or the holder of the writer role.
     *
     * @return a ticket, which is positive
     */
    default long schedule(Fields fields, Instant due) {
        return schedule(fields, due, AppendOptions.defaults());
    }

    /**
     * As {@link #schedule(Fields, Instant)}, with an {@linkplain AppendOptions#withIdempotencyKey idempotency key}. If the producer
     * has lately scheduled under that key, it returns that ticket and does nothing else, even if the entry has since been appended
     * or cancelled. These keys are apart from those of appends, and are remembered for as long.
     *
     * @throws IllegalArgumentException if the options have an ID or a trim
     */
    long schedule(Fields fields, Instant due, AppendOptions options);

    /** Opens the way to {@link #schedule} that allocates nothing. */
    StreamScheduler scheduler();

    /** Withdraws a scheduled entry. False if it is too late, or the ticket is unknown or has been cancelled already. */
    boolean cancel(long ticket);

    /** The first {@code count} entries that wait, in order of due time. It looks at all that wait. */
    List<ScheduledEntry> scheduled(int count);

    /** How many entries wait. It looks at each. */
    long scheduledCount();

    /**
     * The types of its entries, by name. Records' types come from the head of each segment, so one whose entries are gone can linger.
     * A {@code @type} that was sent as text, such as by XADD, is found only among the latest 10,000 entries.
     */
    List<TypeInfo> types();

    /** The number of entries. */
    long length();

    /** The ordinal of the latest append, or 0. It is a cheap way to learn that something was appended. */
    long lastOrdinal();

    /** The ID that the next entry must exceed: the latest, even if that entry is gone. */
    StreamId lastId();

    /** Up to {@code count} entries from {@code first} to {@code last}, oldest first. */
    List<Entry> range(StreamId first, StreamId last, int count);

    /** Up to {@code count} entries from {@code last} down to {@code first}, newest first. */
    List<Entry> reverseRange(StreamId last, StreamId first, int count);

    /** As {@link #range(StreamId, StreamId, int)}, without copying. Returns how many; reports no gaps. */
    int range(StreamId first, StreamId last, int count, EntryHandler handler);

    /** As {@link #reverseRange(StreamId, StreamId, int)}, without copying. Returns how many; reports no gaps. */
    int reverseRange(StreamId last, StreamId first, int count, EntryHandler handler);

    /** Every entry whose {@code field} has this text, oldest first. See {@link #find(Field, byte[], StreamId, StreamId, int, EntryHandler)}. */
    default List<Entry> find(Field field, String value) {
        List<Entry> entries = new ArrayList<>();
        find(
                field,
                value.getBytes(UTF_8),
                StreamId.MIN,
                StreamId.MAX,
                Integer.MAX_VALUE,
                entry -> entries.add(entry.toEntry()));
        return entries;
    }

    /**
     * As {@link #range(StreamId, StreamId, int, EntryHandler)}, for the entries whose {@code field} has this text. A number is its text, so
     * {@code 42} finds {@code put(field, 42)}. It scans whatever {@link StreamSettings#withIndex} has not covered.
     */
    int find(Field field, byte[] value, StreamId first, StreamId last, int count, EntryHandler handler);

    /** As {@link #find(Field, byte[], StreamId, StreamId, int, EntryHandler)}, newest first. */
    int reverseFind(Field field, byte[] value, StreamId last, StreamId first, int count, EntryHandler handler);

    /** The newest entry whose {@code field} has this text. Under {@link StreamSettings#withKeepLatest}, it may be one that has been trimmed. */
    default Optional<Entry> latest(Field field, String value) {
        return latest(field, value.getBytes(UTF_8));
    }

    /** As {@link #latest(Field, String)}. */
    Optional<Entry> latest(Field field, byte[] value);

    /**
     * Opens a reader that gives the newest entry of each of this field's values, and then follows the stream. It works in rounds: each takes
     * what has come since the last, and gives the newest entry of each value among that, oldest first. So a slow reader skips what is stale,
     * and never goes back in a key. One poll stays within one round. Entries without the field are passed over.
     *
     * <p>It takes heap for each value. Without {@link StreamSettings#withKeepLatest} its first round scans the stream, and a trim is a gap.
     */
    StreamReader latestReader(Field field);

    /** The most entries that a look-up by an indexed field would now have to scan; 0 if there is no index. */
    long indexLag();

    /** Up to {@code count} entries above {@code after}, waiting up to {@code timeout} for the first. */
    List<Entry> read(StreamId after, int count, Duration timeout);

    /** Deletes one entry, even a trimmed one that is {@linkplain StreamSettings#withKeepLatest kept}; false if it is not there. Pending lists stay as they are. */
    default boolean delete(StreamId id) {
        return delete(id, References.KEEP) == Deletion.DELETED;
    }

    /** Deletes one entry, treating groups' references to it as told. */
    Deletion delete(StreamId id, References references);

    /** Removes old entries and returns how many. Their disk space comes back a whole segment at a time. */
    long trim(Trim trim);

    /**
     * Sets the ID that the next entry must exceed, as XSETID does. It borrows the writer role. Going below an ID that was
     * appended needs an empty stream without groups or named readers.
     *
     * @param entriesAdded the new {@link StreamInfo#entriesAdded}, or null to keep it
     * @param maxDeletedId the new {@link StreamInfo#maxDeletedId}, or null to keep it
     * @throws MillraceException with {@code ID_TOO_SMALL}, {@code BELOW_MAX_DELETED} or {@code BELOW_LENGTH}
     */
    void setLastId(StreamId id, @Nullable Long entriesAdded, @Nullable StreamId maxDeletedId);

    /**
     * Creates a group that will deliver the entries above {@code after}.
     *
     * @throws MillraceException with {@code GROUP_EXISTS}
     */
    ConsumerGroup createGroup(Name name, StreamId after);

    /** As {@link #createGroup(Name, StreamId)}. */
    default ConsumerGroup createGroup(String name, StreamId after) {
        return createGroup(Name.of(name), after);
    }

    /** The group of this name, created as by {@link #createGroup} if there is none. Processes may race to call it. */
    default ConsumerGroup findOrCreateGroup(Name name, StreamId after) {
        while (true) {
            try {
                return findGroup(name).orElseGet(() -> createGroup(name, after));
            } catch (MillraceException e) {
                if (e.reason() != MillraceException.Reason.GROUP_EXISTS) {
                    throw e;
                }
            }
        }
    }

    /** As {@link #findOrCreateGroup(Name, StreamId)}. */
    default ConsumerGroup findOrCreateGroup(String name, StreamId after) {
        return findOrCreateGroup(Name.of(name), after);
    }

    /** The group of this name; {@link MillraceException} with {@code NO_SUCH_GROUP} if there is none. */
    ConsumerGroup group(Name name);

    /** As {@link #group(Name)}. */
    default ConsumerGroup group(String name) {
        return group(Name.of(name));
    }

    /** The group of this name, if there is one. */
    Optional<ConsumerGroup> findGroup(Name name);

    /** All groups, in order of name. */
    List<ConsumerGroup> groups();

    /** Deletes a group with its pending list; false if there is none. Its handles then throw {@code DELETED}. */
    boolean deleteGroup(Name name);

    /** The settings stored with the stream. */
    StreamSettings settings();

    /**
     * Changes the stored settings, for every process, while they run. Returns the new ones.
     *
     * @throws IllegalArgumentException if they contradict each other
     */
    StreamSettings configure(UnaryOperator<StreamSettings> change);

    /**
     * Makes, fills and maps room for this many more bytes of entries, and for their records in the groups that exist now.
     * Room that is there already counts. Every process that writes or reads the stream maps it too, in the background. It
     * lasts until it is used, the stream is deleted or the machine restarts.
     *
     * @throws StoreFullException with nothing made, if the file system lacks the room
     * @throws IllegalArgumentException if it would take more than 2,048 segments
     */
    void reserve(long bytes);

    /** The bytes of entries for which segments are ready, at least. */
    long reservedBytes();

    /** What XINFO STREAM reports. It walks the stream's blocks, so prefer {@link #stats} for monitoring. */
    StreamInfo info();

    /** The stream's counters and disk use. */
    StreamStats stats();

    /** Who keeps the most from being freed by retention or a removal, if that is a segment or more. */
    Optional<Holdback> holdback();

    /** Makes all that is committed to this stream, its lanes and its groups survive a power loss, unless the store {@linkplain StreamStore#isInMemory is in memory}. */
    void sync();

    /** The ID up to which entries survive a power loss. On tmpfs it stays {@link StreamId#MIN}. */
    StreamId durableId();

    /** Waits until {@link #durableId} reaches {@code id}; false if the time runs out, and at once on tmpfs. It does not start a sync. */
    boolean awaitDurable(StreamId id, Duration timeout);

    /** What the latest recovery did, if the stream has ever been opened after a reboot or as a copy. */
    Optional<Recovery> lastRecovery();

    /** When the stream will be deleted, if ever. */
    Optional<Instant> expiresAt();

    /**
     * Has the stream deleted at this time, or with null never. From then on the store does not find it, and a housekeeper removes it. The time
     * is as durable as an entry. Setting {@link StreamSettings#noDelete} clears it.
     *
     * @throws MillraceException with {@code NO_DELETE} if the stream is protected
     */
    void expireAt(@Nullable Instant time);
}
