package dev.millrace.simulator.model;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.LongStream;

/** What has gone into a stage, its input's named reader and its output's batching producer. Input n has n mod 3 outputs. */
public final class StageModel {
    public static final int BATCH = 3;

    private final Timeline timeline;
    // After a power loss, another input can come to have an ordinal.
    private final Map<Long, Long> inputsByOrdinal = new HashMap<>();
    private final Set<Long> read = new HashSet<>();
    private final List<Fact> batches = new ArrayList<>();
    private long inputs;
    private long highestHandled;
    private boolean stopped;

    StageModel(Timeline timeline) {
        this.timeline = timeline;
    }

    public boolean isUsed() {
        return inputs > 0;
    }

    public long newInput(long ordinal) {
        inputsByOrdinal.put(ordinal, ++inputs);
        return inputs;
    }

    public static LongStream outputsOf(long input) {
        return LongStream.range(10 * input, 10 * input + input % 3);
    }

    public void handled(long ordinal) {
        highestHandled = Math.max(highestHandled, ordinal);
    }

    public void read(long input) {
        read.add(input);
    }

    /** Batch b, from 0, has the producer's numbers above b * BATCH. */
    public List<Fact> batches() {
        return batches;
    }

    public Fact newBatch() {
        batches.add(timeline.newFact());
        return batches.get(batches.size() - 1);
    }

    /** {@code survivors} is the input's last ordinal after the fault. */
    public void checkStop(long survivors, String message) {
        stopped |= highestHandled > survivors;
        Violation.require(stopped && message.contains("has lost"), "the stage stopped without cause: %s", message);
    }

    public void checkOutputs(long lastOrdinal, List<Long> outputs) {
        List<Long> expected =
                history(lastOrdinal).flatMap(StageModel::outputsOf).boxed().toList();
        Violation.require(outputs.equals(expected), "the stage put out %s, and not %s", outputs, expected);
    }

    public void checkReader(long lastOrdinal) {
        Violation.require(history(lastOrdinal).allMatch(read::contains), "the named reader has skipped an entry");
    }

    /** {@code numbers} has the producer's number for each entry of the stream, and 0 for others'. */
    public void checkBatches(List<Long> numbers) {
        for (int batch = 0; batch < batches.size(); batch++) {
            List<Long> whole = LongStream.rangeClosed((long) batch * BATCH + 1, (batch + 1L) * BATCH)
                    .boxed()
                    .toList();
            long found = numbers.stream().filter(whole::contains).count();
            Violation.require(
                    found == 0
                            ? !batches.get(batch).isCertain()
                            : found == BATCH && Collections.indexOfSubList(numbers, whole) >= 0,
                    "batch %d is lost, repeated or split in %s",
                    batch,
                    numbers);
        }
    }

    private LongStream history(long lastOrdinal) {
        return LongStream.rangeClosed(1, lastOrdinal).map(ordinal -> inputsByOrdinal.getOrDefault(ordinal, 0L));
    }
}
