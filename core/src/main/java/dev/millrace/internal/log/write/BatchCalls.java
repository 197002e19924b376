package dev.millrace.internal.log.write;

/** The whole calls that begin and end a batch, for a writer or a producer. */
public final class BatchCalls {
    private final Appender appender;
    private final OpenEntry entry;

    public BatchCalls(Appender appender, OpenEntry entry) {
        this.appender = appender;
        this.entry = entry;
    }

    public void begin() {
        appender.enter();
        try {
            appender.beginBatch();
            entry.discard();
        } finally {
            appender.pause();
        }
    }

    /** Returns the last ordinal. */
    public long commit() {
        appender.enter();
        try {
            entry.drop();
            appender.commitBatch();
            return appender.tail().committedOrdinal();
        } finally {
            appender.pause();
        }
    }

    public void abort() {
        appender.enter();
        try {
            if (appender.abortBatch()) {
                entry.discard();
            }
        } finally {
            appender.pause();
        }
    }
}
