package dev.millrace.internal.append.lane;

import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.internal.append.inbox.Inbox;
import dev.millrace.internal.catalogue.Catalogue;
import dev.millrace.internal.catalogue.Scope;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.offheap.Mappings;
import dev.millrace.internal.threads.Independent;
import java.util.Arrays;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The lanes of one stream. Those that this process has used stay mapped, unless there are too many. Thread-safe. */
public final class Lanes implements AutoCloseable {
    static final int MOST_MAPPED = 4096;

    private final StreamLog stream;
    private final Catalogue catalogue;
    private final Map<Long, Lane> open = new LinkedHashMap<>();
    private List<Long> listed = List.of();
    private int listedProducers;
    private long listedVersion = -1;
    private volatile boolean hasHadInbox;

    public Lanes(StreamLog stream, Catalogue catalogue) {
        this.stream = stream;
        this.catalogue = catalogue;
    }

    StreamLog stream() {
        return stream;
    }

    /** Changes whenever a lane may have been added or removed. */
    public long version() {
        return catalogue.version();
    }

    /** The lane with a reference that the caller must close; null if it has been removed. */
    public synchronized @Nullable Lane pin(long serial) {
        Lane lane = open.get(serial);
        if (lane == null) {
            makeRoom();
            lane = map(serial);
            if (lane == null) {
                return null;
            }
            open.put(serial, lane);
            hasHadInbox = hasHadInbox || lane.hasInbox();
        }
        return !lane.log().isDeleted() && lane.tryRetain() ? lane : null;
    }

    private void makeRoom() {
        for (Iterator<Lane> oldest = open.values().iterator();
                (open.size() >= MOST_MAPPED || Mappings.areCrowded()) && oldest.hasNext(); ) {
            if (oldest.next().closeIfUnshared()) {
                oldest.remove();
            }
        }
    }

    private @Nullable Lane map(long serial) {
        try (Lane lane = Lane.open(stream, serial, () -> describe(serial))) {
            if (stream.store().isReadOnly() && !stream.isRecovered()) {
                lane.log().showOnlySoundPrefix();
            }
            lane.retain();
            return lane;
        } catch (MillraceException e) {
            if (isNamed(serial)) {
                throw e;
            }
            return null;
        }
    }

    public boolean isNamed(long serial) {
        return catalogue.nameOf(Scope.producersOf(stream.serial()), serial) != null
                || catalogue.nameOf(Scope.relaysOf(stream.serial()), serial) != null;
    }

    /** Producers' lanes, then relays. */
    public synchronized List<Long> serials() {
        long version = catalogue.version();
        if (version != listedVersion) {
            listed = Stream.of(Scope.producersOf(stream.serial()), Scope.relaysOf(stream.serial()))
                    .flatMap(scope -> Arrays.stream(catalogue.serialsIn(scope)).boxed())
                    .toList();
            listedProducers = listed.size() - relays().length;
            listedVersion = version;
        }
        return listed;
    }

    /** Whether there is no lane, and none that has been removed is still mapped. */
    public synchronized boolean areGone() {
        return serials().isEmpty() && open.isEmpty();
    }

    public synchronized int producerCount() {
        serials();
        return listedProducers;
    }

    /** Whether a lane that this process has used may be filled by a producer that rings no bell. */
    public boolean mayHaveInbox() {
        return hasHadInbox;
    }

    /** Whether any lane holds an entry that has not been drained, or has a fault for the drain to report. */
    public boolean hasWaiting() {
        for (long serial : serials()) {
            try (Lane lane = pin(serial)) {
                if (lane != null
                        && (lane.hasInbox()
                                ? lane.askInbox(Inbox::hasWaiting, true)
                                : lane.log().lastOrdinal() > lane.drained())) {
                    return true;
                }
            } catch (MillraceException fault) {
                return true;
            }
        }
        return false;
    }

    public long[] relays() {
        return catalogue.serialsIn(Scope.relaysOf(stream.serial()));
    }

    /** One that fails does not keep {@code action} from the others. */
    public void forEach(Consumer<Lane> action) {
        Independent.forEach(serials(), serial -> use(serial, action));
    }

    /** Does nothing if the lane has been removed, or is meanwhile. */
    public void use(long serial, Consumer<Lane> action) {
        try (Lane lane = pin(serial)) {
            if (lane != null) {
                action.accept(lane);
            }
        } catch (MillraceException e) {
            if (isNamed(serial)) {
                throw e;
            }
        }
    }

    /** Unmaps removed lanes and trimmed segments and, with {@code idleToo}, the segments that have gone unused. */
    public synchronized void unmap(boolean idleToo) {
        open.values().removeIf(lane -> lane.log().isDeleted() && lane.closeIfUnshared());
        open.values().forEach(lane -> lane.log().segments().unmap(idleToo));
    }

    private String describe(long serial) {
        Name name = catalogue.nameOf(Scope.producersOf(stream.serial()), serial);
        return (name == null ? "a relay" : "producer '" + name + "'") + " of " + stream.description();
    }

    @Override
    public synchronized void close() {
        open.values().forEach(Lane::close);
        open.clear();
    }
}
