package dev.millrace.simulator.scenario;

import static dev.millrace.simulator.model.Violation.require;
import static dev.millrace.simulator.scenario.Scenario.given;

import dev.millrace.Entry;
import dev.millrace.Field;
import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.StreamReader;
import dev.millrace.StreamWriter;
import dev.millrace.Trim;
import dev.millrace.internal.files.StoreDirectory;
import dev.millrace.internal.offheap.Disk;
import dev.millrace.simulator.model.LatestModel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Operations on a stream of quotes that is indexed by symbol, and keeps the latest of each. A quote's ID is its number. */
final class LatestOps {
    private static final Name STREAM = Name.of("quotes");
    private static final Field SYMBOL = Field.of("symbol");
    private static final Field PADDING = Field.of("padding");
    // No fewer are indexed.
    private static final int RUN_ENTRIES = 1024;

    private LatestOps() {}

    static void addTo(Map<String, Scenario> all) {
        all.put(
                "keep-latest",
                given("first", create(), quote(9000, "a", "b", "c", "c", "c", "c", "c"), StoreOps.syncAll())
                        .race("first", trim(), StoreOps.housekeep(1), delete("b"), StoreOps.housekeep(1))
                        .race(
                                "second",
                                quote(9000, "c", "d", "c", "c"),
                                look(),
                                trim(),
                                StoreOps.housekeep(1),
                                look()));
        // While the writer is open its process is left to sync, so the other indexes entries that a power loss can
        // take.
        Scenario unsynced = given("first", create(), quote(0, "a", "b"), quoteMany(RUN_ENTRIES - 4), StoreOps.syncAll())
                .and("first", quote(5000, "b", "c", "d"), delete("a"), holdWriter());
        all.put(
                "index",
                unsynced.race("second", StoreOps.housekeep(1), look())
                        .race("first", look(), StoreOps.housekeep(1), look()));
        all.put(
                "index-ahead",
                unsynced.and("second", StoreOps.housekeep(1), writeIndexBack())
                        .race("second", look())
                        .race("first", look()));
    }

    private static Op create() {
        return new Op(
                "create a stream of quotes",
                client -> client.store().stream(
                        STREAM, StoreOps.SETTINGS.withNodeMaxEntries(100).withKeepLatest(SYMBOL)));
    }

    private static Op quoteMany(int count) {
        return quote(0, "busy ".repeat(count).split(" "));
    }

    private static Op quote(int bytes, String... symbols) {
        return new Op("append %d quotes".formatted(symbols.length), client -> {
            try (StreamWriter writer = stream(client).writer()) {
                for (String symbol : symbols) {
                    LatestModel.Quote quote = client.model().latest().add(symbol);
                    writer.begin(quote.number(), 0)
                            .put(SYMBOL, symbol)
                            .put(PADDING, new byte[bytes])
                            .commit();
                    quote.stored().complete();
                }
            }
        });
    }

    private static Op holdWriter() {
        return new Op("hold the writer of the quotes", client -> client.writerOf(stream(client)));
    }

    /** As the kernel may at any time. By chance alone, a power loss would seldom leave the index whole and take its entries. */
    private static Op writeIndexBack() {
        return new Op("write the index back", client -> {
            Path store = client.machine().directory();
            Disk disk = StoreDirectory.disk(store, false, false);
            for (String name : disk.list(store)) {
                if (Files.isDirectory(store.resolve(name).resolve("index"))) {
                    disk.flushTree(store.resolve(name).resolve("index"));
                    disk.flush(store.resolve(name));
                }
            }
        });
    }

    private static Op trim() {
        return new Op("trim the quotes", client -> stream(client).trim(Trim.toLength(1)));
    }

    /** For a symbol that has only ever had one quote. */
    private static Op delete(String symbol) {
        return new Op("delete the quote of " + symbol, client -> {
            MappedStream stream = stream(client);
            StreamId id = stream.latest(SYMBOL, symbol).orElseThrow().id();
            LatestModel.Quote quote = client.model().latest().get(id.millis());
            quote.deleted().begin();
            require(stream.delete(id), "the latest of %s cannot be deleted", symbol);
            quote.deleted().complete();
        });
    }

    private static Op look() {
        return new Op("look for the latest quotes", client -> {
            MappedStream stream = stream(client);
            LatestModel model = client.model().latest();
            long since = client.now();
            Map<String, LatestModel.Quote> round = new HashMap<>();
            try (StreamReader reader = stream.latestReader(SYMBOL)) {
                client.withoutWaiting(() -> reader.poll(
                        entry -> require(
                                round.put(entry.getString(SYMBOL), model.get(entry.idMillis())) == null,
                                "a round has a symbol twice"),
                        Integer.MAX_VALUE));
            }
            for (String symbol : model.symbols()) {
                model.check(symbol, round.get(symbol), since);
                model.check(
                        symbol,
                        client.withoutWaiting(() -> stream.latest(SYMBOL, symbol))
                                .map(entry -> model.get(entry.id().millis()))
                                .orElse(null),
                        since);
            }
        });
    }

    static void audit(Client client) {
        if (client.model().latest().symbols().isEmpty()) {
            return;
        }
        // New entries take the ordinals of any that were cut.
        client.run(List.of(look(), quote(0, "late"), look(), StoreOps.housekeep(1), look()));
        List<Entry> content = stream(client).range(StreamId.MIN, StreamId.MAX, Integer.MAX_VALUE);
        for (String symbol : client.model().latest().symbols()) {
            List<Entry> scanned = content.stream()
                    .filter(entry -> entry.fields().get("symbol").orElseThrow().equals(symbol))
                    .toList();
            require(stream(client).find(SYMBOL, symbol).equals(scanned), "the index and a scan disagree on %s", symbol);
        }
    }

    /** Opened: opening may wait for a lock, where later calls may not. */
    private static MappedStream stream(Client client) {
        MappedStream stream = client.store().findStream(STREAM).orElseThrow();
        stream.settings();
        return stream;
    }
}
