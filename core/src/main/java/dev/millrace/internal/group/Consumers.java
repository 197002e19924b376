package dev.millrace.internal.group;

import dev.millrace.ConsumerGroup;
import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.internal.catalogue.Catalogue;
import dev.millrace.internal.catalogue.Scope;
import dev.millrace.internal.offheap.RoleLock;
import dev.millrace.internal.platform.Role;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.NavigableMap;
import java.util.function.BiFunction;
import java.util.function.ToLongFunction;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/** A group's consumers. The catalogue gives each name a seat from 1, which is reused once the consumer is deleted. */
public final class Consumers {
    private final GroupFiles group;
    private final Catalogue catalogue;
    private final Scope scope;

    Consumers(GroupFiles group, Catalogue catalogue) {
        this.group = group;
        this.catalogue = catalogue;
        this.scope = Scope.consumersOf(group.serial());
    }

    /** The consumer's seat, or 0. */
    public int find(Name name) {
        Long seat = catalogue.serialOf(scope, name);
        return seat == null ? 0 : seat.intValue();
    }

    public int findOrCreate(Name name) {
        int seat = find(name);
        while (seat == 0) {
            create(name);
            seat = find(name);
        }
        return seat;
    }

    /** False if it exists. */
    public boolean create(Name name) {
        Catalogue.checkName(name);
        return find(name) == 0
                && catalogue.lock().call(() -> {
                    group.requireNotDeleted();
                    if (find(name) != 0) {
                        return false;
                    }
                    int seat = lowestFreeSeat();
                    UnsafeBuffer record = new UnsafeBuffer(new byte[GroupControl.CONSUMER_BYTES]);
                    record.putLong(GroupControl.SEEN, group.now());
                    record.putLong(GroupControl.ACTIVE, -1);
                    // Through the file, since the page may still be a hole and the disk may be full.
                    Path file = group.control().region().path();
                    group.store().disk().write(file, GroupControl.consumerOffset(seat), record.byteArray());
                    group.store().disk().delete(Notes.errorFile(group, seat));
                    group.store().flush(file);
                    catalogue.bind(scope, seat, name);
                    return true;
                });
    }

    private int lowestFreeSeat() {
        BitSet taken = new BitSet();
        all().values().forEach(seat -> taken.set(seat.intValue()));
        int seat = taken.nextClearBit(1);
        if (seat > ConsumerGroup.MAX_CONSUMERS) {
            throw new MillraceException(
                    MillraceException.Reason.TOO_LARGE,
                    "The %s has %d consumers, which is the limit. Remove those that are no longer used."
                            .formatted(group.description(), ConsumerGroup.MAX_CONSUMERS));
        }
        return seat;
    }

    /** Takes the consumer's role, and gives {@code use} its seat and the role to keep. */
    public <T> T attach(Name name, BiFunction<Integer, RoleLock.Held, T> use) {
        while (true) {
            int seat = findOrCreate(name);
            RoleLock.Held role = roleOf(seat).take(() -> {}, "Close it there, or attach under another name.");
            try {
                if (find(name) == seat) {
                    return use.apply(seat, role);
                }
            } catch (RuntimeException e) {
                role.close();
                throw e;
            }
            role.close();
        }
    }

    /** Deletes a consumer after {@code clear} has dealt with its records. Returns what that returned, or 0. */
    public long delete(Name name, ToLongFunction<Integer> clear) {
        return catalogue.lock().call(() -> {
            int seat = find(name);
            if (seat == 0) {
                return 0L;
            }
            RoleLock.Held role = roleOf(seat).take(() -> {}, "Close it there before you delete it.");
            try {
                long cleared = clear.applyAsLong(seat);
                catalogue.unbind(scope, seat);
                return cleared;
            } finally {
                role.close();
            }
        });
    }

    public NavigableMap<Name, Long> all() {
        return catalogue.list(scope);
    }

    @Nullable
    Name nameOf(int seat) {
        return catalogue.nameOf(scope, seat);
    }

    /** Changes whenever a consumer may have been added or deleted. */
    long version() {
        return catalogue.version();
    }

    Role roleOf(int seat) {
        return group.store()
                .role(
                        group.serial(),
                        seat,
                        group.control().region().buffer(),
                        GroupControl.consumerOffset(seat),
                        () -> "consumer '%s' of %s".formatted(nameOf(seat), group.description()));
    }
}
