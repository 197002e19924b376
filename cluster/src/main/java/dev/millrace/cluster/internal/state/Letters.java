package dev.millrace.cluster.internal.state;

import dev.millrace.Fields;
import dev.millrace.References;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.group.control.Gates;
import dev.millrace.internal.group.outbox.DeadLetters;
import dev.millrace.internal.group.share.Ledger;
import dev.millrace.internal.group.share.Share;
import dev.millrace.internal.log.file.EntryTags;
import dev.millrace.internal.log.trim.Removal;
import dev.millrace.internal.node.RawFields;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The commands that send, redrive and discard dead letters. Each changes the group and the letters' stream at once. */
record Letters(State state, Applier applier) {
    /** @param entryOrdinal 0 if it is not known */
    private record Settling(
            long letterOrdinal,
            long entryOrdinal,
            boolean isLive,
            @Nullable Fields copy) {}

    /** Sends the letters of those records that the log has as dead, for as long as there is room. */
    boolean bury(StreamState stream, GroupState group, int member, PacketReader command, Rules rules) {
        int index = command.below(group.shares.size());
        long token = command.number();
        NavigableMap<Long, Fields> letters = new TreeMap<>();
        while (command.hasMore()) {
            letters.put(command.number(), command.fields());
        }
        Share share = group.shares.get(index);
        StreamState target =
                group.settings.deadLetterStream().map(state.byName::get).orElse(null);
        if (share.home() != member || share.token() != token || target == null || target.equals(stream)) {
            return false;
        }
        Ledger ledger = share.ledger();
        Ledger.Builder sent = new Ledger.Builder();
        letters.forEach((ordinal, letter) -> {
            RawFields fields = Stream.of(letter, DeadLetters.withoutCopy(letter))
                    .map(RawFields::of)
                    .filter(raw -> rules.admits(target, raw))
                    .findFirst()
                    .orElse(null);
            if (ledger.stageOf(ordinal) == Ledger.Stage.DEAD && fields != null && target.hasRoom()) {
                int place = ledger.indexFrom(ordinal);
                boolean holds = group.settings.holdKey() && ledger.gate(place) != Gates.NONE;
                sent.add(
                        ordinal,
                        holds ? Ledger.Stage.HELD : Ledger.Stage.DROPPED,
                        ledger.gate(place),
                        ledger.deliveries(place),
                        0);
                if (holds) {
                    group.kept.add(ordinal);
                }
                applier.append(target, fields, tags -> tags.add(EntryTags.LETTER, group.number, ordinal));
            }
        });
        Ledger changes = sent.build();
        group.shares.set(index, share.changedTo(share.next(), ledger.with(changes)));
        return changes.size() > 0;
    }

    /** Answers false if the caller must look again, and else how many letters it has settled. */
    void settle(StreamState stream, GroupState group, PacketReader command, PacketWriter reply, Rules rules) {
        long edits = command.number();
        StreamState source = state.byIdentity.get(command.number());
        boolean redrives = command.flag();
        boolean freesEveryKey = command.flag();
        List<Settling> letters = new ArrayList<>();
        while (command.hasMore()) {
            Settling letter = new Settling(
                    command.number(), command.number(), command.flag(), command.flag() ? command.fields() : null);
            PacketReader.require(
                    letter.letterOrdinal > (letters.isEmpty() ? 0 : letters.get(letters.size() - 1).letterOrdinal)
                            && (source == null || letter.letterOrdinal <= source.lastOrdinal)
                            && letter.entryOrdinal >= (letter.isLive ? 1 : 0)
                            && letter.entryOrdinal <= stream.lastOrdinal);
            letters.add(letter);
        }
        if (edits != group.edits
                || (source == null && !letters.isEmpty())
                || letters.stream()
                        .anyMatch(letter -> redrives && letter.isLive && letter.entryOrdinal < stream.trimmedBelow)) {
            reply.put(false);
            return;
        }
        List<NavigableMap<Long, Integer>> gates = Stream.<NavigableMap<Long, Integer>>generate(TreeMap::new)
                .limit(group.shares.size())
                .toList();
        letters.stream().filter(letter -> !redrives).forEach(letter -> noteIfHeld(group, letter.entryOrdinal, gates));
        long[] done = letters.stream()
                .filter(letter -> !redrives || redrive(stream, group, letter, gates, rules))
                .mapToLong(Settling::letterOrdinal)
                .toArray();
        for (int index = 0; index < gates.size(); index++) {
            Share share = group.shares.get(index);
            Ledger ledger = share.ledger();
            NavigableMap<Long, Integer> changed = gates.get(index);
            IntStream.range(0, freesEveryKey ? ledger.size() : 0)
                    .filter(place -> ledger.stage(place) == Ledger.Stage.HELD)
                    .forEach(place -> changed.put(ledger.ordinal(place), ledger.gate(place)));
            Ledger.Builder changes = new Ledger.Builder();
            changed.forEach((ordinal, gate) ->
                    changes.add(ordinal, redrives ? Ledger.Stage.REDRIVEN : Ledger.Stage.DROPPED, gate, 0, 0));
            group.shares.set(
                    index,
                    changed.isEmpty() ? share : share.changedTo(share.next(), ledger.overruledBy(changes.build())));
        }
        group.edits++;
        group.forgetSettled();
        stream.groupChanges++;
        if (source != null && !source.settings.noDelete()) {
            applier.on(source, local -> local.remove(new Removal(0, done, true, References.KEEP)));
        }
        reply.put(true).put(done.length);
    }

    /** It notes the records that change, with their gates, by share. */
    private boolean redrive(
            StreamState stream,
            GroupState group,
            Settling letter,
            List<NavigableMap<Long, Integer>> gates,
            Rules rules) {
        long ordinal = letter.entryOrdinal;
        if (letter.isLive) {
            int index = Gates.shareOf(Gates.NONE, ordinal, gates.size());
            Ledger.Stage stage = group.shares.get(index).ledger().stageOf(ordinal);
            if (!noteIfHeld(group, ordinal, gates) && (stage == Ledger.Stage.GONE || stage == Ledger.Stage.DROPPED)) {
                gates.get(index).put(ordinal, Gates.NONE);
            }
            group.kept.add(ordinal);
            return true;
        }
        // One that holds its key cannot go behind the entries that wait for it.
        RawFields copy = letter.copy == null || holderOf(group, ordinal) >= 0 ? null : RawFields.of(letter.copy);
        if (copy == null || !rules.admits(stream, copy) || stream.isNearlyExhausted()) {
            return false;
        }
        applier.append(stream, copy, tags -> {});
        group.kept.add(stream.lastOrdinal);
        return true;
    }

    private static int holderOf(GroupState group, long ordinal) {
        return IntStream.range(0, group.shares.size())
                .filter(index -> group.shares.get(index).ledger().stageOf(ordinal) == Ledger.Stage.HELD)
                .findFirst()
                .orElse(-1);
    }

    private static boolean noteIfHeld(GroupState group, long ordinal, List<NavigableMap<Long, Integer>> gates) {
        int index = holderOf(group, ordinal);
        if (index >= 0) {
            Ledger ledger = group.shares.get(index).ledger();
            gates.get(index).put(ordinal, ledger.gate(ledger.indexFrom(ordinal)));
        }
        return index >= 0;
    }
}
