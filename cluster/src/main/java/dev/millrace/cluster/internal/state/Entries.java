package dev.millrace.cluster.internal.state;

import dev.millrace.StreamId;
import dev.millrace.cluster.internal.lanes.Receipts;
import dev.millrace.cluster.internal.lanes.Run;
import dev.millrace.cluster.internal.lanes.Run.Shape;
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

/** The command that carries a lane's entries: the lane's key, and then a {@link Run}. */
final class Entries {
    private final State state;
    private final Applier applier;
    private final int self;

    Entries(State state, Applier applier, int self) {
        this.state = state;
        this.applier = applier;
        this.self = self;
    }

    void apply(StreamState stream, int member, PacketReader command, Run run) {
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
        run.wrap(command, sender.isStage());
        long first = check(sender, run);
        boolean[] stored = {false};
        applier.on(stream, local -> {
            stored[0] = true;
            try (Lane found = local.pinLane(sender.name)) {
                Lane lane = found != null && found.numbering().key() == sender.key ? found : null;
                take(stream, sender, member, run, first, local, member == self ? lane : null);
                if (lane != null) {
                    lane.noteElsewhere(sender.last);
                }
            }
        });
        if (!stored[0]) {
            take(stream, sender, member, run, first, null, null);
        }
    }

    /** All of it first, so that a malformed command changes nothing. Returns the first number. */
    private static long check(Sender sender, Run run) {
        PacketReader.require(run.next());
        long first = run.number();
        long previous = 0;
        Shape shape = Shape.LAST;
        do {
            long number = run.number();
            boolean inBatch = shape == Shape.MORE;
            shape = run.shape();
            PacketReader.require(number > previous);
            if (shape == Shape.POSITION) {
                long from = run.from();
                PacketReader.require(
                        sender.isStage() && !inBatch && from >= 0 && from <= number >>> Origin.OUTPUT_BITS);
            } else {
                PacketReader.require(run.fields().isWellFormed());
            }
            previous = number;
        } while (run.next());
        PacketReader.require(shape != Shape.MORE);
        run.rewind();
        return first;
    }

    private void take(
            StreamState stream,
            Sender sender,
            int member,
            Run run,
            long first,
            @Nullable ReplicaStream local,
            @Nullable Lane own) {
        Receipts receipts = own == null ? null : new Receipts(own, first);
        boolean startsBatch = true;
        boolean isNew = false;
        long hash = 0;
        while (run.next()) {
            long number = run.number();
            long input = number >>> Origin.OUTPUT_BITS;
            Shape shape = run.shape();
            // An input's outputs are all from one machine.
            isNew = !sender.isStage() ? number > sender.last : startsBatch ? input > sender.lastInput() : isNew;
            boolean agrees;
            if (shape == Shape.POSITION) {
                agrees = sender.hadNoOutput(run.from(), input);
            } else {
                hash = sender.isStage() ? run.fields().hash(startsBatch ? 1 : hash) : 0;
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
                append(stream, sender, number, shape, run.fields(), local);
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
            if (sender.last == 0) {
                sender.tag.addTo(local.writer().tags(), number).add(EntryTags.FIRST);
            } else {
                local.writer().tagOnly(sender.tag, number);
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
