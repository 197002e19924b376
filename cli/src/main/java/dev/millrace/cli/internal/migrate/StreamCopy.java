package dev.millrace.cli.internal.migrate;

import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.cli.internal.shell.Failure;
import dev.millrace.cli.internal.shell.Progress;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Makes one stream at the target like that at the source. It keeps no record of its own: the target's last ID says how far it has come. */
record StreamCopy(Side source, Side target, Name key, Progress progress) {
    // Only an entry that is there can be made pending, so one that the source has deleted is stood in for, and deleted
    // again.
    private static final String STAND_IN = "millrace.stand-in";

    private static Answer infoAt(Side side, Name key) {
        return side.run("XINFO", "STREAM", key);
    }

    /** Creates the target, or refuses one that is not an earlier copy. */
    void prepare() {
        if (target.run("EXISTS", key).number() == 0) {
            target.runAll(List.of(
                    List.of("XGROUP", "CREATE", key, STAND_IN, 0, "MKSTREAM"),
                    List.of("XGROUP", "DESTROY", key, STAND_IN)));
        }
        Answer copy = infoAt(target, key);
        Answer original = infoAt(source, key);
        boolean hasLostEntries = original.find("entries-added")
                .map(added -> added.number() > original.get("length").number())
                .orElse(true);
        boolean fits = copy.find("last-entry")
                .map(last -> source
                        .run("XRANGE", key, last.get(0).name(), last.get(0).name())
                        .items()
                        .stream()
                        .findFirst()
                        .map(last::equals)
                        .orElse(hasLostEntries))
                .orElse(true);
        if (!fits
                || copy.get("last-generated-id")
                                .id()
                                .compareTo(original.get("last-generated-id").id())
                        > 0) {
            throw new Failure(
                    "The target has a stream '%s' with entries that the source has not. Delete or rename it there, or leave it out."
                            .formatted(key));
        }
    }

    /** Copies what is new, and returns how many changes that took. */
    long catchUp() {
        Answer original = infoAt(source, key);
        StreamId after = infoAt(target, key).get("last-generated-id").id();
        StreamId last = original.get("last-generated-id").id();
        long changes = copyEntries(after, last) + new GroupCopy(source, target, key).run();
        // After the groups, whose pending entries may be among these.
        Optional<Answer> first = original.find("first-entry");
        return changes
                + (first.isPresent()
                                ? target.run(
                                        "XTRIM",
                                        key,
                                        "MINID",
                                        first.get().get(0).name())
                                : target.run("XTRIM", key, "MAXLEN", 0))
                        .number();
    }

    private long copyEntries(StreamId after, StreamId last) {
        NavigableSet<StreamId> pending = new TreeSet<>();
        for (Name group : GroupCopy.groupsAt(source, key).keySet()) {
            Pages records = Pages.ofPending(source, key, group, after);
            for (Answer record = records.next(); record != null; record = records.next()) {
                pending.add(record.get(0).id());
            }
        }
        try (Batch appends = new Batch(target)) {
            Pages entries = Pages.ofEntries(source, key, after, last);
            for (Answer entry = entries.next(); entry != null; entry = entries.next()) {
                StreamId id = entry.get(0).id();
                pending.headSet(id, false).forEach(gone -> appends.add("XADD", key, gone, STAND_IN, ""));
                pending.headSet(id, true).clear();
                appends.add(Stream.concat(
                                Stream.of("XADD", key, id),
                                entry.get(1).items().stream()
                                        .map(word -> word.name().toBytes()))
                        .toArray());
                progress.advance();
            }
            pending.headSet(last, true).forEach(gone -> appends.add("XADD", key, gone, STAND_IN, ""));
            return appends.count();
        }
    }

    /** Copies deletions, counters and expiry. Then it returns the first difference between the two, if there is any. */
    Optional<String> finish() {
        Answer original = infoAt(source, key);
        catchUp();
        List<String> differences = new ArrayList<>();
        try (Batch deletions = new Batch(target)) {
            Pages.zip(
                    Pages.ofEntries(source, key, StreamId.MIN, StreamId.MAX),
                    Pages.ofEntries(target, key, StreamId.MIN, StreamId.MAX),
                    (entry, copied) -> {
                        if (entry == null) {
                            deletions.add(
                                    "XDEL",
                                    key,
                                    Objects.requireNonNull(copied).get(0).name());
                        } else if (!entry.equals(copied) && differences.isEmpty()) {
                            differences.add("entry " + entry.get(0).name());
                        }
                    });
        }
        if (!infoAt(source, key).get("last-generated-id").equals(original.get("last-generated-id"))) {
            differences.add("its last ID");
        }
        if (differences.isEmpty()) {
            copyMarks(original);
        }
        if (!source.run("XLEN", key).equals(target.run("XLEN", key))) {
            differences.add("its length");
        }
        compareGroups(differences);
        return differences.stream().findFirst();
    }

    private void copyMarks(Answer original) {
        if (!original.get("last-generated-id").id().equals(StreamId.MIN)) {
            target.run(Stream.of(
                            Stream.of(
                                    "XSETID",
                                    key,
                                    original.get("last-generated-id").name()),
                            original.find("entries-added").stream()
                                    .flatMap(added -> Stream.of("ENTRIESADDED", added.number())),
                            original.find("max-deleted-entry-id").stream()
                                    .flatMap(id -> Stream.of("MAXDELETEDID", id.name())))
                    .flatMap(words -> words)
                    .toArray());
        }
        long millisLeft = source.run("PTTL", key).number();
        target.run(millisLeft < 0 ? new Object[] {"PERSIST", key} : new Object[] {"PEXPIRE", key, millisLeft});
    }

    private void compareGroups(List<String> differences) {
        Map<Name, Answer> copies = GroupCopy.groupsAt(target, key);
        Map<Name, Answer> originals = GroupCopy.groupsAt(source, key);
        if (!originals.keySet().equals(copies.keySet())) {
            differences.add("its groups");
            return;
        }
        originals.forEach((group, info) -> {
            if (!info.get("last-delivered-id")
                            .equals(Objects.requireNonNull(copies.get(group)).get("last-delivered-id"))
                    || !GroupCopy.consumersAt(source, key, group).equals(GroupCopy.consumersAt(target, key, group))) {
                differences.add("the position or consumers of group '%s'".formatted(group));
            }
            Pages.zip(
                    Pages.ofPending(source, key, group, StreamId.MIN),
                    Pages.ofPending(target, key, group, StreamId.MIN),
                    (record, copied) -> {
                        if (!GroupCopy.isSameRecord(record, copied) && differences.isEmpty()) {
                            differences.add("pending entry %s of group '%s'"
                                    .formatted(
                                            Objects.requireNonNullElse(record, copied)
                                                    .get(0)
                                                    .name(),
                                            group));
                        }
                    });
        });
    }
}
