package dev.millrace.cluster.internal.state;

import dev.millrace.StreamId;
import dev.millrace.internal.append.lane.Lane;
import dev.millrace.internal.append.lane.NumberSearch;
import dev.millrace.internal.append.request.RisingId;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.log.file.EntryTags;
import dev.millrace.internal.log.file.Origin;
import dev.millrace.internal.node.RawFields;
import dev.millrace.internal.replica.ReplicaStream;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The command that carries a lane's entries: the lane's key, and for each its number, its {@link Shape} and its content. */
public final class Entries {
    public enum Shape {
        /** Fields, which end their batch or have none. */
        LAST,
        /** Fields, which the next entry's are published with. */
        MORE,
        /** A stage's position before, since when it has had no output. */
        POSITION
    }

    private static final Shape[] SHAPES = Shape.values();

    private final State state;
    private final Applier applier;
    private final int self;

    Entries(State state, Applier applier, int self) {
        this.state = state;
        this.applier = applier;
        this.self = self;
    }

    void apply(StreamState stream, int member, PacketReader command, RawFields fields) {
        long key = command.number();
        Sender sender = stream.sendersByKey.get(key);
        if (sender == null) {
            // Its lane was made too late for the command that ended its numbering to stop it.
            applier.on(
                    stream,
                    local -> local.lanes().forEach(lane -> {
                        if (key < state.commands && lane.numbering().key() == key) {
                            lane.stop(Lane.REPLACED);
                        }
                    }));
            return;
        } else if ((sender.diverged & 1L << member) != 0) {
            return;
        } else if (stream.isNearlyExhausted()) {
            throw RisingId.exhausted(stream.description());
        }
        check(sender, command.copy(), fields);
        boolean[] stored = {false};
        applier.on(stream, local -> {
            stored[0] = true;
            try (Lane found = local.pinLane(sender.name)) {
                Lane lane = found != null && found.numbering().key() == sender.key ? found : null;
                take(stream, sender, member, command, fields, local, member == self ? lane : null);
                if (lane != null) {
                    lane.noteElsewhere(sender.last);
                }
            }
        });
        if (!stored[0]) {
            take(stream, sender, member, command, fields, null, null);
        }
    }

    /** All of it first, so that a malformed command changes nothing. */
    private static void check(Sender sender, PacketReader command, RawFields fields) {
        long previous = 0;
        Shape shape = Shape.LAST;
        do {
            long number = command.number();
            boolean inBatch = shape == Shape.MORE;
            shape = command.oneOf(SHAPES);
            PacketReader.require(number > previous);
            if (shape == Shape.POSITION) {
                long from = command.number();
                PacketReader.require(
                        sender.isStage() && !inBatch && from >= 0 && from <= number >>> Origin.OUTPUT_BITS);
            } else {
                PacketReader.require(fields.read(command).isWellFormed());
            }
            previous = number;
        } while (command.hasMore());
        PacketReader.require(shape != Shape.MORE);
    }

    private void take(
            StreamState stream,
            Sender sender,
            int member,
            PacketReader command,
            RawFields fields,
            @Nullable ReplicaStream local,
            @Nullable Lane own) {
        Receipts receipts =
                own == null ? null : new Receipts(own, command.copy().number());
        boolean startsBatch = true;
        boolean isNew = false;
        long hash = 0;
        while (command.hasMore()) {
            long number = command.number();
            long input = number >>> Origin.OUTPUT_BITS;
            Shape shape = command.oneOf(SHAPES);
            // An input's outputs are all from one machine.
            isNew = !sender.isStage() ? number > sender.last : startsBatch ? input > sender.lastInput() : isNew;
            boolean agrees;
            if (shape == Shape.POSITION) {
                agrees = sender.hadNoOutput(command.number(), input);
            } else {
                fields.read(command);
                hash = sender.isStage() ? fields.hash(startsBatch ? 1 : hash) : 0;
                agrees = isNew || shape == Shape.MORE || sender.agrees(input, hash);
            }
            if (!agrees) {
                sender.diverged |= 1L << member;
                if (own != null && number > own.sequenced()) {
                    own.stop(input);
                }
                return;
            }
            if (isNew && shape != Shape.POSITION) {
                append(stream, sender, number, shape, fields, local);
                if (shape == Shape.LAST) {
                    sender.remember(input, hash);
                }
            }
            sender.last = isNew ? number : sender.last;
            startsBatch = shape != Shape.MORE;
            if (receipts != null && local != null) {
                writeReceipt(receipts, stream, sender, number, isNew ? null : local, own);
                if (startsBatch) {
                    receipts.publish(number);
                }
            }
        }
    }

    private void append(
            StreamState stream,
            Sender sender,
            long number,
            Shape shape,
            RawFields fields,
            @Nullable ReplicaStream local) {
        state.next(stream);
        if (local != null) {
            EntryTags.Builder tags = sender.tag.addTo(local.writer().tags(), number);
            if (sender.last == 0) {
                tags.add(EntryTags.FIRST);
            }
            Applier.append(local, stream, fields, shape == Shape.MORE);
        }
    }

    /** A repeat gets the ID of the copy that was first, which is looked for in {@code searched}. */
    private static void writeReceipt(
            Receipts receipts,
            StreamState stream,
            Sender sender,
            long number,
            @Nullable ReplicaStream searched,
            @Nullable Lane own) {
        if (searched == null || own == null || sender.isStage() || !receipts.needs(number)) {
            receipts.write(number, stream.millis(), stream.sequence());
        } else {
            StreamId first = Objects.requireNonNullElse(
                    NumberSearch.run(searched.log(), own.numbering(), number).id(), StreamId.MIN);
            receipts.write(number, first.millis(), first.sequence());
        }
    }
}
