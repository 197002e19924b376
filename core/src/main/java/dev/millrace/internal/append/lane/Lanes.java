package dev.millrace.internal.append.lane;

import dev.millrace.Name;
import dev.millrace.ProducerInfo;
import dev.millrace.internal.catalogue.Catalogue;
import dev.millrace.internal.catalogue.Scope;
import dev.millrace.internal.log.StreamLog;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The lanes of one stream. Those that this process has used stay mapped as long as the stream does. Thread-safe. */
public final class Lanes implements AutoCloseable {
    private final StreamLog stream;
    private final Catalogue catalogue;

    private final Map<Long, Lane> open = new HashMap<>();
    private List<Lane> listed = List.of();
    private long listedVersion = -1;

    public Lanes(StreamLog stream, Catalogue catalogue) {
        this.stream = stream;
        this.catalogue = catalogue;
    }

    /** Changes whenever a lane may have been added. */
    public long version() {
        return catalogue.version();
    }

    /** Valid while the stream is pinned. */
    public synchronized Lane get(long serial) {
        Lane lane = open.get(serial);
        if (lane == null) {
            lane = Lane.open(stream, serial, () -> describe(serial));
            try {
                if (stream.store().isReadOnly() && !stream.isRecovered()) {
                    lane.log().showOnlySoundPrefix();
                }
            } catch (RuntimeException e) {
                lane.close();
                throw e;
            }
            open.put(serial, lane);
        }
        return lane;
    }

    /** Producers' lanes, then relays. */
    public synchronized List<Lane> all() {
        long version = catalogue.version();
        if (version != listedVersion) {
            listed = Stream.of(Scope.producersOf(stream.serial()), Scope.relaysOf(stream.serial()))
                    .flatMap(scope -> catalogue.list(scope).values().stream())
                    .map(this::get)
                    .toList();
            listedVersion = version;
        }
        return listed;
    }

    /** Those that this process has mapped. */
    public synchronized List<Lane> opened() {
        return List.copyOf(open.values());
    }

    public List<ProducerInfo> producers() {
        List<ProducerInfo> producers = new ArrayList<>();
        catalogue.list(Scope.producersOf(stream.serial())).forEach((name, serial) -> {
            Lane lane = get(serial);
            long sequenced = lane.sequenced();
            long firstWaiting = lane.firstOrdinalAbove(sequenced);
            producers.add(new ProducerInfo(
                    name,
                    lane.lastAccepted(),
                    sequenced,
                    lane.log().lastOrdinal() + 1 - firstWaiting,
                    lane.log().writerRole().holder()));
        });
        return producers;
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
