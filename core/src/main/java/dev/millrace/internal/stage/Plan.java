package dev.millrace.internal.stage;

import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.position.History;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Which streams a stage with a journal has, and where it began in them.
 *
 * @param version from 1. Of two plans with one version, the first in the journal counts.
 * @param inputs they keep their places for good, and new ones go last
 * @param soloUntil up to this step the stage had only its first input, so the journal has no runs for those
 * @param skips what it had passed over in that input before it had a journal
 */
public record Plan(long version, List<Input> inputs, List<Output> outputs, long soloUntil, List<History.Skip> skips) {
    /** {@code description} is only for errors. */
    public record Input(long identity, long start, String description) {}

    /** It has the outputs of the steps after {@code since}, none of which is below {@code firstOrdinal}. */
    public record Output(long identity, long since, long firstOrdinal) {}

    /** -1 if it is no input. */
    public int slotOf(long identity) {
        return inputs.stream().map(Input::identity).toList().indexOf(identity);
    }

    /** -1 if it is no output. */
    public int placeOf(long identity) {
        return outputs.stream().map(Output::identity).toList().indexOf(identity);
    }

    public PacketWriter writeTo(PacketWriter packet) {
        packet.put(version).put(inputs.size());
        inputs.forEach(input -> packet.put(input.identity).put(input.start).put(input.description));
        packet.put(outputs.size());
        outputs.forEach(output -> packet.put(output.identity).put(output.since).put(output.firstOrdinal));
        packet.put(soloUntil).put(skips.size());
        skips.forEach(skip -> packet.put(skip.from()).put(skip.to()));
        return packet;
    }

    static Plan read(PacketReader packet) {
        return new Plan(
                packet.number(),
                list(packet, from -> new Input(from.number(), from.number(), from.text())),
                list(packet, from -> new Output(from.number(), from.number(), from.number())),
                packet.number(),
                list(packet, from -> new History.Skip(from.number(), from.number())));
    }

    private static <T> List<T> list(PacketReader packet, Function<PacketReader, T> item) {
        return Stream.generate(() -> item.apply(packet)).limit(packet.count()).toList();
    }
}
