package dev.millrace.cluster.internal.state;

import dev.millrace.Name;
import dev.millrace.internal.append.lane.Numbering;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.log.file.Origin;
import dev.millrace.internal.log.file.OriginTag;
import dev.millrace.internal.node.NodeLink;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** A producer or stage in one numbering. */
final class Sender {
    private static final int INPUTS_REMEMBERED = 1 << 14;
    private static final long ANY_HASH = 0;

    final Name name;
    final Numbering.Kind kind;
    final long number;
    final long label;
    final long key;
    final long start;
    final OriginTag tag;
    long last;
    /** From a store that was not a cluster's. Each machine's producer of that name goes on from its numbers. */
    boolean inherited;
    /** A bit for each member whose outputs have differed. */
    long diverged;
    // For a stage that several machines can run: a hash of the outputs of the latest inputs that had any.
    private final @Nullable NavigableMap<Long, Long> outputs;

    Sender(Name name, Numbering.Kind kind, long number, long label, long key, long start) {
        this.name = name;
        this.kind = kind;
        this.number = number;
        this.label = label;
        this.key = key;
        this.start = start;
        this.last = start;
        this.tag = new OriginTag(Origin.FROM_CLUSTER, number, isStage() ? 0 : label == 0 ? OriginTag.ABSENT : label);
        this.outputs = isStage() && !NodeLink.isOwnName(name) ? new TreeMap<>() : null;
    }

    boolean isStage() {
        return kind == Numbering.Kind.STAGE;
    }

    long lastInput() {
        return last >>> Origin.OUTPUT_BITS;
    }

    void remember(long input, long hash) {
        if (outputs != null) {
            outputs.put(input, hash);
            if (outputs.size() > INPUTS_REMEMBERED) {
                outputs.pollFirstEntry();
            }
        }
    }

    /** For an input that another machine has had first. One that is too old to tell agrees. */
    boolean agrees(long input, long hash) {
        return outputs == null
                || (outputs.size() == INPUTS_REMEMBERED && input < outputs.firstKey())
                || Objects.equals(outputs.get(input), hash)
                || Objects.equals(outputs.get(input), ANY_HASH);
    }

    /** For when the way of hashing changes. It still knows which inputs had outputs. */
    void forgetHashes() {
        if (outputs != null) {
            outputs.replaceAll((input, hash) -> ANY_HASH);
        }
    }

    boolean hadNoOutput(long afterInput, long upToInput) {
        return outputs == null
                || outputs.subMap(afterInput, false, upToInput, true).isEmpty();
    }

    PacketWriter describe(PacketWriter reply) {
        return reply.put(kind).put(number).put(label).put(key).put(start).put(last);
    }

    void save(PacketWriter snapshot) {
        describe(snapshot.put(name)).put(inherited).put(diverged).put(outputs == null ? 0 : outputs.size());
        if (outputs != null) {
            outputs.forEach((input, hash) -> snapshot.put(input).put(hash));
        }
    }

    static Sender load(PacketReader snapshot) {
        Sender sender = new Sender(
                snapshot.name(),
                snapshot.oneOf(Numbering.Kind.values()),
                snapshot.number(),
                snapshot.number(),
                snapshot.number(),
                snapshot.number());
        sender.last = snapshot.number();
        sender.inherited = snapshot.flag();
        sender.diverged = snapshot.number();
        for (int left = snapshot.count(); left > 0; left--) {
            sender.remember(snapshot.number(), snapshot.number());
        }
        return sender;
    }
}
