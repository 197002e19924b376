package dev.millrace.samples.matching;

import dev.millrace.Messages;
import dev.millrace.Stage;
import dev.millrace.StageHandler;
import dev.millrace.StageOutput;
import dev.millrace.StreamStore;
import dev.millrace.samples.matching.Trading.Cancel;
import dev.millrace.samples.matching.Trading.Expiry;
import dev.millrace.samples.matching.Trading.Order;

/**
 * Matches orders by price and then time. Its book follows from its inputs alone, with no clock and no chance, so the stage can rebuild it
 * from a snapshot and the inputs since. Start it twice, and the second keeps its own book up and takes over when the first dies.
 */
public final class MatchingEngine {
    final OrderBook book = new OrderBook();
    final StageHandler handler = Messages.forStage()
            .on(Order.class, this::match)
            .on(Cancel.class, (cancel, out) -> book.cancel(cancel.order()))
            .on(Expiry.class, (expiry, out) -> book.cancel(expiry.order()));

    private void match(Order order, StageOutput out) {
        // However many orders it sweeps, their fills appear together.
        boolean rests = book.add(order, out::append);
        if (rests && order.goodTill() != 0) {
            // Time comes as an input, so a replay expires the order at the same point. It queues behind any backlog.
            long dueMillis = (order.goodTill() - 1) / 1_000_000 + 1;
            out.schedule(out.input(), dueMillis).putAll(new Expiry(order.id())).commit();
        }
    }

    public static void main(String[] args) {
        MatchingEngine engine = new MatchingEngine();
        try (StreamStore store = Exchange.open(args[0]);
                Stage stage = store.stage("matching")
                        .from(store.stream("checked"))
                        .to(store.stream("fills"))
                        .state(engine.book)
                        .snapshotEvery(10_000)
                        .standby()) {
            Exchange.run("matching engine", () -> stage.poll(engine.handler, 64));
        }
    }
}
