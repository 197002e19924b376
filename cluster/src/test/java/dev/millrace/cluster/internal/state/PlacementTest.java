package dev.millrace.cluster.internal.state;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.GroupSettings;
import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.StreamSettings;
import dev.millrace.internal.group.share.Ledger;
import dev.millrace.internal.group.share.Share;
import dev.millrace.internal.node.NodeFile;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class PlacementTest {
    @Test
    void sharesEndUpEvenAndOnlyThoseThatMustMoveDo() {
        Random random = new Random(18);
        for (int trial = 0; trial < 300; trial++) {
            int members = 1 + random.nextInt(7);
            int count = 1 + random.nextInt(20);
            State state = new State(members);
            state.members.forEach(member -> member.renewal = 1);
            StreamState stream = new StreamState(1, Name.of("orders"), StreamSettings.defaults(), members);
            GroupState group = new GroupState(
                    1,
                    Name.of("risk"),
                    GroupSettings.defaults().withShares(count),
                    StreamId.MIN,
                    Collections.nCopies(count, Share.homeless(1, Ledger.EMPTY)));
            for (int change = 0; change < 10; change++) {
                List<Integer> before = homesOf(group);
                group.active = 1L + random.nextInt((1 << members) - 1);
                for (int round = 0; round < 2; round++) {
                    new Placement(state).place(stream, group, 0);
                    group.shares.replaceAll(share -> share.leaving() ? share.movedTo(NodeFile.NOBODY, 0) : share);
                }

                List<Integer> after = homesOf(group);
                List<Integer> active = IntStream.range(0, members)
                        .filter(group.plan()::isActive)
                        .boxed()
                        .toList();
                int least = count / active.size();
                assertThat(active)
                        .containsAll(after)
                        .allSatisfy(member ->
                                assertThat(Collections.frequency(after, member)).isBetween(least, least + 1));
                long couldStay = active.stream()
                                .mapToLong(member -> Math.min(least, Collections.frequency(before, member)))
                                .sum()
                        + Math.min(
                                count % active.size(),
                                active.stream()
                                        .filter(member -> Collections.frequency(before, member) > least)
                                        .count());
                assertThat(IntStream.range(0, count)
                                .filter(share -> before.get(share).equals(after.get(share)))
                                .count())
                        .isEqualTo(couldStay);
            }
        }
    }

    private static List<Integer> homesOf(GroupState group) {
        return group.shares.stream().map(Share::home).toList();
    }
}
