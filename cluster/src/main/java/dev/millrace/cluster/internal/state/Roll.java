package dev.millrace.cluster.internal.state;

import dev.millrace.internal.clock.ClusterClock;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.node.NodeFile;
import java.util.List;

/** The commands by which members report, lose their leases, and are forgotten. */
record Roll(State state, Placement placement, NodeFile status, ClusterClock clock) {
    void report(int sender, PacketReader command) {
        long position = command.number();
        boolean draining = command.flag();
        Member member = state.members.get(sender);
        boolean changes = !member.isPresent() || member.draining != draining;
        member.position = position;
        member.draining = draining;
        member.renewal = state.commands;
        member.reportedAtMillis = state.nowMillis;
        clock.keepUpWith(state.nowMillis);
        if (changes) {
            placement.placeAll(sender);
        }
        for (int id = 0; id < state.members.size(); id++) {
            Member each = state.members.get(id);
            status.setRow(id, each.position, each.reportedAtMillis < 0 ? -1 : state.nowMillis - each.reportedAtMillis);
        }
    }

    /** It names the renewal that its sender has waited out, so a later one voids it. */
    void expire(int sender, PacketReader command) {
        int id = command.below(state.members.size());
        if (state.members.get(id).renewal == command.number()) {
            state.members.get(id).renewal = 0;
            state.byName
                    .values()
                    .forEach(stream -> stream.groups.values().forEach(group -> group.active &= ~(1L << id)));
            placement.placeAll(sender);
        }
    }

    /** Returns on how many streams the member's named readers had a hold. */
    long forget(PacketReader command) {
        int id = command.below(state.members.size());
        if (state.members.get(id).isPresent()) {
            throw new IllegalArgumentException(
                    "Member %d is running, and would only ask again. Remove its readers there, with remove-reader."
                            .formatted(id));
        }
        List<StreamState> held = state.byName.values().stream()
                .filter(stream -> !stream.holds[id].equals(Hold.NONE))
                .toList();
        held.forEach(stream -> stream.holds[id] = Hold.NONE);
        return held.size();
    }
}
