package dev.millrace.samples.matching;

import static dev.millrace.samples.matching.Tags.ORDER;
import static dev.millrace.samples.matching.Tags.QUANTITY;
import static dev.millrace.samples.matching.Tags.TYPE;

import dev.millrace.EntryView;
import dev.millrace.Field;
import dev.millrace.Sequencer;
import dev.millrace.Stage;
import dev.millrace.StageHandler;
import dev.millrace.StageOutput;
import dev.millrace.StreamStore;

/** Sequences the gateways' orders, and passes on those within the limits. It has no state, so it has nothing to rebuild. */
public final class RiskCheck implements StageHandler {
    private static final Field REASON = Field.of("reason");
    private static final long LARGEST_ORDER = 100;

    @Override
    public void onEntry(EntryView order, StageOutput out) {
        if (order.getLong(QUANTITY, 0) > LARGEST_ORDER) {
            out.begin()
                    .put(TYPE, "reject")
                    .put(ORDER, order.getString(ORDER))
                    .put(REASON, "too large")
                    .commit();
        } else {
            out.begin().putAll(order).commit();
        }
    }

    public static void main(String[] args) {
        try (StreamStore store = Exchange.open(args[0]);
                Sequencer sequencer = store.stream("orders").sequencer();
                Stage stage = store.stream("checked").stage("risk", store.stream("orders"))) {
            RiskCheck check = new RiskCheck();
            Exchange.run("risk check", () -> sequencer.doWork() + stage.poll(check, 64));
        }
    }
}
