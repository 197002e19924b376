package dev.millrace.cli.internal.migrate;

import static dev.millrace.cli.internal.migrate.StreamAt.lastId;

import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.cli.internal.shell.Failure;
import dev.millrace.cli.internal.shell.Progress;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Makes one stream at the target like that at the source. The target's last ID says how far it has come. */
record StreamCopy(StreamAt source, StreamAt target, Origin origin, Changes changes) {
    // Only an entry that is there can be made pending, so one that the source has deleted is stood in for, and deleted
    // again.
    private static final Name STAND_IN = Name.of("millrace.stand-in");

    /**
     * Takes up an earlier copy, or an unused stream, and changes nothing. Empty if the target has no such key.
     *
     * @throws Failure for anything else
     */
    static Optional<StreamCopy> resume(StreamAt source, StreamAt target, Origin origin) {
        String type = target.type();
        if (type.equals("none")) {
            return Optional.empty();
        }
        if (!type.equals("stream")) {
            throw foreign(target);
        }

        Digest state = new Digest(target.digestOfEntries(StreamId.MAX).entries(), target.outline());
        Answer copy = target.info();
        if (!lastId(copy).equals(StreamId.MIN)
                || !Set.of(STAND_IN).containsAll(target.groups().keySet())) {
            Mark mark = Mark.of(target).orElseThrow(() -> foreign(target));
            // After a restart, only an entry that both have shows that the address leads to the same stream.
            if (!mark.origin().life().equals(origin.life())
                    && !(mark.origin().place().equals(origin.place())
                            && copy.find("last-entry")
                                    .filter(last -> source.lookUp(last).contains(last))
                                    .isPresent())) {
                throw foreign(target);
            }
            if (!mark.states().contains(Mark.stateOf(state))) {
                throw Changes.changed(target);
            }
        }
        return Optional.of(new StreamCopy(source, target, origin, new Changes(target, origin, state)));
    }

    static StreamCopy create(StreamAt source, StreamAt target) {
        // The first round destroys this group, as it does any that the source has not.
        target.side().run("XGROUP", "CREATE", target.key(), STAND_IN, 0, "MKSTREAM");
        return resume(source, target, source.side().originOf(source.key())).orElseThrow(() -> Changes.changed(target));
    }

    static Failure foreign(StreamAt target) {
        return new Failure(
                "The target has a key '%s' that is not marked as a copy of this source's stream. Leave it out, or delete or rename it there."
                        .formatted(target.key()));
    }

    /** False if the source has put another stream under the name. */
    boolean hasSameSource() {
        Answer copy = target.info();
        Optional<Answer> last = copy.find("last-entry");
        List<Answer> found = last.map(source::lookUp).orElse(List.of());
        Answer original = source.info();
        boolean mayHaveLostEntries = original.find("entries-added")
                .map(added -> added.number() > original.get("length").number())
                .orElse(true);
        return origin.equals(source.side().originOf(source.key()))
                && lastId(copy).compareTo(lastId(original)) <= 0
                && last.map(entry -> found.isEmpty() ? mayHaveLostEntries : found.contains(entry))
                        .orElse(true)
                && original.find("first-entry")
                        .filter(first -> first.get(0).id().compareTo(lastId(copy)) <= 0)
                        .map(first -> target.lookUp(first).contains(first))
                        .orElse(true);
    }

    void delete() {
        changes.requireUnchanged();
        target.side().run("DEL", target.key(), Mark.keyOf(target.key()));
    }

    void catchUp(Progress progress) {
        Answer original = source.info();
        Answer copy = target.info();
        try {
            // An unfinished copy must not expire by a time that the source may since have put off.
            setExpiry(copy, StreamAt.NEVER);
            copyIdempotence(original, copy);
            copyEntries(lastId(copy), lastId(original), progress);
            changes.flush();
            // Before the groups, since Redis lets none have read more than was added.
            copyCounters(original);
            copyGroups(lastId(original));
            // After the groups, whose pending entries may be among these.
            trim(original);
        } finally {
            changes.flush();
        }
    }

    private void copyIdempotence(Answer original, Answer copy) {
        List<Long> wanted = StreamAt.idempotence(original);
        List<Long> present = StreamAt.idempotence(copy);
        // The store's window can be outside what XCFGSET takes.
        if (!wanted.isEmpty()
                && !present.isEmpty()
                && !wanted.equals(present)
                && wanted.get(0) >= 1
                && wanted.get(0) <= 86_400) {
            changes.add(
                    Digest.of("idempotence", present),
                    Digest.of("idempotence", wanted),
                    "XCFGSET",
                    target.key(),
                    "IDMP-DURATION",
                    wanted.get(0),
                    "IDMP-MAXSIZE",
                    wanted.get(1));
        }
    }

    private void copyEntries(StreamId copied, StreamId last, Progress progress) {
        Pages pages = source.entries(copied, last);
        StreamId top = copied;
        for (StreamId after = copied; after.compareTo(last) < 0; ) {
            NavigableMap<StreamId, Answer> entries = new TreeMap<>();
            pages.nextPage().forEach(entry -> entries.put(entry.get(0).id(), entry));
            progress.advance(entries.size());
            StreamId end = entries.isEmpty() ? last : entries.lastKey();
            // After the page, so an entry that it lacks can no longer become pending.
            for (Name group : source.groups().keySet()) {
                source.pending(group, after, end)
                        .forEach(record -> entries.computeIfAbsent(record.get(0).id(), id -> standIn(record.get(0))));
            }
            for (Answer entry : entries.values()) {
                StreamId id = entry.get(0).id();
                changes.add(
                        Digest.of("last", top),
                        Digest.of("last", id).plus(Digest.ofEntry(entry)),
                        Stream.concat(
                                        Stream.of("XADD", target.key(), id),
                                        entry.get(1).items().stream()
                                                .map(word -> word.name().toBytes()))
                                .toArray());
                top = id;
            }
            after = end;
        }
    }

    private static Answer standIn(Answer id) {
        return new Answer(List.of(id, new Answer(List.of(new Answer(STAND_IN), new Answer(Name.of(""))))));
    }

    private void copyCounters(Answer original) {
        Answer copy = target.info();
        List<Object> command = new ArrayList<>(List.of("XSETID", target.key(), lastId(original)));
        boolean differs = lastId(original).compareTo(lastId(copy)) > 0;
        if (StreamAt.isRedis7(original)
                && StreamAt.isRedis7(copy)
                && lastId(original).compareTo(lastId(copy)) >= 0) {
            long added = Math.max(
                    original.get("entries-added").number(), copy.get("length").number());
            StreamId deleted = original.get("max-deleted-entry-id").id();
            command.addAll(List.of("ENTRIESADDED", added, "MAXDELETEDID", deleted));
            differs |= added != copy.get("entries-added").number()
                    || deleted.compareTo(copy.get("max-deleted-entry-id").id()) > 0;
        }
        if (differs) {
            changes.add(Digest.of("last", lastId(copy)), Digest.of("last", lastId(original)), command.toArray());
            changes.flush();
        }
    }

    private void copyGroups(StreamId last) {
        Map<Name, Answer> wanted = source.groups();
        Map<Name, Answer> present = target.groups();
        Stream.concat(wanted.keySet().stream(), present.keySet().stream())
                .distinct()
                .forEach(group ->
                        new GroupCopy(source, target, group, changes).run(wanted.get(group), present.get(group), last));
        changes.flush();
    }

    private void trim(Answer original) {
        Optional<StreamId> first =
                original.find("first-entry").map(entry -> entry.get(0).id());
        Digest trimmed = target.digestOfEntries(first.map(StreamId::previous).orElse(StreamId.MAX));
        if (!trimmed.equals(Digest.NONE)) {
            changes.add(
                    trimmed,
                    Digest.NONE,
                    "XTRIM",
                    target.key(),
                    first.isPresent() ? "MINID" : "MAXLEN",
                    first.isPresent() ? first.get() : 0);
        }
    }

    private void setExpiry(Answer copy, long atMillis) {
        long present = target.expiresAtMillis(copy);
        if (present != atMillis) {
            changes.add(
                    StreamAt.digestOfExpiry(copy, present),
                    StreamAt.digestOfExpiry(copy, atMillis),
                    atMillis == StreamAt.NEVER
                            ? new Object[] {"PERSIST", target.key()}
                            : new Object[] {"PEXPIREAT", target.key(), atMillis});
        }
    }

    /** Compares the two, copying deletions and expiry as it goes. Returns the first difference that remains. */
    Optional<String> finish() {
        List<String> differences = new ArrayList<>();
        Pages.zip(
                source.entries(StreamId.MIN, StreamId.MAX),
                target.entries(StreamId.MIN, StreamId.MAX),
                (entry, copied) -> {
                    if (entry == null) {
                        changes.add(
                                Digest.ofEntry(Objects.requireNonNull(copied)),
                                Digest.NONE,
                                "XDEL",
                                target.key(),
                                copied.get(0).name());
                    } else if (!entry.equals(copied) && differences.isEmpty()) {
                        differences.add("entry " + entry.get(0).name());
                    }
                });
        changes.flush();
        long before = changes.count();
        copyGroups(lastId(target.info()));
        if (changes.count() != before) {
            differences.add("its groups");
        }
        Answer original = source.info();
        Answer copy = target.info();
        if (!lastId(original).equals(lastId(copy)) || !original.get("length").equals(copy.get("length"))) {
            differences.add("its last ID or its length");
        }
        changes.requireUnchanged();
        setExpiry(copy, source.expiresAtMillis(original));
        changes.flush();
        return differences.stream().findFirst();
    }
}
