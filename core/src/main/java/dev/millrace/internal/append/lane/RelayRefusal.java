package dev.millrace.internal.append.lane;

import dev.millrace.MillraceException.Reason;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Why the writer did not append a relayed entry. A receipt stores the position here, so new ones go last. */
public enum RelayRefusal {
    WITHDRAWN(Reason.ROLE_HELD),
    ID_TOO_SMALL(Reason.ID_TOO_SMALL),
    IDS_EXHAUSTED(Reason.IDS_EXHAUSTED),
    FULL(Reason.FULL),
    BACK_PRESSURED(Reason.BACK_PRESSURED);

    private final Reason reason;

    RelayRefusal(Reason reason) {
        this.reason = reason;
    }

    /** Null for a failure that is the writer's own, and not the entry's. */
    static @Nullable RelayRefusal of(Reason reason) {
        return Arrays.stream(values())
                .filter(refusal -> refusal != WITHDRAWN && refusal.reason == reason)
                .findFirst()
                .orElse(null);
    }

    @SuppressWarnings("EnumOrdinal")
    public static RelayRefusal ofOutcome(long outcome) {
        return values()[(int) (-1 - outcome)];
    }

    @SuppressWarnings("EnumOrdinal")
    long outcome() {
        return -1L - ordinal();
    }
}
