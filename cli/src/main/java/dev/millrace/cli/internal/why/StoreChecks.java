package dev.millrace.cli.internal.why;

/** What concerns the store as a whole, apart from its space. */
final class StoreChecks {
    private static final Finding.Subject STORE = new Finding.Subject(null, null, null);

    private final Inquiry inquiry;

    StoreChecks(Inquiry inquiry) {
        this.inquiry = inquiry;
    }

    void run() {
        if (inquiry.store.format() == 1) {
            inquiry.add(new Finding(
                    Severity.NOTE,
                    Finding.Kind.OLD_FORMAT,
                    STORE,
                    "The store is in format 1, so that 0.1.0 can share it. Some fixes hold only in format 2: see docs/operations.md.",
                    "Once no process runs 0.1.0:",
                    inquiry.command("upgrade")));
        }
    }
}
