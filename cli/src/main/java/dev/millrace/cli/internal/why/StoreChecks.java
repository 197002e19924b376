package dev.millrace.cli.internal.why;

import dev.millrace.ClockStep;
import dev.millrace.Name;
import dev.millrace.internal.text.Units;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** What concerns the store as a whole, apart from its space. */
final class StoreChecks {
    private static final Finding.Subject STORE = new Finding.Subject(null, null, null);

    private static final Duration STEP_IS_NEWS_FOR = Duration.ofDays(7);

    private final Inquiry inquiry;

    StoreChecks(Inquiry inquiry) {
        this.inquiry = inquiry;
    }

    void run() {
        Instant since = Instant.ofEpochMilli(inquiry.store.clock().time()).minus(STEP_IS_NEWS_FOR);
        inquiry.store.lastClockStep().filter(step -> isNews(step, since)).ifPresent(this::reportClockStep);
    }

    /** Of one stream or, with null, of all. */
    void checkInboxes(@Nullable Name only) {
        inquiry.store.inboxProblems().stream()
                .filter(problem -> only == null || only.equals(problem.stream()))
                .forEach(problem -> inquiry.add(new Finding(
                        Severity.CRITICAL,
                        Finding.Kind.INBOX_STUCK,
                        new Finding.Subject(problem.stream(), null, null),
                        problem.description(),
                        "Until then its entries wait, and the producer is refused once its inbox is full.",
                        null)));
    }

    private static boolean isNews(ClockStep step, Instant since) {
        return step.at()
                .plus(step.status() == ClockStep.Status.BELIEVED ? step.size() : Duration.ZERO)
                .isAfter(since);
    }

    private void reportClockStep(ClockStep step) {
        String outcome = switch (step.status()) {
            case DOUBTED -> "The store ignores the step until it has lasted a minute.";
            case UNDONE -> "It came back, and the store never followed it.";
            case BELIEVED -> "That lasted, so IDs, retention and time-outs have followed it.";
        };
        inquiry.add(new Finding(
                step.status() == ClockStep.Status.DOUBTED ? Severity.WARNING : Severity.NOTE,
                Finding.Kind.CLOCK_STEP,
                STORE,
                "The wall clock stepped %s by %s at %s. %s"
                        .formatted(
                                step.size().isNegative() ? "back" : "forward",
                                Units.time(step.size().abs().toMillis()),
                                step.at(),
                                outcome),
                "Check the machine's time service, and have it slew the clock.",
                null));
    }
}
