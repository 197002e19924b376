package dev.millrace.torture;

import dev.millrace.AppendOptions;
import dev.millrace.MappedStream;
import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.RoleHeldException;

/** Appends through whoever has the writer role. The idempotent one sends again whatever is in doubt. */
final class OrderAppender implements Runnable {
    private final MappedStream orders;
    private final Part part;
    private final Ledger ledger;

    OrderAppender(MappedStream orders, Part part, Ledger ledger) {
        this.orders = orders;
        this.part = part;
        this.ledger = ledger;
    }

    @Override
    public void run() {
        if (!ledger.hasRoom(part)) {
            return;
        }
        boolean idempotent = part == Part.IDEMPOTENT_APPENDER;
        long last = ledger.get(part, Ledger.Word.REACHED);
        boolean again = idempotent && ledger.fate(part, last) == Ledger.Fate.IN_DOUBT;
        long number = again ? last : ledger.nextInDoubt(part);
        AppendOptions options = idempotent
                ? AppendOptions.defaults().withIdempotencyKey(Name.of(part.name()), Name.of(Long.toString(number)))
                : AppendOptions.defaults();
        try {
            orders.append(Workload.fieldsOf(part, number), options);
            ledger.setFate(part, number, Ledger.Fate.COMMITTED);
        } catch (RoleHeldException writerIsPaused) {
            if (!again) {
                ledger.setFate(part, number, Ledger.Fate.REFUSED);
            }
        } catch (MillraceException e) {
            if (e.reason() != MillraceException.Reason.OUTCOME_UNKNOWN) {
                throw e;
            }
        }
    }
}
