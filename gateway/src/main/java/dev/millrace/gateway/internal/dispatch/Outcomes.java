package dev.millrace.gateway.internal.dispatch;

import dev.millrace.MillraceException;
import dev.millrace.gateway.internal.request.Command;
import dev.millrace.gateway.internal.request.Refusal;
import dev.millrace.gateway.internal.resp.ReplyWriter;
import org.jspecify.annotations.Nullable;

/** Turns the failure of a command into an error reply, or into no reply where an error might be false. */
final class Outcomes {
    private static final int RETRIES_AFTER_DELETION = 3;

    private final Statistics statistics;

    Outcomes(Statistics statistics) {
        this.statistics = statistics;
    }

    /** Runs a step of a command. If it fails, an error takes the place of whatever it has written. */
    void guard(Client client, Command command, Runnable step) {
        ReplyWriter out = client.out();
        int mark = out.size();
        client.wrote |= command.writes();
        try {
            // Only inside EXEC can a reply be full already. Plain writes still run, as they answer briefly.
            RuntimeException failure =
                    out.roomBytes() <= 0 && !command.isPlainWrite() ? Refusal.replyTooLarge() : attempt(out, step);
            if (failure != null) {
                fail(client, command, failure);
            }
        } catch (OutOfMemoryError failure) {
            // Caught here so that it ends the client that caused it, which may be a reader that another woke.
            out.rewind(mark);
            String message = "The command " + command.name() + " ran out of memory. Ask for less, with COUNT.";
            client.unanswered = new MillraceException(MillraceException.Reason.OUTCOME_UNKNOWN, message, failure);
            Log.warn(message, null);
        }
    }

    /** On any thread. If the step fails, nothing that it wrote is left. */
    static @Nullable RuntimeException attempt(ReplyWriter out, Runnable step) {
        int mark = out.size();
        for (int retries = 0; ; retries++) {
            RuntimeException failure = failureOf(step);
            if (failure == null) {
                return null;
            }
            out.rewind(mark);
            // Another process deleted the stream or group in mid-command. A fresh lookup gives Redis's answer.
            if (!is(failure, MillraceException.Reason.DELETED) || retries == RETRIES_AFTER_DELETION) {
                return failure;
            }
        }
    }

    static @Nullable RuntimeException failureOf(Runnable work) {
        try {
            work.run();
            return null;
        } catch (RuntimeException failure) {
            return failure;
        }
    }

    private void fail(Client client, Command command, RuntimeException failure) {
        if (is(failure, MillraceException.Reason.OUTCOME_UNKNOWN)) {
            client.unanswered = (MillraceException) failure;
            return;
        }
        statistics.of(command).failed++;
        if (failure instanceof Refusal refusal) {
            refuse(client, refusal);
        } else if (failure instanceof MillraceException refused) {
            refuse(client, Refusal.of(refused));
        } else {
            Log.warn("The command " + command.name() + " failed unexpectedly.", failure);
            refuse(client, Refusal.explained("ERR unexpected failure:", failure));
        }
    }

    private static boolean is(RuntimeException failure, MillraceException.Reason reason) {
        return failure instanceof MillraceException refused && refused.reason() == reason;
    }

    void refuse(Client client, Refusal refusal) {
        statistics.refused(refusal.text());
        client.out().error(refusal.text());
    }
}
