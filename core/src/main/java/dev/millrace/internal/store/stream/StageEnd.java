package dev.millrace.internal.store.stream;

import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.internal.append.lane.Lane;
import dev.millrace.internal.append.lane.LaneDrain;
import dev.millrace.internal.append.lane.Numbering;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.file.Origin;
import dev.millrace.internal.stage.Wiring;

/** One of a stage's streams, pinned while the stage is opened or moved. */
record StageEnd(StreamRef ref, MappedStream handle, OpenStream stream) {
    /** The caller must close its {@code stream}. */
    static StageEnd pin(StreamRef ref) {
        ref.store().context().requireOpen();
        ref.store().context().requireWritable();
        return new StageEnd(ref, ref.handle(), ref.pin());
    }

    StreamLog log() {
        return stream.log();
    }

    long identity() {
        return log().control().identity();
    }

    boolean isSameAs(StageEnd other) {
        return log().directory().equals(other.log().directory());
    }

    Readers readers() {
        return new Readers(ref.store(), stream);
    }

    Producers producers() {
        return stream.producers();
    }

    Wiring.End wired() {
        return new Wiring.End(handle, stream, stream.sharedWriter(), stream.sync(), stream.positions());
    }

    /** The identity of the input or the journal that this lane's numbers follow; 0 if there is no such lane. */
    long labelOf(Name laneName) {
        try (Lane lane = producers().exists(laneName) ? producers().pin(laneName) : null) {
            if (lane != null && !lane.numbering().isStage()) {
                throw new IllegalArgumentException("There is a %s. Give the stage another name."
                        .formatted(lane.log().description()));
            }
            return lane == null ? 0 : lane.numbering().label();
        }
    }

    long lastStepOf(Name laneName) {
        try (Lane lane = producers().pin(laneName)) {
            return lane.numbering().shown(LaneDrain.lastAccepted(log(), lane));
        }
    }

    void startLane(Name laneName, long label, long lastStep, boolean moves) {
        while (!producers()
                .restart(
                        laneName,
                        producers().laneOf(laneName),
                        Numbering.Kind.STAGE,
                        label,
                        lastStep << Origin.OUTPUT_BITS,
                        moves)) {
            Thread.onSpinWait();
        }
    }
}
