package dev.millrace;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.support.Child;
import dev.millrace.testing.GroupFixture;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What a group or a reader has lost is always counted, and can be learnt. */
class LossTest extends GroupFixture {
    @Test
    void aReadCountsAReleasedEntryThatWasTrimmedAndKeepsItsId() {
        group.configure(settings -> settings.withTakeoverOnDeath(true));
        StreamId lost = releaseAndTrimOne();

        assertThat(group.read(Name.of("client"), ReadOptions.defaults())).isEmpty();

        ConsumerGroup elsewhere =
                closeLater(StreamStore.openReadOnly(directory)).stream("orders").group("risk");
        assertThat(elsewhere.trimmedPending()).isEqualTo(1);
        assertThat(elsewhere.trimmedPendingIds()).containsExactly(lost);
        assertThat(elsewhere.info())
                .extracting(GroupInfo::pending, GroupInfo::trimmedUnread)
                .containsOnly(0L);
    }

    @Test
    void aHandlerIsToldTheId() {
        StreamId lost = releaseAndTrimOne();
        List<StreamId> told = new ArrayList<>();

        group.consumer("worker")
                .poll(
                        new EntryHandler() {
                            @Override
                            public void onEntry(EntryView entry) {
                                throw new AssertionError("It was trimmed.");
                            }

                            @Override
                            public void onTrimmed(long idMillis, long idSequence) {
                                told.add(new StreamId(idMillis, idSequence));
                            }
                        },
                        9);

        assertThat(told).containsExactly(lost);
        assertThat(group.trimmedPending()).isEqualTo(1);
    }

    @Test
    void anAutoClaimCountsTrimmedEntriesAndNotDeletedOnes() {
        fill(stream, 3);
        List<Delivery> held = group.read(Name.of("client"), ReadOptions.defaults());
        stream.trim(Trim.toLength(2));
        stream.delete(held.get(2).id());

        assertThat(group.autoClaim(Name.of("other"), Duration.ZERO, StreamId.MIN, 9, false)
                        .dropped())
                .hasSize(2);

        assertThat(group.trimmedPendingIds()).containsExactly(held.get(0).id());
    }

    @Test
    void aGapWhoseConsumerDiesOfItIsCountedOnceAndToldToItsSuccessor() {
        fill(stream, 5);
        stream.trim(Trim.toLength(1));

        start(DiesOfAGap.class).awaitKilled();

        GapRecorder seen = new GapRecorder();
        GroupConsumer successor = group.consumer("worker");
        assertThat(successor.poll(seen, 9) + successor.poll(seen, 9)).isEqualTo(1);
        assertThat(seen.missed).isEqualTo(4);
        assertThat(group.info().trimmedUnread()).isEqualTo(4);
    }

    @Test
    void aStreamsIdentityFollowsItAndNotItsName() {
        long identity = stream.identity();

        store.renameStream(Name.of("orders"), Name.of("renamed"));

        assertThat(openDriven().stream("renamed").identity()).isEqualTo(identity);
        assertThat(store.stream("orders").identity()).isNotEqualTo(identity);
        assertThat(closeLater(StreamStore.open(directory.resolveSibling("another"))).stream("orders")
                        .identity())
                .isNotEqualTo(identity);
    }

    private StreamId releaseAndTrimOne() {
        fill(stream, 1);
        StreamId id =
                group.read(Name.of("client"), ReadOptions.defaults()).get(0).id();
        group.release(id, ReleaseOptions.defaults());
        stream.trim(Trim.toLength(0));
        return id;
    }

    static final class DiesOfAGap implements EntryHandler {
        public static void main(String[] arguments) {
            openGroup(arguments[0]).consumer("worker").poll(new DiesOfAGap(), 9);
        }

        @Override
        public void onEntry(EntryView entry) {
            throw new AssertionError("The gap comes first.");
        }

        @Override
        public void onGap(long missed) {
            Child.die();
        }
    }
}
