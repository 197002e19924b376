package dev.millrace;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.support.Await;
import dev.millrace.support.Child;
import dev.millrace.support.ChildJvm;
import dev.millrace.testing.ChildStore;
import dev.millrace.testing.StoreFixture;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Three processes pass each order on, and a merge of their streams never shows an effect before its cause. */
class EventOrderTest extends StoreFixture {
    private static final List<String> HOPS = List.of("orders", "accepted", "fills");
    private static final Field NOISE = Field.of("noise");
    private static final int ORDERS = LONG_RUN ? 2_000_000 : 5_000;
    // Few, so that the streams are often empty and all the hops of an order share a millisecond.
    private static final int IN_FLIGHT = 20;

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void noEffectComesBeforeItsCauseLiveOrAfterwards(boolean byProducers) {
        StreamStore store = open();
        Trace live = new Trace(store);
        List<ChildJvm> chain = IntStream.range(0, HOPS.size())
                .mapToObj(hop -> start(Link.class, hop, byProducers, ORDERS))
                .toList();
        chain.forEach(link -> link.await("ready"));
        chain.forEach(ChildJvm::go);

        while (!live.isComplete()) {
            int before = live.entries;
            Await.until("the chain moves on", () -> {
                chain.forEach(ChildJvm::requireAlive);
                // Mostly in vain, since the fault needs an entry to arrive in the middle of a poll.
                for (int i = 0; i < 100_000 && !live.isComplete(); i++) {
                    live.merged.poll(live, 64);
                }
                return live.entries > before;
            });
        }
        Trace afterwards = new Trace(store);
        afterwards.merged.poll(afterwards, Integer.MAX_VALUE);

        assertThat(afterwards.isComplete()).isTrue();
        assertThat(afterwards.early)
                .as("effects before their causes, afterwards")
                .isZero();
        assertThat(live.early).as("effects before their causes, live").isZero();
    }

    private final class Trace implements EntryHandler {
        final MergedReader merged;
        final long[] reached = new long[HOPS.size()];
        int entries;
        int early;

        Trace(StreamStore store) {
            merged = closeLater(new MergedReader(HOPS.stream()
                    .map(name -> store.stream(name).readerAfter(StreamId.MIN))
                    .toList()));
        }

        @Override
        public void onEntry(EntryView entry) {
            int hop = merged.source();
            if (entry.indexOf(NUMBER) < 0) {
                return;
            }
            reached[hop] = entry.getLong(NUMBER);
            early += hop > 0 && reached[hop] > reached[hop - 1] ? 1 : 0;
            entries++;
        }

        boolean isComplete() {
            return entries == HOPS.size() * ORDERS;
        }
    }

    /** Appends an entry to its stream for each in the one before. The first sends a new order for each fill. */
    static final class Link {
        private Link() {}

        public static void main(String[] arguments) {
            StreamStore store = ChildStore.open(arguments[0]);
            int hop = Integer.parseInt(arguments[1]);
            int orders = Integer.parseInt(arguments[3]);
            MappedStream output = store.stream(HOPS.get(hop));
            StreamWriter writer = output.writer();
            Supplier<EntryBuilder> out =
                    Boolean.parseBoolean(arguments[2]) ? output.producer("link")::begin : writer::begin;
            StreamReader input =
                    store.stream(HOPS.get(Math.floorMod(hop - 1, HOPS.size()))).readerAfter(StreamId.MIN);
            long ahead = hop == 0 ? IN_FLIGHT : 0;
            Child.awaitGo("ready");
            for (long order = 1; order <= ahead; order++) {
                out.get().put(NUMBER, order).commit();
            }
            EntryHandler passOn = entry -> {
                long order = entry.getLong(NUMBER, orders + 1L) + ahead;
                if (order <= orders) {
                    if (hop == 0) {
                        // With streams of equal pace, IDs that only counted would be in order by chance.
                        out.get().put(NOISE, order).commit();
                    }
                    out.get().put(NUMBER, order).commit();
                }
            };
            ChildStore.repeat(() -> input.poll(passOn, 3) + writer.drain(64));
        }
    }
}
