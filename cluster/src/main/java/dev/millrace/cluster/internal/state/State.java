package dev.millrace.cluster.internal.state;

import dev.millrace.Name;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.files.Failures;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.agrona.collections.Long2ObjectHashMap;

/** What a snapshot holds. It is the same on every member after the same commands. */
final class State {
    private static final int FORMAT = 1;

    final List<Member> members;
    final NavigableMap<Name, StreamState> byName = new TreeMap<>();
    final Long2ObjectHashMap<StreamState> byIdentity = new Long2ObjectHashMap<>();
    /** The streams that have scheduled entries, by identity. */
    final NavigableMap<Long, StreamState> scheduling = new TreeMap<>();

    final ValueState values = new ValueState();
    /** The highest time so far. */
    long nowMillis;
    /** How many commands there have been. A message can have several, so this and not its position tells them apart. */
    long commands;

    State(int memberCount) {
        members = Stream.generate(Member::new).limit(memberCount).toList();
    }

    StreamState stream(long identity) {
        StreamState stream = byIdentity.get(identity);
        if (stream == null) {
            throw Failures.deleted("stream");
        }
        return stream;
    }

    void add(StreamState stream) {
        byName.put(stream.name, stream);
        byIdentity.put(stream.identity, stream);
        noteTimetable(stream);
    }

    void remove(StreamState stream) {
        byName.remove(stream.name);
        byIdentity.remove(stream.identity);
        scheduling.remove(stream.identity);
    }

    void noteTimetable(StreamState stream) {
        scheduling.compute(
                stream.identity,
                (identity, listed) -> stream.timetable.nextDueMillis() == Timetable.NEVER ? null : stream);
    }

    void save(PacketWriter snapshot) {
        snapshot.put(FORMAT).put(nowMillis).put(commands).put(byName.size());
        members.forEach(member -> member.save(snapshot));
        byName.values().forEach(stream -> stream.save(snapshot));
        values.save(snapshot);
    }

    void load(PacketReader snapshot) {
        if (snapshot.number() != FORMAT) {
            throw new CannotApply("its snapshot is from a later release");
        }
        nowMillis = snapshot.number();
        commands = snapshot.number();
        int streams = snapshot.count();
        members.forEach(member -> member.load(snapshot));
        for (int left = streams; left > 0; left--) {
            add(StreamState.load(snapshot, members.size()));
        }
        values.load(snapshot);
    }
}
