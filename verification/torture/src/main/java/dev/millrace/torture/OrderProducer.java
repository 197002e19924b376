package dev.millrace.torture;

import dev.millrace.EntryBuilder;
import dev.millrace.MappedStream;
import dev.millrace.StreamProducer;

/** A named producer. After a death it sends its last order again, which must still reach the stream only once. */
final class OrderProducer implements Runnable {
    private final StreamProducer producer;
    private final Part part;
    private final Ledger ledger;
    private long unsettled;

    OrderProducer(MappedStream orders, Part part, Ledger ledger) {
        this.producer = orders.producer(part.name());
        this.part = part;
        this.ledger = ledger;
        long last = ledger.get(part, Ledger.Word.REACHED);
        this.unsettled = ledger.fate(part, last) == Ledger.Fate.IN_DOUBT ? last : 0;
    }

    @Override
    public void run() {
        if (unsettled == 0 && ledger.hasRoom(part)) {
            unsettled = ledger.nextInDoubt(part);
        }
        if (unsettled != 0) {
            long result =
                    Workload.fill(producer.begin(unsettled), part, unsettled).tryCommit();
            if (result > 0 || result == EntryBuilder.DUPLICATE) {
                ledger.setFate(part, unsettled, Ledger.Fate.COMMITTED);
                unsettled = 0;
            }
        }
    }
}
