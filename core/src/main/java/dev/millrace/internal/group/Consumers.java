package dev.millrace.internal.group;

import dev.millrace.ConsumerGroup;
import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.RoleHolder;
import dev.millrace.internal.catalogue.Binding;
import dev.millrace.internal.catalogue.Catalogue;
import dev.millrace.internal.catalogue.Scope;
import dev.millrace.internal.context.StoreContext;
import dev.millrace.internal.files.Failures;
import dev.millrace.internal.files.Notes;
import dev.millrace.internal.group.control.Seat;
import dev.millrace.internal.group.control.Seats;
import dev.millrace.internal.group.delivery.GroupSteps;
import dev.millrace.internal.group.pending.Chunks;
import dev.millrace.internal.group.pending.InFlight;
import dev.millrace.internal.group.pending.SlotCursor;
import dev.millrace.internal.group.slot.SlotState;
import dev.millrace.internal.locks.Role;
import dev.millrace.internal.offheap.RoleLock;
import dev.millrace.internal.threads.Words;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A group's consumers. The catalogue gives each name a seat from 1, which is reused once the consumer is deleted. */
public final class Consumers implements AutoCloseable {
    // So that a full table is not searched again for each new name.
    private static final int RECLAIMED_AT_ONCE = 64;

    /** What a consumer that is not attached holds. It is right while its seat has had these calls and no other change. */
    public record Allowance(InFlight inFlight, long calls, long history) {}

    private final Chunks chunks;
    private final StoreContext store;
    private final long group;
    private final Supplier<String> groupDescription;
    private final Notes errors;
    private final Seats seats;
    private final Map<Integer, Allowance> allowances = new ConcurrentHashMap<>();
    private final Catalogue catalogue;
    private final Scope scope;

    Consumers(Chunks chunks, Catalogue catalogue, long group, Supplier<String> groupDescription) {
        this.chunks = chunks;
        this.store = chunks.log().store();
        this.catalogue = catalogue;
        this.group = group;
        this.groupDescription = groupDescription;
        this.scope = Scope.consumersOf(group);
        this.seats = new Seats(store, chunks.control().region(), group);
        this.errors = new Notes(store.disk(), chunks.directory(), Notes.Kind.ERROR);
    }

    /** Each consumer's last error, by seat. */
    public Notes errors() {
        return errors;
    }

    /** Only a consumer that has been attached can have one, which spares the others a system call. */
    public @Nullable String lastErrorOf(int seat) {
        return seat(seat).attachments() == 0 ? null : errors.readText(seat);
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
                    if (chunks.isDeleted()) {
                        throw Failures.deleted(groupDescription.get());
                    }
                    if (find(name) != 0) {
                        return false;
                    }
                    int seat = lowestFreeSeat();
                    errors.deletePage(seat);
                    seats.reset(seat);
                    if (catalogue.mayDeferFlush()) {
                        catalogue.expectUnflushed();
                        catalogue.bindUnflushed(scope, seat, name);
                    } else {
                        catalogue.bind(scope, seat, name);
                    }
                    return true;
                });
    }

    private int lowestFreeSeat() {
        BitSet taken = new BitSet();
        Arrays.stream(catalogue.serialsIn(scope)).forEach(seat -> taken.set((int) seat));
        int seat = taken.nextClearBit(1);
        seat = seat > ConsumerGroup.MAX_CONSUMERS ? reclaimIdle() : seat;
        if (seat == 0) {
            throw new MillraceException(
                    MillraceException.Reason.TOO_LARGE,
                    "The %s has %d consumers, which is the limit, and each is attached or has entries pending. Claim those entries, or remove some consumers."
                            .formatted(groupDescription.get(), ConsumerGroup.MAX_CONSUMERS));
        }
        return seat;
    }

    /** Deletes the longest unseen of the consumers that hold nothing and are not attached. Returns a seat so freed, or 0. */
    private int reclaimIdle() {
        BitSet holding = holdingSeats();
        List<RoleLock.Held> roles = new ArrayList<>();
        try {

            long[] seenAt = IntStream.rangeClosed(0, ConsumerGroup.MAX_CONSUMERS)
                    .mapToLong(seat -> seat(seat).seenAtMillis())
                    .toArray();
            List<Binding> removals = new ArrayList<>();
            for (int seat : IntStream.rangeClosed(1, ConsumerGroup.MAX_CONSUMERS)
                    .filter(seat -> !holding.get(seat))
                    .boxed()
                    .sorted(Comparator.comparingLong(seat -> seenAt[seat]))
                    .toList()) {
                RoleLock.Held role = roles.size() < RECLAIMED_AT_ONCE ? tryBorrowRole(seat) : null;
                if (role != null) {
                    roles.add(role);
                    removals.add(new Binding(scope, seat, null));
                }
            }
            // Again, now that none of them can attach.
            BitSet holdingNow = holdingSeats();
            removals.removeIf(removal -> holdingNow.get((int) removal.serial()));
            if (removals.isEmpty()) {
                return 0;
            }
            catalogue.append(removals.toArray(Binding[]::new));
            return (int) removals.get(0).serial();
        } finally {
            roles.forEach(RoleLock.Held::close);
        }
    }

    /** For recovery: a power loss can take a new consumer's name, and keep its records. */
    public void releaseNameless(GroupSteps steps) {
        holdingSeats().stream()
                .filter(seat -> seat > 0 && nameOf(seat) == null)
                .forEach(seat -> steps.clearConsumer(seat, false));
    }

    /** After a reboot: a new consumer's name can be on the device without its seat. */
    public void resetBlankSeats() {
        for (long seat : catalogue.serialsIn(scope)) {
            if (seat((int) seat).isBlank()) {
                seats.reset((int) seat);
            }
        }
    }

    private BitSet holdingSeats() {
        BitSet holding = new BitSet();
        SlotCursor slots = new SlotCursor(chunks);
        try {
            for (long ordinal = slots.next(0); ordinal != SlotCursor.NONE; ordinal = slots.next(ordinal + 1)) {
                holding.set(SlotState.kind(slots.state()) == SlotState.PENDING ? SlotState.consumer(slots.state()) : 0);
            }
            return holding;
        } finally {
            slots.unpin();
        }
    }

    /** For one call. The pending list is searched only if someone else may have given this consumer entries since the last. */
    public Allowance borrowAllowance(int seat, int limit) {
        long calls = seat(seat).countCall();
        // Attached consumers count no calls.
        boolean counted = !roleOf(seat).isClaimed();
        long history = counted ? chunks.control().settingsVersion() + seat(seat).attachments() : -1;
        Allowance last = allowances.remove(seat);
        InFlight inFlight = counted && last != null && last.calls == calls && last.history == history
                ? last.inFlight
                : new InFlight(chunks, seat);
        inFlight.setLimit(limit, false);
        return new Allowance(inFlight, calls + 2, history);
    }

    public void handBack(int seat, Allowance allowance) {
        if (seat(seat).countCall() + 1 == allowance.calls) {
            allowances.put(seat, allowance);
        }
    }

    public Seat seat(int seat) {
        return seats.get(seat);
    }

    /** Takes the consumer's role, and gives {@code use} its seat and the role to keep. */
    public <T> T attach(Name name, BiFunction<Integer, RoleLock.Held, T> use) {
        while (true) {
            int seat = findOrCreate(name);
            RoleLock.Held role = takeRole(seat, "Close it there, or attach under another name.");
            try {
                if (find(name) == seat) {
                    return use.apply(seat, role);
                }
            } catch (RuntimeException | Error e) {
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
            RoleLock.Held role = takeRole(seat, "Close it there before you delete it.");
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
    public Name nameOf(int seat) {
        return catalogue.nameOf(scope, seat);
    }

    /** Changes whenever a consumer may have been added or deleted. */
    public long version() {
        return catalogue.version();
    }

    public int count() {
        return catalogue.count(scope);
    }

    /** A word that changes when an attached consumer dies. It costs a system call for each that is attached. */
    long deaths() {
        long dead = 0;
        for (long seat : catalogue.serialsIn(scope)) {
            RoleHolder holder = seat((int) seat).attachments() == 0
                    ? null
                    : roleOf((int) seat).holder();
            dead = holder == null || holder.alive() ? dead : Words.mix(dead, seat);
        }
        // Read after the holders, who may have taken over from ones that died.
        return Words.mix(dead, chunks.control().deaths());
    }

    /** Null if the role is held. */
    public RoleLock.@Nullable Held tryBorrowRole(int seat) {
        RoleLock.Held role = roleOf(seat).tryTake(true);
        return role == null ? null : noteAnyDeath(role);
    }

    private RoleLock.Held takeRole(int seat, String remedy) {
        return noteAnyDeath(roleOf(seat).take(() -> {}, remedy));
    }

    /** Taking a role wipes out the sign that its holder has died. */
    private RoleLock.Held noteAnyDeath(RoleLock.Held role) {
        if (role.followsDeath()) {
            chunks.control().countDeath();
        }
        return role;
    }

    /** To ask who holds it. Take it through this class, which counts deaths. */
    public Role roleOf(int seat) {
        return seat(seat)
                .role(store, group, seat, () -> "consumer '%s' of %s".formatted(nameOf(seat), groupDescription.get()));
    }

    @Override
    public void close() {
        seats.close();
    }
}
