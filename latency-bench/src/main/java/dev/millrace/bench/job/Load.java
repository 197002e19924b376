package dev.millrace.bench.job;

/**
 * The traffic of one round.
 *
 * @param warmUp messages that each sender sends first, and nobody times
 * @param measured messages that each sender sends after those
 * @param ratePerSecond 0 for as fast as possible
 * @param compete whether the receivers share the messages, or each gets them all
 * @param retain whether old messages are trimmed, by a peer that can
 */
public record Load(
        Payload payload,
        long warmUp,
        long measured,
        int ratePerSecond,
        int senders,
        int receivers,
        boolean compete,
        boolean retain,
        Idle idle) {

    /** What retention keeps: four segments of the default size. */
    public static final long RETAINED_BYTES = 64 << 20;

    /** The warm-up ends many times over, so that its real end takes no branch that is new to the compiler. */
    public static final int WARM_UP_STEPS = 200;

    /** One sender and no receiver, as fast as possible. */
    public static Load of(Payload payload, long messages) {
        return new Load(payload, 0, messages, 0, 1, 0, false, false, Idle.BACKOFF);
    }

    /** Sends at a fixed rate for {@code seconds}, after a fifth as long again to warm up. */
    public static Load paced(Payload payload, int ratePerSecond, double seconds, Idle idle) {
        long measured = Math.max(1, Math.round(ratePerSecond * seconds));
        return new Load(payload, measured / 5, measured, ratePerSecond, 1, 0, false, false, idle);
    }

    public Load withSenders(int count) {
        return new Load(payload, warmUp, measured, ratePerSecond, count, receivers, compete, retain, idle);
    }

    public Load withReceivers(int count, boolean competing) {
        return new Load(payload, warmUp, measured, ratePerSecond, senders, count, competing, retain, idle);
    }

    public Load withRetention(long warmUpMessages) {
        return new Load(payload, warmUpMessages, measured, ratePerSecond, senders, receivers, compete, true, idle);
    }

    public Load withWarmUp(long messages) {
        return new Load(payload, messages, measured, ratePerSecond, senders, receivers, compete, retain, idle);
    }

    public long perSender() {
        return warmUp + measured;
    }

    public long total() {
        return perSender() * senders;
    }
}
