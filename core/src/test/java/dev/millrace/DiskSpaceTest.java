package dev.millrace;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.internal.store.Stores;
import dev.millrace.support.Await;
import dev.millrace.testing.StoreFixture;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Space comes back: files are unlinked, and unmapped too, or the kernel would keep their pages. */
class DiskSpaceTest extends StoreFixture {
    private static final int SEGMENT_BYTES = 128 << 10;
    private static final StreamSettings SETTINGS = StreamSettings.defaults().withMaxSegmentBytes(SEGMENT_BYTES);

    @ParameterizedTest
    @EnumSource(SyncMode.class)
    void trimmingReturnsDiskSpace(SyncMode mode) {
        MappedStream stream = open(StoreOptions.defaults().withSyncMode(mode)).stream(Name.of("orders"), SETTINGS);
        fill(stream, 200_000);
        StreamReader reader = open(StoreOptions.defaults().withSyncMode(mode)).stream("orders")
                .readerAfter(StreamId.MIN);
        assertThat(reader.poll(entry -> {}, Integer.MAX_VALUE)).isEqualTo(200_000);
        assertThat(bytesOnDisk("\\.seg")).isGreaterThan(20L * SEGMENT_BYTES);

        assertThat(stream.trim(Trim.toLength(10))).isEqualTo(199_990);

        Await.until("segments are unlinked", () -> bytesOnDisk("\\.seg") <= 3 * SEGMENT_BYTES);
        Await.until("segments are unmapped", () -> unlinkedSegmentsStillMapped() == 0);
        assertThat(numbersIn(stream)).isEqualTo(numbers(199_991, 200_000));
    }

    @Test
    void anIdleOpeningsSweepHoldsNoSpaceOfAStreamThatIsBeingTrimmed() throws InterruptedException {
        StreamStore store = openDriven();
        MappedStream stream = store.stream(Name.of("orders"), SETTINGS);
        StreamStore idle =
                closeLater(Stores.open(directory, StoreOptions.defaults().withCallerHousekeeping(true), true));
        assertThat(idle.stream("orders").length()).isZero();
        fillAndTrim(store, stream);
        // A sweep is due every second.
        Thread.sleep(1100);
        keepHouse(idle);

        fillAndTrim(store, stream);

        assertThat(unlinkedSegmentsStillMapped()).isZero();
    }

    private void fillAndTrim(StreamStore store, MappedStream stream) {
        fill(stream, 60_000);
        stream.trim(Trim.toLength(30_000));
        keepHouse(store);
        assertThat(directory.resolve("s1/0.seg")).doesNotExist();
    }

    @Test
    void aQueueThatAcknowledgesAndDeletesStaysBoundedWithoutTrimming() {
        StreamStore store = openDriven();
        MappedStream stream = store.stream(Name.of("jobs"), SETTINGS);
        ConsumerGroup group = stream.createGroup("workers", StreamId.MIN);
        long most = 0;

        for (int round = 0; round < (LONG_RUN ? 4000 : 400); round++) {
            fill(stream, 500);
            List<Delivery> jobs = new ArrayList<>(group.read(Name.of("worker"), ReadOptions.defaults()));
            Collections.shuffle(jobs, new Random(round));
            assertThat(jobs)
                    .hasSize(500)
                    .allMatch(job -> group.ackAndDelete(job.id(), References.ACKED) == Deletion.DELETED);
            keepHouse(store);
            most = Math.max(most, bytesOnDisk("\\.(seg|pel)"));
        }

        assertThat(stream.length()).isZero();
        assertThat(bytesOnDisk("\\.seg")).isLessThanOrEqualTo(3 * SEGMENT_BYTES);
        // Three chunks of the pending list, where keeping everything would take 9 MiB.
        assertThat(most).isLessThan(4 << 20);
    }

    private long unlinkedSegmentsStillMapped() {
        try (Stream<String> mappings = Files.lines(Path.of("/proc/self/maps"))) {
            return mappings.filter(line -> line.contains(directory.toString()) && line.endsWith(".seg (deleted)"))
                    .count();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
