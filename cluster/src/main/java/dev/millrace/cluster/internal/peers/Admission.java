package dev.millrace.cluster.internal.peers;

import dev.millrace.Name;
import dev.millrace.cluster.internal.state.Machine;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Decides, from the others' greetings, whether a member may take part. */
public record Admission(Members members, Card own) {
    private static final String SEED = "Stop whatever ran as this member, and use 'millrace cluster seed'.";

    /**
     * A cluster is founded only by all its members together, each blank. So one that has lost its disk cannot vote before it is seeded.
     *
     * @return null while it must wait for others
     */
    public @Nullable Card found(Map<Integer, Greeting> others) {
        others.forEach(this::requireSameVersion);
        for (Map.Entry<Integer, Greeting> other : others.entrySet()) {
            Card card = other.getValue().card();
            requireSameList(other.getKey(), card);
            if (card.isFounded() && card.founders().get(own.member()) != own.nonce()) {
                throw new Refused(
                        "The cluster exists, and this directory is not a member's. It could vote away entries that it has lost. "
                                + SEED);
            } else if (card.genesis() != own.genesis()) {
                throw new Refused(
                        "This store differs from that of %s. Start every member blank, or from copies of one backup."
                                .formatted(members.describe(other.getKey())));
            } else if (card.isFounded()) {
                return own.founded(card.founders());
            }
        }
        return others.size() < members.count() - 1
                ? null
                : own.founded(Stream.concat(
                                IntStream.range(0, members.count())
                                        .mapToObj(member -> member == own.member()
                                                ? own.nonce()
                                                : Objects.requireNonNull(others.get(member))
                                                        .card()
                                                        .nonce()),
                                Stream.of(own.genesis()))
                        .toList());
    }

    public void requireSameVersion(int place, Greeting other) {
        if (other.version() != Machine.VERSION) {
            throw new Refused(
                    "%s runs another release of Millrace, with which this one cannot share a log. Stop every member, and start them all with one release."
                            .formatted(members.describe(place)));
        }
    }

    private void requireSameList(int place, Card card) {
        if (!card.members().equals(own.members())) {
            throw new Refused("The member list is %s here, and %s at %s. Give every member the same."
                    .formatted(own.members(), Name.of(card.members()), members.describe(place)));
        }
    }

    /** For a founded member whose own log ends at {@code logEnd}. */
    public void check(Map<Integer, Greeting> others, long logEnd) {
        others.forEach(this::requireSameVersion);
        Map<Boolean, List<Integer>> byAgreement = others.keySet().stream()
                .filter(member ->
                        Objects.requireNonNull(others.get(member)).card().isFounded())
                .collect(Collectors.partitioningBy(member -> Objects.requireNonNull(others.get(member))
                        .card()
                        .founders()
                        .equals(own.founders())));
        List<Integer> fellows = Objects.requireNonNull(byAgreement.get(true));
        List<Integer> strangers = Objects.requireNonNull(byAgreement.get(false));
        if (strangers.size() > fellows.size()) {
            throw new Refused("This directory and that of %s belong to different clusters. Check --dir on both."
                    .formatted(members.describe(strangers.get(0))));
        }
        for (int member : fellows) {
            Greeting fellow = Objects.requireNonNull(others.get(member));
            if (fellow.positions().get(own.member()) > logEnd) {
                throw new Refused(
                        "This member has had more of the log than its directory holds, which must be an older copy. "
                                + SEED);
            } else if (fellow.leads() && fellow.logStart() > logEnd) {
                throw new Refused(
                        "This member has been away for so long that the others have purged the log that it lacks. "
                                + SEED);
            }
        }
    }
}
