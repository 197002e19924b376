package dev.millrace.cli.internal.migrate;

import dev.millrace.Name;
import dev.millrace.StreamId;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Makes the groups of one stream at the target like those at the source. */
record GroupCopy(Side source, Side target, Name key) {
    static Map<Name, Answer> byName(Answer list) {
        return list.items().stream()
                .collect(Collectors.toMap(item -> item.get("name").name(), item -> item));
    }

    static Map<Name, Answer> groupsAt(Side side, Name key) {
        return byName(side.run("XINFO", "GROUPS", key));
    }

    static Set<Name> consumersAt(Side side, Name key, Name group) {
        return byName(side.run("XINFO", "CONSUMERS", key, group)).keySet();
    }

    /** Idle times run on, so they are left out. */
    static boolean isSameRecord(@Nullable Answer one, @Nullable Answer other) {
        return one != null
                && other != null
                && one.get(1).equals(other.get(1))
                && one.get(3).equals(other.get(3));
    }

    /** Returns how many changes it made. */
    long run() {
        Map<Name, Answer> wanted = groupsAt(source, key);
        Map<Name, Answer> present = groupsAt(target, key);
        try (Batch changes = new Batch(target)) {
            present.keySet().stream()
                    .filter(group -> !wanted.containsKey(group))
                    .forEach(group -> changes.add("XGROUP", "DESTROY", key, group));
            wanted.forEach((group, info) -> copy(group, info, present.get(group), changes));
            return changes.count();
        }
    }

    private void copy(Name group, Answer info, @Nullable Answer present, Batch changes) {
        Name cursor = info.get("last-delivered-id").name();
        if (present == null || !present.get("last-delivered-id").name().equals(cursor)) {
            changes.add(Stream.concat(
                            Stream.of("XGROUP", present == null ? "CREATE" : "SETID", key, group, cursor),
                            info.find("entries-read").stream().flatMap(read -> Stream.of("ENTRIESREAD", read.number())))
                    .toArray());
            changes.close();
        }
        Set<Name> wanted = consumersAt(source, key, group);
        Set<Name> there = consumersAt(target, key, group);
        wanted.stream()
                .filter(name -> !there.contains(name))
                .forEach(name -> changes.add("XGROUP", "CREATECONSUMER", key, group, name));
        there.stream()
                .filter(name -> !wanted.contains(name))
                .forEach(name -> changes.add("XGROUP", "DELCONSUMER", key, group, name));
        changes.close();
        Pages.zip(
                Pages.ofPending(source, key, group, StreamId.MIN),
                Pages.ofPending(target, key, group, StreamId.MIN),
                (record, copied) -> {
                    if (record == null) {
                        changes.add(
                                "XACK",
                                key,
                                group,
                                Objects.requireNonNull(copied).get(0).name());
                    } else if (!isSameRecord(record, copied) && record.get(2).number() < 0) {
                        changes.add(
                                "XNACK",
                                key,
                                group,
                                "FAIL",
                                "IDS",
                                1,
                                record.get(0).name(),
                                "RETRYCOUNT",
                                record.get(3).number(),
                                "FORCE");
                    } else if (!isSameRecord(record, copied)) {
                        changes.add(
                                "XCLAIM",
                                key,
                                group,
                                record.get(1).name(),
                                0,
                                record.get(0).name(),
                                "IDLE",
                                record.get(2).number(),
                                "RETRYCOUNT",
                                record.get(3).number(),
                                "FORCE",
                                "JUSTID");
                    }
                });
    }
}
