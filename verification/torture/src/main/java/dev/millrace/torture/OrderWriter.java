package dev.millrace.torture;

import dev.millrace.EntryBuilder;
import dev.millrace.MappedStream;
import dev.millrace.MillraceException;
import dev.millrace.StreamId;
import dev.millrace.StreamWriter;
import java.util.SplittableRandom;
import java.util.stream.LongStream;

/** Holds the writer role: it commits and aborts entries and batches, and drains the lanes. */
final class OrderWriter implements Runnable {
    private final StreamWriter writer;
    private final Ledger ledger;
    private final SplittableRandom random;

    OrderWriter(MappedStream orders, Ledger ledger, SplittableRandom random) {
        this.writer = orders.writer();
        this.ledger = ledger;
        this.random = random;
    }

    @Override
    public void run() {
        writer.drain();
        if (!ledger.hasRoom(Part.WRITER)) {
            return;
        }
        boolean aborts = random.nextInt(10) == 0;
        if (random.nextInt(4) == 0) {
            writeBatch(2 + random.nextInt(20), aborts);
            return;
        }
        long number = ledger.nextInDoubt(Part.WRITER);
        EntryBuilder entry = Workload.fill(writer.begin(), Part.WRITER, number);
        if (aborts) {
            entry.abort();
        } else {
            entry.commit();
        }
        settle(number, aborts);
    }

    private void writeBatch(int size, boolean aborts) {
        long last = 0;
        writer.beginBatch();
        for (int more = size - 1; more >= 0; more--) {
            last = ledger.nextInDoubt(Part.WRITER);
            Workload.fill(writer.begin(), Part.WRITER, last)
                    .put(Workload.MORE, more)
                    .commit();
        }
        if (aborts && random.nextBoolean()) {
            failBatch();
        } else if (aborts) {
            writer.abortBatch();
        } else {
            writer.commitBatch();
        }
        LongStream.rangeClosed(last - size + 1, last).forEach(number -> settle(number, aborts));
    }

    private void failBatch() {
        try {
            writer.begin(StreamId.MIN);
        } catch (MillraceException tooSmall) {
            try {
                writer.commitBatch();
            } catch (IllegalStateException expected) {
                return;
            }
        }
        throw new Violation("A batch was committed although one of its entries had failed.");
    }

    private void settle(long number, boolean aborted) {
        ledger.setFate(Part.WRITER, number, aborted ? Ledger.Fate.REFUSED : Ledger.Fate.COMMITTED);
    }
}
