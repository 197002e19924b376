package dev.millrace.internal.store.stream;

import dev.millrace.Name;
import dev.millrace.RoleHolder;
import dev.millrace.internal.append.lane.Lane;
import dev.millrace.internal.append.lane.Lanes;
import dev.millrace.internal.append.lane.LetterLanes;
import dev.millrace.internal.catalogue.Binding;
import dev.millrace.internal.catalogue.Catalogue;
import dev.millrace.internal.catalogue.Scope;
import dev.millrace.internal.durability.StreamParts;
import dev.millrace.internal.durability.StreamSync;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.offheap.RoleLock;
import dev.millrace.internal.threads.Independent;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;

/** Removes the lanes of one stream's idle producers. For the housekeeper. */
final class IdleLanes {
    // With more lanes than this, an idle one goes at once.
    private static final int CROWDED = 256;
    private static final int REMOVALS_PER_ROUND = 256;

    private final StoreParts store;
    private final Catalogue catalogue;
    private final StreamLog log;
    private final Lanes lanes;
    private final StreamSync sync;
    private final Producers producers;
    private final Scope scope;
    // Each lane's last number at the previous sweep.
    private Map<Long, Long> sweptNumbers = Map.of();

    IdleLanes(StoreParts store, StreamParts stream, StreamSync sync, Producers producers) {
        this.producers = producers;
        this.store = store;
        this.catalogue = store.catalogue();
        this.log = stream.log();
        this.lanes = stream.lanes();
        this.sync = sync;
        this.scope = Scope.producersOf(log.serial());
    }

    /** Removes lanes that have stood still since the previous sweep, and remembers their producers' numbers. */
    void sweep() {
        Map<Long, Long> numbers = new HashMap<>();
        lanes.forEach(lane -> numbers.put(lane.log().serial(), lane.sequenced()));
        Map<Long, Long> before = sweptNumbers;
        sweptNumbers = numbers;
        // The death of a holder stays on record for as long as there is room.
        retire(lane -> !producers.keepsIdleLanes()
                && !lane.log().writerRole().isClaimed()
                && Objects.equals(before.get(lane.log().serial()), lane.sequenced()));
    }

    /** Removes the lanes of deleted groups, and any idle one if there are many. Returns whether more may be left. */
    boolean tidy() {
        boolean crowded = lanes.serials().size() > CROWDED;
        if (crowded) {
            sync.syncIfChanged();
        }
        return retire(lane -> crowded);
    }

    private boolean retire(Predicate<Lane> isIdle) {
        int[] removed = {0};
        Independent.forEach(lanes.serials(), serial -> {
            Name name = removed[0] < REMOVALS_PER_ROUND ? catalogue.nameOf(scope, serial) : null;
            long group = LetterLanes.groupOf(name);
            // A group finds its letters by its lane's serial.
            if (name != null && (group == LetterLanes.NO_GROUP || catalogue.streamOf(group) == null)) {
                lanes.use(
                        serial,
                        lane -> removed[0] += (group != LetterLanes.NO_GROUP || isIdle.test(lane))
                                        && tryRetire(name, lane, group == LetterLanes.NO_GROUP)
                                ? 1
                                : 0);
            }
        });
        return removed[0] == REMOVALS_PER_ROUND;
    }

    private boolean tryRetire(Name name, Lane lane, boolean remembers) {
        long serial = lane.log().serial();
        RoleHolder holder = lane.log().writerRole().holder();
        // A stage that died as the writer may have published more than its lane knows, and a standby keeps the lane
        // mapped.
        return !lane.numbering().isStage()
                && !lane.hasInbox()
                && (holder == null || !holder.alive())
                && lane.isSpent()
                && store.directories().tryChange(() -> {
                    // One that yields, so that a producer which is starting waits for it.
                    try (RoleLock.Held role = lane.log().writerRole().tryTake(true)) {
                        if (role == null || !lane.isSpent() || !lanes.isNamed(serial)) {
                            return false;
                        }
                        store.directories()
                                .removeChild(
                                        scope, serial, remembers ? producers.memoryOf(name, lane) : new Binding[0]);
                        return true;
                    }
                });
    }
}
