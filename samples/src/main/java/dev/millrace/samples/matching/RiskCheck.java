package dev.millrace.samples.matching;

import dev.millrace.MappedStream;
import dev.millrace.Messages;
import dev.millrace.Sequencer;
import dev.millrace.Stage;
import dev.millrace.StageHandler;
import dev.millrace.StageOutput;
import dev.millrace.StageState;
import dev.millrace.StreamStore;
import dev.millrace.samples.matching.Trading.Cancel;
import dev.millrace.samples.matching.Trading.Order;
import dev.millrace.samples.matching.Trading.Price;
import dev.millrace.samples.matching.Trading.Reject;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;

/** Passes on the orders that are small enough and near the latest price. That price is its state. */
public final class RiskCheck implements StageState {
    private static final int LARGEST_ORDER = 100;
    private static final long COLLAR = 3_00;

    final StageHandler handler = Messages.forStage()
            .on(Price.class, (price, out) -> mark = price.price())
            .on(Order.class, this::check)
            .on(Cancel.class, (cancel, out) -> out.append(cancel));
    private final MappedStream rejected;
    private long mark = Trading.LAST_CLOSE;

    RiskCheck(MappedStream rejected) {
        this.rejected = rejected;
    }

    private void check(Order order, StageOutput out) {
        if (order.quantity() > LARGEST_ORDER) {
            out.to(rejected).append(new Reject(order.id(), "too large"));
        } else if (Math.abs(order.price() - mark) > COLLAR) {
            out.to(rejected).append(new Reject(order.id(), "too far from " + mark));
        } else {
            out.append(order);
        }
    }

    @Override
    public void save(DataOutput out) throws IOException {
        out.writeLong(mark);
    }

    @Override
    public void load(DataInput in) throws IOException {
        mark = in.readLong();
    }

    @Override
    public void reset() {
        mark = Trading.LAST_CLOSE;
    }

    Stage open(StreamStore store) {
        return store.stage("risk")
                .from(store.stream("orders"), store.stream("prices"))
                .to(store.stream("checked"), rejected)
                .state(this)
                .open();
    }

    public static void main(String[] args) {
        try (StreamStore store = Exchange.open(args[0])) {
            RiskCheck risk = new RiskCheck(store.stream("rejected"));
            Sequencer orders = store.stream("orders").sequencer();
            Sequencer prices = store.stream("prices").sequencer();
            Stage stage = risk.open(store);
            Exchange.run("risk check", () -> orders.doWork() + prices.doWork() + stage.poll(risk.handler, 64));
        }
    }
}
