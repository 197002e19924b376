package dev.millrace.internal.stage;

import dev.millrace.MappedStream;
import dev.millrace.MillraceException;
import dev.millrace.MillraceException.Reason;
import dev.millrace.Name;
import dev.millrace.internal.append.Inlet;
import dev.millrace.internal.append.SharedWriter;
import dev.millrace.internal.append.lane.Lane;
import dev.millrace.internal.context.StoreContext;
import dev.millrace.internal.durability.StreamSync;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.offheap.RefCounted;
import dev.millrace.internal.position.Position;
import dev.millrace.internal.position.Positions;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;

/** The streams of one stage, and its places in them. A reference to this keeps them all mapped. */
public final class Wiring extends RefCounted {
    /** An open stream. */
    public record End(MappedStream handle, Inlet inlet, SharedWriter shared, StreamSync sync, Positions positions) {
        public StreamLog log() {
            return inlet.log();
        }

        public long identity() {
            return log().control().identity();
        }
    }

    public record Input(End end, Position position) {}

    public record Output(End end, Lane lane) {}

    final Name name;
    final List<Input> inputs;
    final List<Output> outputs;
    final @Nullable Input journal;

    /** Whether other machines may be running the same stage. */
    final boolean everywhere;

    private final List<RefCounted> pins = new ArrayList<>();

    /** The inputs are in the order of the stage's {@link Plan}. */
    public Wiring(Name name, List<Input> inputs, List<Output> outputs, @Nullable Input journal, boolean everywhere) {
        this.name = name;
        this.inputs = inputs;
        this.outputs = outputs;
        this.journal = journal;
        this.everywhere = everywhere;
        places().forEach(place -> pins.addAll(List.of(place.position, place.end.inlet.owner())));
        outputs.forEach(output -> pins.addAll(List.of(output.lane, output.end.inlet.owner())));
        pins.forEach(RefCounted::retain);
    }

    /** In the order in which their roles are taken. */
    List<Input> places() {
        return Stream.concat(Stream.ofNullable(journal), inputs.stream()).toList();
    }

    /** That of its outputs. */
    StoreContext store() {
        return outputs.get(0).end.log().store();
    }

    List<StoreContext> stores() {
        return Stream.concat(
                        Stream.of(store()),
                        inputs.stream().map(input -> input.end.log().store()))
                .distinct()
                .toList();
    }

    void requireNamed() {
        if (!places().stream().allMatch(place -> place.end.positions.isNamed(place.position))
                || !outputs.stream()
                        .allMatch(output -> output.end
                                .inlet
                                .lanes()
                                .isNamed(output.lane.log().serial()))) {
            throw new MillraceException(
                    Reason.DELETED, "Stage '%s' has been moved or removed. Open it again.".formatted(name));
        }
    }

    /** In this order, or a power loss in between would be sure to leave outputs whose steps are lost. */
    void sync() {
        inputs.forEach(input -> input.end.sync.sync());
        Stream.ofNullable(journal).forEach(place -> place.end.sync.sync());
        outputs.forEach(output -> output.end.sync.sync());
    }

    @Override
    protected void free() {
        CloseHelper.closeAll(pins);
    }
}
