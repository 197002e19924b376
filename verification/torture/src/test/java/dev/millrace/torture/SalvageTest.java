package dev.millrace.torture;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.Entry;
import dev.millrace.GroupInfo;
import dev.millrace.Name;
import dev.millrace.StreamProducer;
import dev.millrace.StreamStore;
import dev.millrace.StreamWriter;
import dev.millrace.Verification;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SalvageTest {
    @TempDir(factory = InMemory.class)
    Path root;

    private Path store;
    private Path rescued;
    private List<Entry> orders;

    @BeforeEach
    void createStore() {
        store = Sample.create(root.resolve("store"));
        rescued = root.resolve("rescued");
        orders = Sample.ordersIn(store, "orders");
    }

    @Test
    void soundStoreVerifiesAndIsCopiedWhole() throws IOException {
        Image before = Image.of(store);
        Verification expected = new Verification(List.of(), 2, 2, 1, Sample.ORDERS - Sample.TRIMMED + 1, 14);

        assertThat(StreamStore.verify(store)).isEqualTo(expected);
        assertThat(StreamStore.salvage(store, rescued)).isEqualTo(expected);

        assertThat(Image.of(store).equals(before)).isTrue();
        assertThat(StreamStore.verify(rescued)).isEqualTo(expected);
        assertThat(Sample.contentOf(rescued)).isEqualTo(Sample.contentOf(store));
    }

    @Test
    void producerCarriesOnExactlyOnceInTheCopy() {
        StreamStore.salvage(store, rescued);

        try (StreamStore copy = StreamStore.open(rescued, Sample.OPTIONS);
                StreamWriter writer = copy.stream("orders").writer();
                StreamProducer desk = copy.stream("orders").producer("desk")) {
            assertThat(desk.lastSequenced()).isEqualTo(10);
            assertThat(desk.lastAccepted()).isEqualTo(20);
            assertThat(writer.drain()).isEqualTo(1);
            assertThat(copy.stream("orders").info().lastEntry().fields().get("state"))
                    .contains("waiting");
        }
    }

    @Test
    void oneFlippedBitCostsOneEntryAndIsNamed() throws IOException {
        int offset = flipInside("s1/2.seg", "#703#703");
        Image damaged = Image.of(store);

        assertThat(StreamStore.verify(store).problems()).singleElement().satisfies(problem -> {
            assertThat(problem.file()).isEqualTo(store.resolve("s1/2.seg"));
            assertThat(problem.offset()).isBetween(offset - 20L, (long) offset);
            assertThat(problem.stream()).isEqualTo(Name.of("orders"));
            assertThat(problem.lastGoodId()).isEqualTo(Sample.idOf(702));
        });
        assertThat(StreamStore.salvage(store, rescued).problems()).hasSize(1);

        orders.removeIf(entry -> entry.id().equals(Sample.idOf(703)));
        assertThat(Sample.ordersIn(rescued, "orders")).isEqualTo(orders);
        assertThat(Image.of(store).equals(damaged)).isTrue();
    }

    @Test
    void everyDamagedPlaceIsReported() throws IOException {
        flipInside("s1/1.seg", "#403#403");
        flipInside("s1/2.seg", "#703#703");
        flipInside("s1/2.seg", "#753#753");

        assertThat(StreamStore.verify(store).problems())
                .extracting(Verification.Problem::lastGoodId)
                .containsExactly(Sample.idOf(402), Sample.idOf(702), Sample.idOf(752));
    }

    @ParameterizedTest
    @ValueSource(strings = {"s1/stream", "store"})
    void entriesAndGroupsOutliveALostControlFile(String file) throws IOException {
        Files.write(store.resolve(file), new byte[4096]);

        assertThat(StreamStore.salvage(store, rescued).problems())
                .extracting(Verification.Problem::file)
                .containsOnly(store.resolve(file));

        assertThat(Sample.ordersIn(rescued, "orders")).containsSubsequence(orders);
        try (StreamStore copy = StreamStore.openReadOnly(rescued)) {
            GroupInfo risk = copy.stream("orders").group("risk").info();
            assertThat(risk.pending()).isEqualTo(14);
            assertThat(risk.lastDeliveredId()).isEqualTo(orders.get(699).id());
        }
    }

    @Test
    void streamWhoseNameIsLostGetsAnother() throws IOException {
        flipInside("catalogue-1", "orders");

        StreamStore.salvage(store, rescued);

        assertThat(Sample.ordersIn(rescued, "salvaged-1")).isEqualTo(orders);
        assertThat(Sample.ordersIn(rescued, "fills")).hasSize(1);
    }

    @Test
    void groupWithALostPendingListSkipsNothing() throws IOException {
        Files.write(store.resolve("s1/g2/1.pel"), new byte[0]);

        StreamStore.salvage(store, rescued);

        try (StreamStore copy = StreamStore.openReadOnly(rescued)) {
            assertThat(copy.stream("orders").group("risk").info().lag()).isEqualTo(orders.size());
        }
    }

    @Test
    void refusesToWriteIntoTheOriginalOrOverAnything() throws IOException {
        Path link = Files.createSymbolicLink(root.resolve("link"), store);

        assertThatThrownBy(() -> StreamStore.salvage(store, link.resolve("a/b")))
                .hasMessageContaining("inside the store");
        assertThatThrownBy(() -> StreamStore.salvage(store, root)).hasMessageContaining("not an empty directory");
        assertThatThrownBy(() -> StreamStore.verify(rescued)).hasMessageContaining("no such directory");
    }

    private int flipInside(String file, String text) throws IOException {
        byte[] bytes = Files.readAllBytes(store.resolve(file));
        int offset = new String(bytes, StandardCharsets.ISO_8859_1).indexOf(text);
        bytes[offset] ^= 1;
        Files.write(store.resolve(file), bytes);
        return offset;
    }
}
