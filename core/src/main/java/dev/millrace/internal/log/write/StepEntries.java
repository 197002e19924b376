package dev.millrace.internal.log.write;

/**
 * What one step of a stage gives to a log, which has found room for it. It is published whole or not at all.
 *
 * <p>A batch takes a node of its own, and most steps have one entry. So the first stays in the encoder, and is appended as any other. A
 * batch begins only with a second entry, or with a failure, which the batch then remembers.
 */
public final class StepEntries extends OpenEntry {
    private boolean holdsFirst;

    public StepEntries(Appender appender) {
        super(appender);
    }

    /** In place of {@link #prepare}, and outside a call. */
    public void prepareNext() {
        if (holdsFirst || !isPlain()) {
            prepareCarefully();
        }
    }

    private void prepareCarefully() {
        appender.enterToStage();
        try {
            if (holdsFirst) {
                holdsFirst = false;
                appender.beginAdmitted();
                appender.beginEntry();
                // If it is refused, so is the rest of the batch.
                appender.append(this, false);
            }
            prepare();
        } finally {
            appender.pause();
        }
    }

    @Override
    public long commit() {
        return tryHold() ? 1 : super.commit();
    }

    @Override
    public long tryCommit() {
        return tryHold() ? 1 : super.tryCommit();
    }

    private boolean tryHold() {
        if (!appender.isInAdmittedBatch() && tryFinish()) {
            holdsFirst = true;
            return true;
        }
        putInBatch();
        return false;
    }

    @Override
    public void abortAsFailed() {
        putInBatch();
        super.abortAsFailed();
    }

    private void putInBatch() {
        if (isOpen() && !appender.isInAdmittedBatch() && !appender.isClosed()) {
            appender.enter();
            appender.beginAdmitted();
            appender.beginEntry();
            appender.pause();
        }
    }

    /** A whole call. Returns whether the step had any entry. */
    public boolean publish() {
        appender.enter();
        try {
            if (holdsFirst) {
                holdsFirst = false;
                return appender.throwIfRefused(appender.appendAdmitted(this)) > 0;
            }
            drop();
            return appender.isInAdmittedBatch() && appender.throwIfRefused(appender.commitAdmitted()) > 0;
        } finally {
            appender.pause();
        }
    }

    /** A whole call. */
    public void abortStep() {
        appender.enter();
        try {
            holdsFirst = false;
            discard();
            appender.abortBatch();
        } finally {
            appender.pause();
        }
    }
}
