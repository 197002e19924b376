package dev.millrace.bench.scenario;

import dev.millrace.bench.run.Harness;
import java.io.IOException;
import java.util.Locale;

/** The benchmarks, in the order in which they run. */
public enum Scenario {
    ONE_WAY(OneWay::run),
    UNTUNED(OneWay::untuned),
    TAIL(Tail::run),
    FIRST_DELIVERY(Tail::firstDelivery),
    WAKING(Waking::run),
    APPEND_REPLAY(AppendReplay::run),
    MIXED(AppendReplay::mixed),
    RECORDS(AppendReplay::records),
    APPEND_TAIL(Latency::appendTail),
    DELIVER(Throughput::deliver),
    ORDERED(Orders::ordered),
    FILTER(Orders::filter),
    SCHEDULE(Orders::schedule),
    FIND(Finding::find),
    INDEX_COST(Finding::cost),
    PRODUCERS(Throughput::producers),
    FAILOVER(Failover::run),
    STAGE(Stages::hop),
    STAGE_SLEEPING(Stages::sleeping),
    SNAPSHOT(Stages::snapshot),
    STAGE_FAILOVER(Failover::ofStage),
    RESUME(Stages::resume),
    RESTORE(Stages::restore),
    CLUSTER(Clusters::commit),
    CLUSTER_PIPELINE(Clusters::pipeline),
    CLUSTER_QUIET(Clusters::quiet),
    CLUSTER_GROUPS(Clusters::groups),
    CLUSTER_GROWTH(Clusters::growth),
    ARCHIVE(History::run),
    SEEK(StoreSize::seek),
    FOOTPRINT(StoreSize::footprint),
    OPEN(StoreSize::open),
    QUIET(StoreSize::quiet),
    ALLOCATION(HotCallAllocation::run),
    SCALING(Scaling::run);

    @SuppressWarnings("ImmutableEnumChecker") // Each is a reference to a static method.
    private final Body body;

    Scenario(Body body) {
        this.body = body;
    }

    public void run(Harness harness) throws IOException, InterruptedException {
        body.run(harness);
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    private interface Body {
        void run(Harness harness) throws IOException, InterruptedException;
    }
}
