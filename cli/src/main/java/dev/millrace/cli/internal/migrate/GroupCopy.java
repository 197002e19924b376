package dev.millrace.cli.internal.migrate;

import dev.millrace.Name;
import dev.millrace.StreamId;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Makes one group at the target like that at the source, by commands that each change one fact. */
record GroupCopy(StreamAt source, StreamAt target, Name group, Changes changes) {
    /** Holds released entries at a target without XNACK, idle for so long that any XAUTOCLAIM takes them. */
    static final Name KEEPER = Name.of("millrace.released");

    private static Digest digestOf(@Nullable Answer info) {
        return info == null
                ? Digest.NONE
                : Digest.of(
                        "group",
                        info.get("name").name(),
                        info.get("last-delivered-id").name());
    }

    /** {@code info} is null for a group that the source has not. The copy has the entries up to {@code last}. */
    void run(@Nullable Answer info, @Nullable Answer present, StreamId last) {
        if (info != null && !digestOf(info).equals(digestOf(present))) {
            changes.add(
                    digestOf(present),
                    digestOf(info),
                    Stream.concat(
                                    Stream.of(
                                            "XGROUP",
                                            present == null ? "CREATE" : "SETID",
                                            target.key(),
                                            group,
                                            info.get("last-delivered-id").name()),
                                    info.find("entries-read").filter(read -> StreamAt.isRedis7(target.info())).stream()
                                            .flatMap(read -> Stream.of("ENTRIESREAD", read.number())))
                            .toArray());
        }
        Set<Name> there = new HashSet<>(
                present == null ? Set.of() : target.consumers(group).keySet());
        Set<Name> wanted =
                new HashSet<>(info == null ? Set.of() : source.consumers(group).keySet());
        wanted.forEach(consumer -> create(consumer, there));
        Pages.zip(
                source.pending(group, StreamId.MIN, info == null ? StreamId.MIN : last),
                target.pending(group, StreamId.MIN, present == null ? StreamId.MIN : StreamId.MAX),
                (original, copied) -> {
                    Answer record = original == null ? null : asHeld(original);
                    if (record != null && record.get(2).number() >= 0) {
                        wanted.add(record.get(1).name());
                        create(record.get(1).name(), there);
                    }
                    copyRecord(record, copied);
                });
        there.removeAll(wanted);
        there.forEach(consumer -> changes.add(
                Digest.of("consumer", group, consumer),
                Digest.NONE,
                "XGROUP",
                "DELCONSUMER",
                target.key(),
                group,
                consumer));
        if (info == null) {
            changes.add(digestOf(present), Digest.NONE, "XGROUP", "DESTROY", target.key(), group);
        }
    }

    private void create(Name consumer, Set<Name> there) {
        if (there.add(consumer)) {
            changes.add(
                    Digest.NONE,
                    Digest.of("consumer", group, consumer),
                    "XGROUP",
                    "CREATECONSUMER",
                    target.key(),
                    group,
                    consumer);
        }
    }

    private Answer asHeld(Answer record) {
        return record.get(2).number() >= 0 || target.side().canRelease()
                ? record
                : new Answer(List.of(
                        record.get(0), new Answer(KEEPER), new Answer(System.currentTimeMillis() / 2), record.get(3)));
    }

    private void copyRecord(@Nullable Answer record, @Nullable Answer copied) {
        Digest before = Digest.ofPending(group, copied);
        Digest after = Digest.ofPending(group, record);
        if (before.equals(after)) {
            return;
        }
        Name key = target.key();
        Name id = Objects.requireNonNullElse(record, copied).get(0).name();
        if (record == null) {
            changes.add(before, after, "XACK", key, group, id);
            return;
        }
        long idleMillis = record.get(2).number();
        List<Object> command = idleMillis < 0
                ? List.of("XNACK", key, group, "FAIL", "IDS", 1, id)
                : List.of("XCLAIM", key, group, record.get(1).name(), 0, id, "IDLE", idleMillis, "JUSTID");
        changes.add(
                before,
                after,
                Stream.concat(
                                command.stream(),
                                Stream.of("RETRYCOUNT", record.get(3).number(), "FORCE"))
                        .toArray());
    }
}
