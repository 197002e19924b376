package dev.millrace.cluster.internal.state;

import dev.millrace.GroupSettings;
import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.group.control.Gates;
import dev.millrace.internal.group.control.GroupSettingsCodec;
import dev.millrace.internal.group.share.Ledger;
import dev.millrace.internal.group.share.Plan;
import dev.millrace.internal.group.share.Share;
import dev.millrace.internal.node.NodeFile;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** All that decides the outcome of a command to one group. */
final class GroupState {
    final long number;
    final Name name;
    /** Entries that are held or redriven, which no trim passes while they are unsettled. */
    final NavigableSet<Long> kept = new TreeSet<>();

    GroupSettings settings;
    /** Settings that split or filter it another way, until its shares have been gathered. */
    @Nullable
    GroupSettings wanted;

    StreamId floor;
    long rewinds;
    long edits;
    long active;
    List<Share> shares;

    GroupState(long number, Name name, GroupSettings settings, StreamId floor, List<Share> shares) {
        this.number = number;
        this.name = name;
        this.settings = settings;
        this.floor = floor;
        this.shares = new ArrayList<>(shares);
    }

    Plan plan() {
        return new Plan(number, name, settings, floor, rewinds, edits, active, wanted != null, List.copyOf(shares));
    }

    long firstNeeded(long firstLive) {
        return shares.stream()
                .mapToLong(share -> share.firstNeeded(firstLive))
                .min()
                .orElseThrow();
    }

    /** It does not know an entry's key, so in an ordered group one that any share has yet to pass is needed. */
    boolean needs(long ordinal) {
        return settings.orderBy().isPresent()
                ? shares.stream().anyMatch(share -> share.needs(ordinal))
                : shares.get(Gates.shareOf(Gates.NONE, ordinal, shares.size())).needs(ordinal);
    }

    /** Of those from {@code ordinal} on. It forgets the settled ones that come before. */
    long firstKept(long ordinal) {
        NavigableSet<Long> rest = kept.tailSet(ordinal, true);
        while (!rest.isEmpty() && !needs(rest.first())) {
            rest.pollFirst();
        }
        return rest.isEmpty() ? Hold.NOTHING : rest.first();
    }

    void forgetSettled() {
        long unused = firstKept(0);
    }

    /** Once no share has a home. Unless that would repeat entries or break their order, it takes the wanted settings. */
    void split(GroupSettings coming) {
        wanted = null;
        if (Plan.splitAlike(settings, coming)) {
            settings = coming;
            return;
        }
        Ledger all = shares.stream()
                .map(Share::ledger)
                .map(ledger -> ledger.only(index -> ledger.stage(index) != Ledger.Stage.DROPPED))
                .reduce(Ledger.EMPTY, Ledger::with);
        long next = shares.get(0).next();
        if (shares.stream().allMatch(share -> share.next() == next)
                && (all.size() == 0 || coming.orderBy().equals(settings.orderBy()))) {
            long version = shares.stream().mapToLong(Share::version).max().orElseThrow() + 1;
            settings = coming;
            shares = IntStream.range(0, coming.shares())
                    .mapToObj(share -> new Share(
                            NodeFile.NOBODY,
                            0,
                            false,
                            version,
                            next,
                            all.only(index ->
                                    Gates.shareOf(all.gate(index), all.ordinal(index), coming.shares()) == share)))
                    .collect(Collectors.toCollection(ArrayList::new));
        }
    }

    void save(PacketWriter snapshot) {
        snapshot.put(number)
                .put(name)
                .put(GroupSettingsCodec.toBytes(settings))
                .put(floor)
                .put(shares.size());
        shares.forEach(share -> share.writeTo(snapshot));
        snapshot.put(rewinds)
                .put(edits)
                .put(active)
                .put(kept.stream().mapToLong(Long::longValue).toArray())
                .put(wanted != null);
        if (wanted != null) {
            snapshot.put(GroupSettingsCodec.toBytes(wanted));
        }
    }

    static GroupState load(PacketReader snapshot) {
        GroupState group = new GroupState(
                snapshot.number(),
                snapshot.name(),
                GroupSettingsCodec.fromBytes(snapshot.bytes()),
                snapshot.id(),
                List.of());
        for (int left = snapshot.count(); left > 0; left--) {
            group.shares.add(Share.read(snapshot));
        }
        group.rewinds = snapshot.number();
        group.edits = snapshot.number();
        group.active = snapshot.number();
        Arrays.stream(snapshot.numbers()).forEach(group.kept::add);
        group.wanted = snapshot.flag() ? GroupSettingsCodec.fromBytes(snapshot.bytes()) : null;
        return group;
    }
}
