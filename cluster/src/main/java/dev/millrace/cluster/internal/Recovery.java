package dev.millrace.cluster.internal;

import dev.millrace.StoreOptions;
import dev.millrace.StreamStore;
import dev.millrace.cluster.internal.peers.Admission;
import dev.millrace.cluster.internal.peers.Card;
import dev.millrace.cluster.internal.peers.Members;
import dev.millrace.cluster.internal.peers.Peers;
import dev.millrace.cluster.internal.peers.Refused;
import dev.millrace.cluster.internal.peers.Secret;
import dev.millrace.internal.offheap.RoleLock;
import dev.millrace.internal.replica.Replica;
import dev.millrace.internal.text.Checks;
import java.nio.file.Path;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** What an operator changes in the card of a member whose node is stopped. Its log and its store stay as they are. */
public final class Recovery {
    static final StoreOptions OPTIONS = StoreOptions.defaults()
            .withCreateIfAbsent(false)
            .withCallerHousekeeping(true)
            .withNetworkFileSystem(true);

    private Recovery() {}

    /** Gives any member another address, as far as this one is concerned. */
    public static Card move(Path directory, int member, String address) {
        return amend(directory, card -> {
            String[] addresses = card.members().split(",", -1);
            addresses[Checks.between("The member", member, 0, addresses.length - 1)] = address;
            Members members = Members.parse(String.join(",", addresses));
            if (members.count() != addresses.length) {
                throw new Refused("A member has one address. Give it as HOST:PORT.");
            }
            return card.moved(members);
        });
    }

    /** Makes this member's log the whole truth. From then on only those that are seeded from it belong to the cluster. */
    public static Card foundAgain(Path directory, Function<Members, Secret> secretOf) {
        return amend(directory, card -> {
            Members members = Members.parse(card.members());
            Secret secret = secretOf.apply(members);
            new Admission(members, card).requireAlone(new Peers(members, secret).greetAll(card.member()), secret);
            return card.with(card.history().foundedAgain());
        });
    }

    private static Card amend(Path directory, UnaryOperator<Card> change) {
        try (StreamStore store = StreamStore.open(directory, OPTIONS)) {
            Replica replica = new Replica(store);
            RoleLock.Held stopped =
                    store.cluster().isEmpty() ? null : replica.nodeFile().role().take(() -> {}, "Stop the node first.");
            try (stopped) {
                Card card = stopped == null ? null : Card.load(replica.context().disk(), directory);
                if (card == null || !card.isFounded()) {
                    throw new Refused("%s is not a member of a cluster. Check --dir.".formatted(directory));
                }
                Card changed = change.apply(card);
                record(replica, changed);
                return changed;
            }
        }
    }

    static void record(Replica replica, Card card) {
        card.save(replica.context().disk(), replica.context().directory());
        replica.nodeFile().introduce(card.member(), card.members());
    }
}
