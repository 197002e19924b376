package dev.millrace.cluster.internal.state;

import dev.millrace.GroupSettings;
import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.internal.catalogue.Catalogue;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.group.control.Gates;
import dev.millrace.internal.group.control.GroupSettingsCodec;
import dev.millrace.internal.group.share.Ledger;
import dev.millrace.internal.group.share.Plan;
import dev.millrace.internal.group.share.Progress;
import dev.millrace.internal.group.share.Share;
import dev.millrace.internal.node.Command;
import dev.millrace.internal.node.NodeFile;
import java.util.List;

/** The commands that create, configure and move groups, and that carry their progress. */
record GroupEdits(State state, Placement placement) {
    boolean create(StreamState stream, int member, PacketReader command, Rules rules) {
        Name name = command.name();
        long next = ordinalIn(stream, command);
        StreamId floor = command.id();
        Catalogue.checkName(name);
        GroupState group = new GroupState(
                state.commands, name, rules.groupDefaults(), floor, List.of(Share.homeless(next, Ledger.EMPTY)));
        boolean isNew = stream.groups.putIfAbsent(name, group) == null;
        if (isNew) {
            stream.groupChanges++;
            placement.place(stream, group, member);
        }
        return isNew;
    }

    private static long ordinalIn(StreamState stream, PacketReader command) {
        long ordinal = command.number();
        PacketReader.require(ordinal > 0 && ordinal <= stream.lastOrdinal + 1);
        return ordinal;
    }

    boolean drop(StreamState stream, PacketReader command) {
        stream.groupChanges++;
        return stream.groups.remove(command.name()) != null;
    }

    /** Refused if the settings are no longer those that the caller changed. */
    Command.Verdict configure(StreamState stream, GroupState group, int member, PacketReader command) {
        byte[] expected = command.bytes();
        GroupSettings settings = GroupSettingsCodec.fromBytes(command.bytes());
        if (group.wanted != null || !GroupSettingsCodec.fromBytes(expected).equals(group.settings)) {
            return Command.Verdict.REFUSED;
        }
        stream.groupChanges++;
        // A home that had yet to hear of a wider filter would pass over entries that match it.
        boolean mayWiden = group.settings.filterField().isPresent()
                && !(group.settings.filterField().equals(settings.filterField())
                        && settings.filterPatterns().equals(group.settings.filterPatterns()));
        if (Plan.splitAlike(group.settings, settings) && !mayWiden) {
            group.settings = settings;
            return Command.Verdict.DONE;
        }
        group.wanted = settings;
        placement.place(stream, group, member);
        return Command.Verdict.NOT_YET;
    }

    void rewind(StreamState stream, GroupState group, PacketReader command) {
        boolean ordered = group.settings.orderBy().isPresent();
        // The cursor would pass a trimmed entry without putting it in line again.
        long next = Math.max(ordinalIn(stream, command), ordered ? stream.trimmedBelow : 0);
        StreamId floor = command.id();
        boolean onlyForward = command.flag();
        group.floor = floor;
        group.rewinds++;
        group.shares.replaceAll(share -> onlyForward && share.next() >= next
                ? share
                : share.changedTo(next, ordered ? share.ledger().below(next) : share.ledger()));
        stream.groupChanges++;
    }

    void setActive(StreamState stream, GroupState group, int member, PacketReader command) {
        group.active = command.flag() ? group.active | 1L << member : group.active & ~(1L << member);
        placement.place(stream, group, member);
    }

    /** False if the share has changed since its home looked. */
    boolean progress(StreamState stream, GroupState group, int member, PacketReader command) {
        Progress progress = Progress.read(command, group.shares.size());
        Share share = group.shares.get(progress.share());
        PacketReader.require(progress.next() > 0 && progress.next() <= stream.lastOrdinal + 1);
        if (share.home() != member || share.version() != progress.version()) {
            return false;
        }
        share = share.changedTo(progress.next(), share.ledger().with(progress.changes()));
        group.shares.set(progress.share(), progress.releases() ? share.movedTo(NodeFile.NOBODY, 0) : share);
        group.forgetSettled();
        if (progress.releases()) {
            stream.groupChanges++;
            placement.place(stream, group, member);
        }
        return true;
    }

    /** From a machine that is not the entry's home. A redriven entry is in the share of its ordinal. */
    Command.Verdict ack(StreamState stream, GroupState group, PacketReader command) {
        int byKey = command.below(group.shares.size());
        long ordinal = ordinalIn(stream, command);
        for (int index : new int[] {byKey, Gates.shareOf(Gates.NONE, ordinal, group.shares.size())}) {
            Share share = group.shares.get(index);
            Ledger ledger = share.ledger();
            if (ledger.stageOf(ordinal).isOpen()) {
                Ledger dropped = new Ledger.Builder()
                        .add(ordinal, Ledger.Stage.DROPPED, ledger.gate(ledger.indexFrom(ordinal)), 0, 0)
                        .build();
                // Under the same version, or a stream of these would refuse all progress.
                group.shares.set(
                        index,
                        new Share(
                                share.home(),
                                share.token(),
                                share.leaving(),
                                share.version(),
                                share.next(),
                                ledger.with(dropped)));
                stream.groupChanges++;
                return Command.Verdict.DONE;
            }
        }
        Share share = group.shares.get(byKey);
        boolean mayBeOut = ordinal >= share.next() || share.ledger().stageOf(ordinal) == Ledger.Stage.WAITING;
        return mayBeOut && share.home() != NodeFile.NOBODY && (group.active >>> share.home() & 1) != 0
                ? Command.Verdict.NOT_YET
                : Command.Verdict.REFUSED;
    }
}
