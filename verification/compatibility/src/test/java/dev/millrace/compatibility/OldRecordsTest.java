package dev.millrace.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.Field;
import dev.millrace.Fields;
import dev.millrace.MappedStream;
import dev.millrace.StreamId;
import dev.millrace.StreamStore;
import dev.millrace.Verification;
import dev.millrace.archive.Archive;
import dev.millrace.archive.Archiver;
import dev.millrace.internal.log.EntryWindow;
import dev.millrace.internal.offheap.record.FieldType;
import dev.millrace.support.Thorough;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Records of the old layout become today's, with whatever damage they had. */
class OldRecordsTest {
    @TempDir
    Path root;

    private Path unpack() throws IOException {
        Archives.unpack("0.2.0-records.zip", root.resolve("old"), true);
        return root.resolve("old");
    }

    private static List<Verification.Problem> upgrade(Path store) {
        return StreamStore.upgrade(store, null, step -> {}).orElseThrow();
    }

    /** No harm; a torn batch that was never synced; a lost page that was; a file that was cut short. */
    @ParameterizedTest
    @ValueSource(ints = {0, 1, 2, 4})
    void recoveryAndSalvageGiveWhatTheOldReleaseGave(int seed) throws IOException {
        assertThat(Harm.outcome(unpack(), root, seed, OldRecordsTest::upgrade))
                .isEqualTo(Archives.dumpOf("0.2.0-records").lines().toList().get(seed));
    }

    @Thorough
    @ParameterizedTest
    @MethodSource("seeds")
    void whateverTheHarm(int seed) throws IOException {
        recoveryAndSalvageGiveWhatTheOldReleaseGave(seed);
    }

    static IntStream seeds() {
        return IntStream.range(0, 60);
    }

    @Test
    void damageIsListedWithItsPlaceButATornTailIsNot() throws IOException {
        Path store = unpack();
        for (String file : List.of("s1/0.seg", "s1/5.seg")) {
            byte[] bytes = Files.readAllBytes(store.resolve(file));
            bytes[650] ^= 1;
            Files.write(store.resolve(file), bytes);
        }

        assertThat(upgrade(store))
                .extracting(problem -> problem.file() + ":" + problem.offset())
                .containsExactly(store.resolve("s1/0.seg") + ":640");
    }

    @Test
    void integersStayIntegersAndAReserveIsNotCopied() throws IOException {
        Path store = unpack();
        assertThat(store.resolve("s3").toFile().list()).hasSizeGreaterThan(30);
        upgrade(store);

        assertThat(store.resolve("s3").toFile().list())
                .filteredOn(name -> name.endsWith(".seg"))
                .containsExactly("0.seg");
        Set<Integer> types = new HashSet<>();
        try (StreamStore opened = StreamStore.openReadOnly(store)) {
            opened.findStream(Harm.STREAM).orElseThrow().range(StreamId.MIN, StreamId.MAX, 9999, entry -> {
                if (entry.indexOf(Field.of("n")) == 0) {
                    types.add(((EntryWindow) entry).node().fields().shape().type(0));
                }
            });
        }
        assertThat(types).containsExactly(FieldType.INTEGER);
    }

    @Test
    void aPowerLossThatKeepsOnlyTheNextWritersMarkTakesNoOldEntry() throws IOException {
        Path store = unpack();
        upgrade(store);
        Path tail = store.resolve("s2/1.seg");
        byte[] bytes = Files.readAllBytes(tail);
        // The mark's offset is the upper half of the word at 104.
        bytes[109]++;
        Files.write(tail, bytes);

        try (StreamStore opened = StreamStore.open(store)) {
            assertThat(opened.stream("growing").length()).isEqualTo(3000);
        }
    }

    @Test
    void aKeptSegmentStaysOneFileWithItsStreams() throws IOException {
        Path store = Fixture.SECOND_CLOSED.unpack(root);
        Path kept = store.resolve("s19/g20/1.kept");
        Files.delete(kept);
        Files.createLink(kept, store.resolve("s19/0.seg"));
        upgrade(store);

        assertThat(Files.isSameFile(kept, store.resolve("s19/0.seg"))).isTrue();
    }

    @Test
    void anOldArchiveGoesOnWithNewFiles() throws IOException {
        Path archive = root.resolve("archive");
        Archives.unpack("0.2.0-archive.zip", archive, true);
        try (StreamStore store =
                StreamStore.open(Fixture.EARLY_SECOND.unpack(root.resolve("store")), FormatOneStore.OPTIONS)) {
            MappedStream orders = store.stream("orders");
            orders.append(Fields.of("after", "the upgrade"));
            try (Archiver archiver = Archiver.open(orders, archive)) {
                archiver.archive();
            }

            List<Object> archived = new ArrayList<>();
            Archive.open(archive)
                    .findStream("orders")
                    .orElseThrow()
                    .range(StreamId.MIN, StreamId.MAX, 9999, entry -> archived.add(entry.toEntry()));
            assertThat(archived).isEqualTo(orders.range(StreamId.MIN, StreamId.MAX, 9999));
        }
    }
}
