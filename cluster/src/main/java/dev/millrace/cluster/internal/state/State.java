package dev.millrace.cluster.internal.state;

import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.internal.append.request.RecentKeys;
import dev.millrace.internal.clock.IdTime;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.files.Failures;
import java.util.List;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.agrona.collections.Long2ObjectHashMap;

/** What a snapshot holds. It is the same on every member after the same commands. */
final class State {

    static final long NO_CALLER = -1;

    final List<Member> members;
    final NavigableMap<Name, StreamState> byName = new TreeMap<>();
    final Long2ObjectHashMap<StreamState> byIdentity = new Long2ObjectHashMap<>();
    /** No scheduled entry is due before this. It decides nothing, so no snapshot has it. */
    long notBeforeMillis;
    /** The highest time so far. */
    long nowMillis;
    /** How many commands there have been. A message can have several, so this and not its position tells them apart. */
    long commands;
    /** The time given to the latest automatic ID, in any stream. The rules save it. */
    long lastIdNanos;
    /** Whether each stream counts its IDs by itself, as in a log that 0.2.0 began. */
    boolean countsEachStream;

    /** By their owners. The rules save them. */
    final NavigableMap<Long, OpenTransaction> transactions = new TreeMap<>();

    /** While a caller's command is applied: its transaction's owner, or 0. For a node's own it is {@link #NO_CALLER}. */
    long caller = NO_CALLER;

    State(int memberCount) {
        members = Stream.generate(Member::new).limit(memberCount).toList();
    }

    StreamState stream(long identity) {
        StreamState stream = byIdentity.get(identity);
        if (stream == null) {
            throw Failures.deleted("stream");
        }
        free(stream.name);
        return stream;
    }

    boolean isHeld(Name key) {
        return !transactions.isEmpty() && transactions.values().stream().anyMatch(open -> open.keys.contains(key));
    }

    /** Returns the key, unless the caller must wait for another's transaction. */
    Name free(Name key) {
        if (caller == 0 && isHeld(key)) {
            throw new MillraceException(
                    MillraceException.Reason.ROLE_HELD, "A transaction that names '%s' has not ended.".formatted(key));
        }
        return key;
    }

    void add(StreamState stream) {
        byName.put(stream.name, stream);
        byIdentity.put(stream.identity, stream);
    }

    void remove(StreamState stream) {
        byName.remove(stream.name);
        byIdentity.remove(stream.identity);
    }

    /** Counts an entry under the next automatic ID. Each takes a nanosecond of its own, so that they rise across streams. */
    void next(StreamState stream) {
        if (countsEachStream || !IdTime.fits(nowMillis, 0)) {
            stream.nextByCounting(nowMillis);
        } else {
            lastIdNanos = IdTime.next(lastIdNanos, IdTime.nanosOf(nowMillis, 0));
            stream.next(lastIdNanos);
        }
    }

    void expectDue(StreamState stream, long dueMillis) {
        stream.notBeforeMillis = Math.min(stream.notBeforeMillis, dueMillis);
        notBeforeMillis = Math.min(notBeforeMillis, dueMillis);
    }

    /** It starts with the log's version, which its reader needs first. */
    void save(PacketWriter snapshot, Rules rules) {
        snapshot.put(rules.version()).put(nowMillis).put(commands).put(byName.size());
        members.forEach(member -> member.save(snapshot));
        byName.values().forEach(stream -> {
            stream.keys.forget(RecentKeys.expiry(stream.settings, nowMillis));
            stream.save(snapshot, () -> rules.saveStream(stream, snapshot));
        });
        rules.save(snapshot);
    }

    void load(PacketReader snapshot, Rules rules) {
        nowMillis = snapshot.number();
        commands = snapshot.number();
        int streams = snapshot.count();
        members.forEach(member -> member.load(snapshot));
        for (int left = streams; left > 0; left--) {
            add(StreamState.load(snapshot, members.size(), stream -> rules.loadStream(stream, snapshot)));
        }
        rules.load(snapshot);
    }

    /** A transaction that holds its keys until its steps have been made. Only its owner can read those. */
    static final class OpenTransaction {
        final NavigableSet<Name> keys = new TreeSet<>();
        byte[] steps = {};
        long stepsDone;
        long heardAtMillis;

        void save(PacketWriter snapshot) {
            snapshot.put(steps).put(stepsDone).put(heardAtMillis).put(keys.size());
            keys.forEach(snapshot::put);
        }

        static OpenTransaction load(PacketReader snapshot) {
            OpenTransaction open = new OpenTransaction();
            open.steps = snapshot.bytes();
            open.stepsDone = snapshot.number();
            open.heardAtMillis = snapshot.number();
            for (int left = snapshot.count(); left > 0; left--) {
                open.keys.add(snapshot.name());
            }
            return open;
        }
    }
}
