package dev.millrace.cluster.internal.state;

import dev.millrace.GroupSettings;
import dev.millrace.internal.group.share.Plan;
import dev.millrace.internal.group.share.Share;
import dev.millrace.internal.node.NodeFile;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * Gives shares their homes: evenly among the members with active consumers, and moving as few as that allows. A share is taken at once from a
 * member whose lease has run out. Any other is asked to hand it over.
 */
record Placement(State state) {
    void placeAll(int sender) {
        state.byName.values().forEach(stream -> stream.groups.values().forEach(group -> place(stream, group, sender)));
    }

    void place(StreamState stream, GroupState group, int sender) {
        Plan before = group.plan();
        List<Integer> able = IntStream.range(0, state.members.size())
                .filter(member -> state.members.get(member).isPresent() && !state.members.get(member).draining)
                .boxed()
                .toList();
        GroupSettings wanted = group.wanted;
        if (wanted != null) {
            group.shares.replaceAll(this::sentAway);
            if (group.shares.stream().allMatch(share -> share.home() == NodeFile.NOBODY)) {
                group.split(wanted);
            }
        }
        if (group.wanted == null) {
            spread(
                    group,
                    able.stream().filter(before::isActive).toList(),
                    able.contains(sender) || able.isEmpty()
                            ? able.stream().filter(member -> member == sender).toList()
                            : able);
        }
        stream.groupChanges += group.plan().equals(before) ? 0 : 1;
    }

    /** With nobody {@code active}, shares stay where they are, and those without a home go to the first of {@code others}. */
    private void spread(GroupState group, List<Integer> active, List<Integer> others) {
        int count = group.shares.size();
        int[] held = new int[state.members.size()];
        group.shares.stream()
                .filter(share -> share.home() != NodeFile.NOBODY && !share.leaving())
                .forEach(share -> held[share.home()]++);
        int[] quota = new int[held.length];
        List<Integer> fullestFirst = active.stream()
                .sorted(Comparator.comparingInt(member -> -held[member]))
                .toList();
        for (int rank = 0; rank < fullestFirst.size(); rank++) {
            quota[fullestFirst.get(rank)] = count / active.size() + (rank < count % active.size() ? 1 : 0);
        }
        for (int index = count - 1; index >= 0; index--) {
            Share share = group.shares.get(index);
            int home = share.home();
            if (home != NodeFile.NOBODY
                    && (share.leaving()
                            || state.members.get(home).draining
                            || (!active.isEmpty() && held[home] > quota[home]))) {
                held[home] -= share.leaving() ? 0 : 1;
                group.shares.set(index, sentAway(share));
            }
        }
        for (int index = 0; index < count; index++) {
            Optional<Integer> home = active.isEmpty()
                    ? others.stream().findFirst()
                    : fullestFirst.stream()
                            .filter(member -> held[member] < quota[member])
                            .findFirst();
            if (group.shares.get(index).home() == NodeFile.NOBODY && home.isPresent()) {
                held[home.get()]++;
                group.shares.set(index, group.shares.get(index).movedTo(home.get(), state.commands));
            }
        }
    }

    private Share sentAway(Share share) {
        return share.home() == NodeFile.NOBODY
                ? share
                : state.members.get(share.home()).isPresent()
                        ? share.askedToLeave()
                        : share.movedTo(NodeFile.NOBODY, 0);
    }
}
