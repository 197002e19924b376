package dev.millrace.gateway.internal.dispatch;

/** An XREAD or XREADGROUP that can be tried again. */
public interface BlockingRead {
    /** Writes the reply and returns true, or writes nothing and returns false. */
    boolean tryAnswer();

    /** Whether something other than an append, perhaps in another process, makes it worth trying again. */
    default boolean deservesRetry() {
        return false;
    }

    /** Whether time alone can let it claim. */
    default boolean claims() {
        return false;
    }

    /** Whether it asked to claim and now could. This walks the pending list. */
    default boolean canClaim() {
        return false;
    }
}
