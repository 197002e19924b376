package dev.millrace;

import dev.millrace.internal.store.Stores;
import java.io.Serial;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.stream.Stream;
import org.agrona.concurrent.Agent;
import org.agrona.concurrent.AgentTerminationException;

/**
 * The loop that most consumers need. It handles its own pending entries first, acknowledges an entry when the handler
 * returns, and releases it when the handler throws: by the group's back-off, or for a second if there is none. Each
 * failure is saved as {@link ConsumerInfo#lastError}. That of an entry's last allowed delivery
 * becomes its dead letter's reason. The loop stops only by throwing, when its group or store is gone or the handler throws an
 * {@link Error}. Under {@link GroupSettings#takeoverOnDeath} it then releases what it holds. An interrupt ends a poll at
 * once, and a delivery that it cuts short is not counted.
 *
 * <p>Run it as an Agrona agent, or with {@link #run}.
 */
public final class ConsumerLoop implements Agent, Runnable {
    private static final int POLL_LIMIT = 64;
    private static final long DEFAULT_DELAY_MS = 1000;
    private static final int MOST_CAUSES = 16;

    private final ConsumerGroup group;
    private final Name name;
    private final GroupConsumer consumer;
    private final EntryHandler guarded;
    private boolean waitingForSpace;
    private int handled;

    /** Attaches the consumer {@code name}. What the handler's {@link EntryHandler#onGap} throws is saved too, and goes to the store's {@link StoreOptions#errorHandler}. */
    public ConsumerLoop(ConsumerGroup group, Name name, EntryHandler handler) {
        this.group = group;
        this.name = name;
        this.consumer = group.consumer(name);
        this.guarded = new Guarded(handler);
    }

    /** Polls once. If the consumer cannot go on, it throws {@code AgentTerminationException} with the cause. */
    @Override
    public int doWork() {
        try {
            handled = 0;
            int count = Thread.currentThread().isInterrupted() ? 0 : consumer.poll(guarded, POLL_LIMIT);
            waitingForSpace = false;
            return count;
        } catch (Interruption e) {
            return handled;
        } catch (Error e) {
            handOverAfter(e);
            throw e;
        } catch (StoreFullException e) {
            if (!waitingForSpace) {
                tryToRecord("Waiting: " + e.getMessage(), e);
            }
            waitingForSpace = true;
            return 0;
        } catch (RuntimeException e) {
            tryToRecord("Stopped: " + e, e);
            handOverAfter(e);
            throw new AgentTerminationException("Consumer '%s' has stopped: %s".formatted(name, e.getMessage()), e);
        }
    }

    /** Polls, waiting at the group's {@link Doorbell} when idle, until the thread is interrupted or the store is closed; then detaches. */
    @Override
    public void run() {
        try (Doorbell idle = group.doorbell()) {
            while (!Thread.currentThread().isInterrupted()) {
                idle.idle(doWork());
            }
        } catch (AgentTerminationException e) {
            if (!(e.getCause() instanceof IllegalStateException)) {
                throw e.getCause() instanceof RuntimeException cause ? cause : e;
            }
        } finally {
            onClose();
        }
    }

    @Override
    public String roleName() {
        return "millrace-consumer-" + name;
    }

    /** Detaches. */
    @Override
    public void onClose() {
        consumer.close();
    }

    private void tryToRecord(String error, Throwable failure) {
        try {
            consumer.recordError(error);
        } catch (RuntimeException notSaved) {
            failure.addSuppressed(notSaved);
        }
    }

    private void reportLoss(String error, RuntimeException loss) {
        tryToRecord(error, loss);
        Stores.errorHandlerOf(group).onError(loss);
    }

    /** The process lives on, so no housekeeper will take it for dead. */
    private void handOverAfter(Throwable failure) {
        try {
            if (group.settings().takeoverOnDeath()) {
                group.pending(PendingQuery.all().withConsumer(name))
                        .forEach(held -> consumer.release(held.id(), ReleaseOptions.defaults()));
            }
        } catch (RuntimeException notReleased) {
            failure.addSuppressed(notReleased);
        }
    }

    // Throwing InterruptedException clears the flag. One that a future passes on was another thread's.
    private static boolean isInterruption(Throwable failure) {
        return Thread.currentThread().isInterrupted()
                || Stream.iterate(
                                failure,
                                cause -> cause != null
                                        && !(cause instanceof ExecutionException
                                                || cause instanceof CompletionException),
                                Throwable::getCause)
                        .limit(MOST_CAUSES)
                        .anyMatch(InterruptedException.class::isInstance);
    }

    private void giveUp(EntryView entry, Exception cause) {
        GroupSettings settings = group.settings();
        if (settings.maxDeliveries() > 0 && entry.deliveryCount() >= settings.maxDeliveries()) {
            try {
                consumer.reject(entry, cause.toString());
                return;
            } catch (StoreFullException noRoomForTheReason) {
                // A release makes the same dead letter without one.
            }
        }
        if (settings.firstBackoff().isZero()) {
            consumer.release(entry, DEFAULT_DELAY_MS);
        } else {
            consumer.release(entry);
        }
    }

    private final class Guarded implements EntryHandler {
        private final EntryHandler handler;

        Guarded(EntryHandler handler) {
            this.handler = handler;
        }

        @Override
        public void onEntry(EntryView entry) {
            handled++;
            handle(entry);
            if (Thread.currentThread().isInterrupted()) {
                throw new Interruption();
            }
        }

        private void handle(EntryView entry) {
            try {
                handler.onEntry(entry);
            } catch (Exception e) {
                tryToRecord("Entry %s: %s".formatted(entry.id(), e), e);
                if (isInterruption(e)) {
                    consumer.release(entry.id(), ReleaseOptions.defaults().withUncounted(true));
                    Thread.currentThread().interrupt();
                    return;
                }
                giveUp(entry, e);
                return;
            } catch (Error e) {
                tryToRecord("Stopped at entry %s: %s".formatted(entry.id(), e), e);
                throw e;
            }
            consumer.ack(entry);
        }

        @Override
        public void onGap(long missed) {
            try {
                handler.onGap(missed);
            } catch (RuntimeException e) {
                reportLoss(e.toString(), e);
            }
        }

        @Override
        public void onTrimmed(long idMillis, long idSequence) {
            try {
                handler.onTrimmed(idMillis, idSequence);
            } catch (RuntimeException e) {
                reportLoss("Entry %s: %s".formatted(new StreamId(idMillis, idSequence), e), e);
            }
        }
    }

    /** Ends a poll before it takes another entry. */
    private static final class Interruption extends RuntimeException {
        @Serial
        private static final long serialVersionUID = 1;

        Interruption() {
            super(null, null, false, false);
        }
    }
}
