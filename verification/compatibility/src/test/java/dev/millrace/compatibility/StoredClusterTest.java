package dev.millrace.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.Field;
import dev.millrace.Fields;
import dev.millrace.MappedStream;
import dev.millrace.StreamId;
import dev.millrace.StreamProducer;
import dev.millrace.StreamStore;
import dev.millrace.support.Await;
import dev.millrace.support.Thorough;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Three members of 0.2.0 come up whole. One left before the log's tail, and has to work all of that out again. */
@Timeout(180)
class StoredClusterTest {
    @TempDir
    Path directory;

    @Test
    void comesUpWholeAfterItWasKilled() throws IOException {
        comesUpWhole("cluster-killed", "own@2");
    }

    @Thorough
    @ParameterizedTest
    @CsvSource({"cluster-stopped, own@1", "cluster-unsnapped, own@1"})
    void comesUpWhole(String fixture, String secondProducer) throws IOException {
        Archives.unpack(fixture + ".zip", directory, true);
        try (StoredCluster cluster = new StoredCluster(directory, StoredCluster.DUMPED_AT, Long.MAX_VALUE)) {
            for (int member = 0; member < 3; member++) {
                assertThat(Dump.ofMember(cluster.settled(member)))
                        .as("member %d", member)
                        .isEqualTo(Archives.dumpOf(fixture));
            }
            goesOnWorking(cluster);
        }
        for (int member = 0; member < 3; member++) {
            assertThat(StreamStore.verify(directory.resolve("member-" + member)).problems())
                    .isEmpty();
        }
        aSalvagedMemberIsAnOrdinaryStore(secondProducer);
    }

    /** The producer last ran on another member. */
    private void aSalvagedMemberIsAnOrdinaryStore(String secondProducer) {
        Path salvaged = directory.resolve("salvaged");
        assertThat(StreamStore.salvage(directory.resolve("member-2"), salvaged).problems())
                .isEmpty();
        try (StreamStore store = StreamStore.open(salvaged);
                StreamProducer producer = store.stream("orders").producer("fix")) {
            assertThat(store.cluster()).isEmpty();
            assertThat(producer.lastAccepted()).isEqualTo(3);
            assertThat(store.stream("orders").producers())
                    .extracting(each -> each.name() + " " + each.lastSequenced())
                    .containsExactly("fix 3", "own@0 2", secondProducer + " 2");
        }
    }

    private static void goesOnWorking(StoredCluster cluster) {
        MappedStream timers = cluster.settled(0).stream("timers");
        assertThat(timers.cancel(timers.scheduled(1).get(0).ticket())).isTrue();
        StreamId id = timers.append(Fields.of("after", "the upgrade"));
        try (StreamProducer shared = cluster.settled(1).stream("orders").sharedProducer("fix")) {
            assertThat(shared.lastAccepted()).isEqualTo(2);
            assertThat(shared.awaitSequenced(
                            shared.begin().put(Field.of("n"), 30).commit(), Await.DEADLINE))
                    .isPresent();
        }
        MappedStream elsewhere = cluster.settled(2).stream("timers");
        assertThat(elsewhere.lastId()).isEqualTo(id);
        assertThat(elsewhere.scheduledCount()).isOne();
    }
}
