package dev.millrace.internal.store.local;

import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.internal.append.SharedWriter;
import dev.millrace.internal.append.lane.Lane;
import dev.millrace.internal.append.lane.Numbering;
import dev.millrace.internal.append.lane.Resting;
import dev.millrace.internal.catalogue.Binding;
import dev.millrace.internal.catalogue.Scope;
import dev.millrace.internal.durability.StreamParts;
import dev.millrace.internal.durability.StreamSync;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.store.stream.Producers;
import dev.millrace.internal.store.stream.StoreParts;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Producers whose numbers are in their lanes or, once those have been removed, in the catalogue. */
final class LocalProducers extends Producers {
    LocalProducers(StoreParts store, StreamParts stream, StreamSync sync, SharedWriter writer) {
        super(store, stream, sync, writer);
    }

    @Override
    public Name ownName(Name name) {
        return name;
    }

    @Override
    public Name sharedName(Name name) {
        return name;
    }

    @Override
    protected boolean isEverywhere(StreamLog input) {
        return false;
    }

    @Override
    protected boolean exists(Name name) {
        return laneOf(name) != 0 || restingOf(name) != null;
    }

    @Override
    protected void create(Name name) {
        store.directories().createChild(log, scope, created -> name, created -> {
            Resting earlier = restingOf(name);
            if (earlier != null) {
                createLane(name, created, earlier.numbering(), 0, earlier.lastNumber());
            } else {
                createLane(name, created, new Numbering(Numbering.Kind.PRODUCER, created, 0), 0, 0);
            }
        });
    }

    @Override
    protected boolean renumber(
            Name name, long serial, Numbering.Kind kind, long label, long lastNumber, boolean moves) {
        return store.directories().change(() -> {
            log.requireNotDeleted();
            if (laneOf(name) != serial) {
                return false;
            }
            Resting earlier = restingOf(name);
            long producer =
                    earlier != null ? earlier.numbering().producer() : serial != 0 ? serial : catalogue.newSerial();
            replaceLane(
                    serial,
                    new Resting(new Numbering(kind, producer, label), lastNumber, StreamId.MIN)
                            .toBindings(log.serial(), name));
            return true;
        });
    }

    @Override
    protected boolean forget(Name name) {
        return store.directories().change(() -> {
            Scope resting = Scope.restingOf(log.serial());
            boolean existed = exists(name);
            replaceLane(
                    laneOf(name),
                    new Binding(resting, Objects.requireNonNullElse(catalogue.serialOf(resting, name), 0L), null));
            return existed;
        });
    }

    private void replaceLane(long serial, Binding... memory) {
        if (serial == 0) {
            catalogue.append(memory);
        } else {
            whileSpent(serial, () -> store.directories().removeChild(scope, serial, memory));
        }
    }

    @Override
    protected @Nullable Resting restingOf(Name name) {
        return Resting.find(catalogue, log.serial(), name);
    }

    @Override
    protected Binding[] memoryOf(Name name, Lane lane) {
        Resting earlier = restingOf(name);
        return earlier != null && earlier.lastNumber() == lane.sequenced()
                ? new Binding[0]
                : Resting.of(lane).toBindings(log.serial(), name);
    }

    @Override
    protected boolean keepsIdleLanes() {
        return false;
    }
}
