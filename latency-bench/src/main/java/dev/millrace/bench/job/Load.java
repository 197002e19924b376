package dev.millrace.bench.job;

/**
 * The traffic of one round.
 *
 * @param warmUp messages that each sender sends first, and nobody times
 * @param measured messages that each sender sends after those
 * @param ratePerSecond 0 for as fast as possible
 * @param compete whether the receivers share the messages, or each gets them all
 * @param retain whether old messages are trimmed, by a peer that can
 * @param slice after how many messages the sender and the receiver measure the distance between their cores, or 0 for never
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
        Idle idle,
        int slice) {

    /** What retention keeps: four segments of the default size. */
    public static final long RETAINED_BYTES = 64 << 20;

    /** The warm-up ends many times over, so that its real end takes no branch that is new to the compiler. */
    public static final int WARM_UP_STEPS = 200;

    /** A receiver keeps the latency of each message of a paced round on its heap. */
    public static final long MOST_PACED = 20_000_000;

    private static final int SLICES_PER_SECOND = 50;
    private static final int FEWEST_IN_A_SLICE = 10;

    /** One sender and no receiver, as fast as possible. */
    public static Load of(Payload payload, long messages) {
        return new Load(payload, 0, messages, 0, 1, 0, false, false, Idle.BACKOFF, 0);
    }

    /** Sends at a fixed rate for {@code seconds}, after a fifth as long again to warm up. */
    public static Load paced(Payload payload, int ratePerSecond, double seconds, Idle idle) {
        long measured = Math.max(1, Math.round(ratePerSecond * seconds));
        return new Load(payload, measured / 5, measured, ratePerSecond, 1, 0, false, false, idle, 0);
    }

    public Load withSenders(int count) {
        return new Load(payload, warmUp, measured, ratePerSecond, count, receivers, compete, retain, idle, slice);
    }

    public Load withReceivers(int count, boolean competing) {
        return new Load(payload, warmUp, measured, ratePerSecond, senders, count, competing, retain, idle, slice);
    }

    public Load withRetention(long warmUpMessages) {
        return new Load(
                payload, warmUpMessages, measured, ratePerSecond, senders, receivers, compete, true, idle, slice);
    }

    public Load withWarmUp(long messages) {
        return new Load(payload, messages, measured, ratePerSecond, senders, receivers, compete, retain, idle, slice);
    }

    /** Cuts a paced round into whole slices of 20 ms, or of ten messages if that is longer. */
    public Load inSlices() {
        int each = Math.max(FEWEST_IN_A_SLICE, ratePerSecond / SLICES_PER_SECOND);
        long untimed = Math.max(1, warmUp / each) * each;
        long timed = Math.max(1, measured / each) * each;
        return new Load(payload, untimed, timed, ratePerSecond, senders, receivers, compete, retain, idle, each);
    }

    public long perSender() {
        return warmUp + measured;
    }

    public long total() {
        return perSender() * senders;
    }
}
