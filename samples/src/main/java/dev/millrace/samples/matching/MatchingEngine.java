package dev.millrace.samples.matching;

import static dev.millrace.samples.matching.Tags.ORDER;
import static dev.millrace.samples.matching.Tags.PRICE;
import static dev.millrace.samples.matching.Tags.PRICE_SCALE;
import static dev.millrace.samples.matching.Tags.QUANTITY;
import static dev.millrace.samples.matching.Tags.SIDE;
import static dev.millrace.samples.matching.Tags.TYPE;

import dev.millrace.EntryView;
import dev.millrace.Field;
import dev.millrace.Name;
import dev.millrace.Stage;
import dev.millrace.StageHandler;
import dev.millrace.StageOutput;
import dev.millrace.StreamStore;
import java.nio.file.Path;

/**
 * Matches orders by price and then time. Its book follows from its inputs alone, with no clock and no chance, so it can be rebuilt from
 * a snapshot and the inputs since. Start it twice, and the second keeps its own book up and takes over when the first dies.
 */
public final class MatchingEngine implements StageHandler {
    private static final Field MAKER = Field.of("maker");
    private static final Field TRADE = Field.of("trade");
    private static final int INPUTS_PER_SNAPSHOT = 10_000;

    private final OrderBook book;
    private long sinceSnapshot;

    MatchingEngine(OrderBook book) {
        this.book = book;
    }

    @Override
    public void onEntry(EntryView order, StageOutput out) {
        sinceSnapshot++;
        if (order.textEquals(TYPE, "cancel")) {
            book.cancel(order.getString(ORDER));
        } else if (order.textEquals(TYPE, "new")) {
            String taker = order.getString(ORDER);
            book.add(
                    new OrderBook.Order(
                            taker,
                            order.textEquals(SIDE, "buy"),
                            order.getDecimal(PRICE, PRICE_SCALE),
                            order.getLong(QUANTITY)),
                    // However many orders it sweeps, their fills appear together.
                    (trade, maker, quantity) -> out.begin()
                            .put(TRADE, trade)
                            .put(ORDER, taker)
                            .put(MAKER, maker.id())
                            .putDecimal(PRICE, maker.price(), PRICE_SCALE)
                            .put(QUANTITY, quantity)
                            .commit());
        }
    }

    public static void main(String[] args) {
        Path snapshot = Path.of(args[0], "book");
        try (StreamStore store = Exchange.open(args[0]);
                Stage stage = store.stream("fills").standby(Name.of("matching"), store.stream("checked"))) {
            MatchingEngine engine = new MatchingEngine(new OrderBook());
            stage.replayAfter(Snapshot.load(snapshot, engine.book));
            Exchange.run("matching engine", () -> {
                if (engine.sinceSnapshot >= INPUTS_PER_SNAPSHOT && stage.isActive()) {
                    stage.snapshot(position -> Snapshot.save(snapshot, position, engine.book));
                    engine.sinceSnapshot = 0;
                }
                return stage.poll(engine, 64);
            });
        }
    }
}
