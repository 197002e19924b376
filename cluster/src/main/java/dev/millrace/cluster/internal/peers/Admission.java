package dev.millrace.cluster.internal.peers;

import dev.millrace.Name;
import dev.millrace.cluster.internal.state.Machine;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Decides, from the others' greetings, whether a member may take part. */
public record Admission(Members members, Card own) {
    public static final String UNPROVEN =
            "This member joins once the others have a leader, or all are running, since an absent one may have entries that the rest lack. "
                    + "To give those up, use 'millrace cluster found' on the survivor, and seed again.";

    private static final String SEED = "Stop whatever ran as this member, and use 'millrace cluster seed'.";

    /**
     * For a member that is not {@link Card#isAdmitted admitted}: its card once it is, or null while it must wait.
     *
     * <pre>
     * blank                       all the members are there, and blank
     * founded again, or of 0.2.0  a majority is there, with this secret
     * seeded from a follower      the others have a leader without it, so a majority of them has all that was committed;
     *                             or all are there and too few are whole to elect one, so there is nothing more to be had
     * </pre>
     */
    public @Nullable Card admit(Map<Integer, Greeting> others, Secret secret) {
        requireSameSecret(secret);
        if (!own.isFounded()) {
            Card founded = found(others);
            return founded == null ? null : founded.with(own.history().admitted(secret.fingerprint(), 0));
        }
        List<Greeting> fellows = fellowsAmong(others);
        boolean may = !isUnproven(own)
                ? isMajority(fellows.size() + 1L)
                : fellows.stream().anyMatch(Greeting::leads)
                        || (fellows.size() == members.count() - 1
                                && !isMajority(fellows.stream()
                                        .filter(fellow -> !isUnproven(fellow.card()))
                                        .count()));
        long excused = isUnproven(own) ? appliedHere(fellows) : 0;
        return may ? own.with(own.history().admitted(secret.fingerprint(), excused)) : null;
    }

    /** What to tell the operator while {@link #admit} returns null. */
    public String waitingFor(List<String> absent) {
        return "Waiting for %s. %s"
                .formatted(
                        absent.isEmpty() ? "the others" : String.join("; and for ", absent),
                        !own.isFounded()
                                ? "A new cluster needs all its members."
                                : isUnproven(own) ? UNPROVEN : "This member starts once a majority is there.");
    }

    private static boolean isUnproven(Card card) {
        return card.history().standing() == History.Standing.UNPROVEN;
    }

    private boolean isMajority(long count) {
        return 2 * count > members.count();
    }

    private void requireSameSecret(Secret secret) {
        if (own.history().secret() != 0 && own.history().secret() != secret.fingerprint()) {
            throw new Refused("This member's log is sealed with another secret. Give the cluster's as --secret-file. "
                    + "If that is lost, 'millrace verify --salvage' makes an ordinary store of this one.");
        }
    }

    /** For a member that is to found the cluster again. Any that still runs may have more of the log. */
    public void requireAlone(Map<Integer, Greeting> others, Secret secret) {
        requireSameSecret(secret);
        others.forEach((member, other) -> {
            if (other.card().founders().equals(own.founders()) && !isUnproven(other.card())) {
                throw new Refused(
                        "This is not the only survivor: %s is running. Seed the lost members from it, or stop it if this one is to replace it."
                                .formatted(members.describe(member)));
            }
        });
    }

    /**
     * A cluster is founded only by all its members together, each blank. So one that has lost its disk cannot vote before it is seeded.
     *
     * @return null while it must wait for others
     */
    private @Nullable Card found(Map<Integer, Greeting> others) {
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
        List<Greeting> fellows = fellowsAmong(others);
        if (appliedHere(fellows) > Math.max(logEnd, own.history().excused())) {
            throw new Refused(
                    "This member has had more of the log than its directory holds, which must be an older copy. "
                            + SEED);
        } else if (fellows.stream().anyMatch(fellow -> fellow.leads() && fellow.logStart() > logEnd)) {
            throw new Refused(
                    "This member has been away for so long that the others have purged the log that it lacks. " + SEED);
        }
    }

    private long appliedHere(List<Greeting> fellows) {
        return fellows.stream()
                .mapToLong(fellow -> fellow.positions().get(own.member()))
                .max()
                .orElse(0);
    }

    /** Those of this cluster and era. It throws if they show that this member is the one out of place. */
    private List<Greeting> fellowsAmong(Map<Integer, Greeting> others) {
        List<Greeting> fellows = new ArrayList<>();
        List<Integer> strangers = new ArrayList<>();
        others.forEach((member, other) -> {
            requireSameVersion(member, other);
            Card card = other.card();
            if (card.isFounded() && !card.founders().equals(own.founders())) {
                strangers.add(member);
            } else if (card.history().era() > own.history().era()) {
                throw new Refused("The cluster has been founded again without this directory. " + SEED);
            } else if (card.isFounded() && card.history().era() == own.history().era()) {
                requireNoMove(member, card);
                fellows.add(other);
            }
        });
        if (strangers.size() > fellows.size()) {
            throw new Refused("This directory and that of %s belong to different clusters. Check --dir on both."
                    .formatted(members.describe(strangers.get(0))));
        }
        return fellows;
    }

    private void requireNoMove(int place, Card card) {
        List<String> theirs = card.history().formerLists();
        List<String> ours = own.history().formerLists();
        // After a move and a move back, each has had the other's list.
        if (!card.members().equals(own.members())
                && theirs.contains(own.members())
                && (!ours.contains(card.members()) || theirs.size() > ours.size())) {
            throw new Refused(
                    "The member list has changed to %s at %s. Use 'millrace cluster move' here too, unless this is the machine that was replaced."
                            .formatted(Name.of(card.members()), members.describe(place)));
        }
    }
}
