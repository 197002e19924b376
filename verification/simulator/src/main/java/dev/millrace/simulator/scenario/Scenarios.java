package dev.millrace.simulator.scenario;

import static dev.millrace.simulator.scenario.AppendOps.LARGE;
import static dev.millrace.simulator.scenario.AppendOps.SMALL;
import static dev.millrace.simulator.scenario.AppendOps.abort;
import static dev.millrace.simulator.scenario.AppendOps.abortBatch;
import static dev.millrace.simulator.scenario.AppendOps.add;
import static dev.millrace.simulator.scenario.AppendOps.addOnce;
import static dev.millrace.simulator.scenario.AppendOps.append;
import static dev.millrace.simulator.scenario.AppendOps.batch;
import static dev.millrace.simulator.scenario.AppendOps.closeWriter;
import static dev.millrace.simulator.scenario.AppendOps.drain;
import static dev.millrace.simulator.scenario.AppendOps.produce;
import static dev.millrace.simulator.scenario.AppendOps.receipts;
import static dev.millrace.simulator.scenario.AppendOps.sequence;
import static dev.millrace.simulator.scenario.GroupOps.Handling.ACK;
import static dev.millrace.simulator.scenario.GroupOps.Handling.DELAY;
import static dev.millrace.simulator.scenario.GroupOps.Handling.KEEP;
import static dev.millrace.simulator.scenario.GroupOps.Handling.REJECT;
import static dev.millrace.simulator.scenario.GroupOps.Handling.RELEASE;
import static dev.millrace.simulator.scenario.GroupOps.autoClaimAndAck;
import static dev.millrace.simulator.scenario.GroupOps.claim;
import static dev.millrace.simulator.scenario.GroupOps.deadLettersAfter;
import static dev.millrace.simulator.scenario.GroupOps.poll;
import static dev.millrace.simulator.scenario.GroupOps.readAndAck;
import static dev.millrace.simulator.scenario.GroupOps.removeConsumer;
import static dev.millrace.simulator.scenario.GroupOps.setId;
import static dev.millrace.simulator.scenario.GroupOps.takeOverOnDeath;
import static dev.millrace.simulator.scenario.LogOps.delete;
import static dev.millrace.simulator.scenario.LogOps.follow;
import static dev.millrace.simulator.scenario.LogOps.raiseLastId;
import static dev.millrace.simulator.scenario.LogOps.read;
import static dev.millrace.simulator.scenario.LogOps.retainUnacknowledgedAnd;
import static dev.millrace.simulator.scenario.LogOps.trim;
import static dev.millrace.simulator.scenario.LogOps.trimNodes;
import static dev.millrace.simulator.scenario.Scenario.given;
import static dev.millrace.simulator.scenario.StoreOps.chores;
import static dev.millrace.simulator.scenario.StoreOps.close;
import static dev.millrace.simulator.scenario.StoreOps.createMain;
import static dev.millrace.simulator.scenario.StoreOps.createSpares;
import static dev.millrace.simulator.scenario.StoreOps.deleteSpares;
import static dev.millrace.simulator.scenario.StoreOps.housekeep;
import static dev.millrace.simulator.scenario.StoreOps.sync;
import static dev.millrace.simulator.scenario.StoreOps.useSpares;

import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.stream.Stream;

/** The races that are swept. Each is short, and aimed at one protocol. */
final class Scenarios {
    private static final String RANDOM = "random";
    private static final Map<String, Scenario> FIXED = new LinkedHashMap<>();

    static {
        addLogScenarios();
        addGroupScenarios();
        addLaneScenarios();
        addPolicyScenarios();
        addStoreScenarios();
        OrderScenarios.addTo(FIXED);
        StageOps.addTo(FIXED);
        JoinOps.addTo(FIXED);
        ValueOps.addTo(FIXED);
        LatestOps.addTo(FIXED);
        TransactionOps.addTo(FIXED);
    }

    private Scenarios() {}

    static List<String> names() {
        return Stream.concat(FIXED.keySet().stream(), Stream.of(RANDOM)).toList();
    }

    static Scenario named(String name, SplittableRandom random) {
        return name.equals(RANDOM) ? RandomScenario.from(random) : Objects.requireNonNull(FIXED.get(name), name);
    }

    private static void addLogScenarios() {
        FIXED.put(
                "append",
                given("writer", append(2, SMALL), sync())
                        .and("reader", follow())
                        .race("writer", append(3, SMALL), append(1, LARGE), closeWriter())
                        .race("reader", follow(), poll(9, ACK), append(1, SMALL), follow(), closeWriter()));
        FIXED.put(
                "batch",
                given("writer", append(1, LARGE), sync())
                        .and("reader", follow())
                        .race("writer", batch(4, SMALL), batch(3, LARGE), closeWriter())
                        .race("reader", follow(), append(1, SMALL), follow(), closeWriter()));
        FIXED.put(
                "abort",
                given("writer", append(1, SMALL))
                        .and("reader", follow())
                        .race(
                                "writer",
                                abort(LARGE),
                                append(1, SMALL),
                                abortBatch(4, LARGE),
                                AppendOps.failBatch(),
                                append(1, SMALL),
                                closeWriter())
                        .race("reader", follow(), append(1, SMALL), sync(), closeWriter()));
        FIXED.put(
                "roll",
                given("writer", append(3, LARGE), sync())
                        .and("reader", follow())
                        .race("writer", append(3, LARGE), chores(), append(1, 5 * LARGE), closeWriter())
                        .race("reader", follow(), delete(100), append(1, LARGE), sync(), follow(), closeWriter()));
        FIXED.put(
                "trim",
                given("writer", append(2, LARGE), sync(), append(6, LARGE))
                        .and("worker", follow(), poll(2, KEEP))
                        .race("trimmer", trimNodes(50), trim(80), chores())
                        .race("worker", poll(2, ACK), trim(40), sync())
                        .race("writer", append(2, LARGE), read()));
        FIXED.put(
                "delete",
                given("writer", append(3, LARGE), sync(), append(3, LARGE))
                        .race("deleter", delete(50), delete(0), delete(100), sync())
                        .race("worker", delete(0), poll(9, ACK), trim(50), sync()));
        FIXED.put(
                "retention",
                given("writer", append(8, LARGE), sync(), retainUnacknowledgedAnd(2))
                        .and("worker", poll(4, ACK), poll(1, KEEP))
                        .race("keeper", housekeep(2))
                        .race("worker", claim(1, ACK), poll(1, ACK), housekeep(1))
                        .race("writer", append(2, LARGE)));
        FIXED.put(
                "last-id",
                given("admin", append(2, SMALL), closeWriter())
                        .race("admin", raiseLastId(), add(SMALL))
                        .race("writer", append(1, SMALL), closeWriter()));
    }

    private static void addGroupScenarios() {
        FIXED.put(
                "deliver",
                given("writer", append(3, SMALL), sync(), append(4, LARGE))
                        .race("worker", poll(2, KEEP), poll(2, ACK))
                        .race("client", readAndAck(2), sync())
                        .race("worker#2", poll(3, ACK)));
        // A run moves the cursor as it comes to ordinal 64.
        FIXED.put(
                "run",
                given("worker", append(70, 1), poll(60, ACK))
                        .and("syncer", sync())
                        .race("worker", poll(3, ACK), poll(3, KEEP))
                        .race("syncer", sync())
                        .race("rival", poll(2, ACK), claim(1, ACK)));
        FIXED.put(
                "run-overtaken",
                given("worker", append(9, SMALL), poll(1, ACK), sync())
                        .race("worker", poll(6, ACK))
                        .race("admin", delete(40), trim(60), setId(70), sync()));
        FIXED.put(
                "claim",
                given("slow", append(6, SMALL), poll(5, KEEP), sync())
                        .and("thief", poll(1, KEEP))
                        .race("thief", claim(3, ACK))
                        .race("client", autoClaimAndAck(2), sync())
                        .race("slow", claim(2, KEEP), close(), removeConsumer("slow")));
        FIXED.put(
                "release",
                given("worker", append(5, SMALL), sync())
                        .and("other", poll(1, KEEP))
                        .race("worker", poll(1, RELEASE), poll(2, DELAY))
                        .race("other", poll(2, ACK), housekeep(1), poll(2, ACK)));
        // The first chunk of a pending list ends at ordinal 511.
        FIXED.put(
                "new-chunk",
                given("worker", append(515, 1), poll(509, ACK), sync())
                        .race("worker", poll(1, RELEASE), poll(3, KEEP), chores())
                        .race("other", poll(3, ACK), sync()));
        FIXED.put(
                "pack",
                given("worker", append(516, 1), poll(3, KEEP), poll(508, ACK), poll(3, KEEP), sync())
                        .race("keeper", housekeep(1))
                        .race("worker", claim(1, ACK), claim(1, RELEASE), poll(1, KEEP), sync()));
        // So many survivors that their packed file has three pages.
        FIXED.put(
                "pack-many",
                given("worker", append(514, 1), poll(255, KEEP), poll(259, ACK), sync())
                        .race("keeper", housekeep(1)));
        FIXED.put(
                "set-id",
                given("worker", append(6, SMALL), poll(2, ACK), poll(2, KEEP), sync(), append(1, SMALL))
                        .race("admin", setId(20))
                        .race("worker", claim(1, ACK), poll(2, KEEP), sync()));
        FIXED.put(
                "set-id-twice",
                given("worker", append(4, SMALL), poll(3, ACK), setId(0), poll(1, KEEP))
                        .race("worker", poll(2, ACK), poll(1, KEEP))
                        .race("admin", setId(70), setId(0)));
        FIXED.put(
                "takeover",
                given("keeper", takeOverOnDeath(), append(6, SMALL), sync(), poll(1, ACK))
                        .and("worker", poll(2, KEEP))
                        .race("worker", poll(2, KEEP))
                        .race("keeper", housekeep(1), poll(2, KEEP))
                        .race("worker#2", poll(1, ACK)));
        FIXED.put(
                "reject",
                given("worker", deadLettersAfter(0), append(2, SMALL), sync(), append(2, SMALL))
                        .race("worker", poll(3, REJECT), chores())
                        .race("keeper", poll(1, REJECT), housekeep(1), sync()));
        FIXED.put(
                "redrive",
                given("worker", deadLettersAfter(0), append(4, SMALL), poll(2, REJECT), chores(), housekeep(1), sync())
                        .race("admin", GroupOps.redriveAll())
                        .race("worker", poll(3, ACK)));
        FIXED.put(
                "redrive-trim",
                given("worker", deadLettersAfter(0), append(5, LARGE), poll(2, REJECT), chores(), housekeep(1), sync())
                        .race("admin", GroupOps.redriveAll(), LogOps.trimAll(), sync())
                        .race("trimmer", trim(30), sync(), housekeep(1))
                        .race("worker", poll(1, REJECT), chores(), poll(1, ACK), housekeep(1)));
        FIXED.put(
                "lost-pending",
                given("worker", append(8, LARGE), poll(2, KEEP), poll(2, RELEASE), trim(90), sync())
                        .race("worker", poll(9, ACK), claim(9, ACK))
                        .race("client", autoClaimAndAck(2), readAndAck(2)));
        FIXED.put(
                "no-ack",
                given("writer", append(8, SMALL), sync())
                        .race("client", GroupOps.readWithoutAck(3), sync())
                        .race("worker", poll(2, KEEP), setId(20), poll(2, ACK)));
        FIXED.put(
                "force",
                given("worker", append(516, 1), poll(514, ACK), sync(), housekeep(2))
                        .race("admin", GroupOps.forceAndAck(10), GroupOps.forceAndAck(100), sync())
                        .race("worker", claim(1, KEEP), poll(2, KEEP), housekeep(2)));
        FIXED.put(
                "poison",
                given("worker", deadLettersAfter(2), append(4, SMALL), poll(1, REJECT), chores(), poll(2, KEEP), sync())
                        .race("worker", claim(2, RELEASE), chores())
                        .race("keeper", claim(2, KEEP), claim(2, KEEP), housekeep(1)));
    }

    private static void addPolicyScenarios() {
        FIXED.put(
                "idle-timeout",
                given(
                                "keeper",
                                PolicyOps.configureGroup(settings -> settings.withIdleTimeout(Duration.ofMillis(500))),
                                append(6, SMALL),
                                sync(),
                                poll(1, ACK))
                        .and("slow", poll(2, KEEP))
                        .race("keeper", housekeep(1), poll(2, ACK))
                        .race("slow", poll(2, KEEP), claim(1, ACK)));
        FIXED.put(
                "in-flight",
                given(
                                "worker",
                                PolicyOps.configureGroup(settings -> settings.withMaxInFlight(2)),
                                append(8, SMALL),
                                sync())
                        .race(
                                "worker",
                                poll(5, KEEP),
                                PolicyOps.checkInFlight(),
                                poll(5, KEEP),
                                PolicyOps.checkInFlight())
                        .race("thief", claim(1, ACK), poll(5, KEEP), PolicyOps.checkInFlight()));
        FIXED.put(
                "backlog",
                given("writer", PolicyOps.limitBacklog(3), PolicyOps.offer(2), sync())
                        .race("writer", PolicyOps.offer(3), PolicyOps.offer(2))
                        .race("worker", poll(2, ACK), poll(1, KEEP), sync()));
        FIXED.put(
                "retain-age",
                given("writer", append(8, LARGE), sync())
                        .and(
                                "worker",
                                poll(4, ACK),
                                poll(1, KEEP),
                                PolicyOps.retainUnacknowledged(
                                        settings -> settings.withRetainAge(Duration.ofMillis(500))))
                        .race("keeper", housekeep(2))
                        .race("worker", claim(1, ACK), poll(1, ACK), housekeep(1)));
        FIXED.put(
                "retain-bytes",
                given("writer", append(24, LARGE), sync())
                        .and(
                                "worker",
                                poll(4, ACK),
                                poll(1, KEEP),
                                PolicyOps.retainUnacknowledged(settings -> settings.withRetainBytes(128 << 10)))
                        .race("keeper", housekeep(2))
                        .race("worker", claim(1, ACK), poll(3, ACK), housekeep(1)));
        FIXED.put(
                "clock-step",
                given(
                                "keeper",
                                PolicyOps.retainADay(),
                                PolicyOps.configureGroup(settings -> settings.withIdleTimeout(Duration.ofMillis(500))),
                                append(4, SMALL),
                                sync())
                        .race(
                                "keeper",
                                PolicyOps.duringClockStep(365, poll(1, DELAY), poll(1, KEEP), housekeep(2)),
                                housekeep(1))
                        .race(
                                "newcomer",
                                PolicyOps.duringClockStep(-365, add(SMALL), poll(1, KEEP)),
                                PolicyOps.duringClockStep(365, close(), housekeep(1))));
        FIXED.put(
                "configure",
                given("worker", append(2, SMALL), sync())
                        .race("admin", takeOverOnDeath(), deadLettersAfter(3))
                        .race("worker", poll(2, ACK), sync()));
        FIXED.put(
                "loop",
                given("writer", append(4, SMALL), sync())
                        .race("looper", PolicyOps.loopOnce(), housekeep(1), PolicyOps.loopOnce())
                        .race("worker", poll(2, ACK), sync()));
    }

    private static void addLaneScenarios() {
        FIXED.put(
                "sequencing",
                given("producer", produce("a", 2, SMALL), sync(), produce("a", 1, SMALL), produce("b", 1, LARGE))
                        .race("writer", drain(1), append(1, SMALL), closeWriter())
                        .race("producer", produce("a", 2, LARGE), receipts("a"))
                        .race("standby", sequence(), sync()));
        FIXED.put(
                "lane-roll",
                given("producer", produce("a", 3, LARGE))
                        .race("producer", produce("a", 2, LARGE), produce("new", 1, SMALL), close())
                        .race("standby", sequence(), trim(100), sync(), produce("a", 1, SMALL)));
        FIXED.put(
                "idle-lane",
                given("producer", produce("a", 2, SMALL), AppendOps.closeProducer("a"), sequence())
                        .and("keeper", housekeep(19))
                        .race("keeper", housekeep(1))
                        .race("producer", produce("a", 2, SMALL), receipts("a"), sync())
                        .race("standby", sequence(), sync()));
        FIXED.put(
                "relay",
                given("writer", append(1, SMALL))
                        .race("client", add(SMALL), addOnce("k", SMALL))
                        .race("writer", drain(4), closeWriter())
                        .race("other", addOnce("k", SMALL)));
        FIXED.put(
                "stand-in",
                given("writer", append(1, SMALL), produce("a", 1, SMALL))
                        .race("client", add(SMALL), produce("b", 2, LARGE), addOnce("k", SMALL))
                        .race("writer", housekeep(1), batch(2, SMALL), add(SMALL), append(1, LARGE), closeWriter())
                        .race("standby", sequence(), sync()));
        FIXED.put(
                "keys",
                given("client", addOnce("a", LARGE), sync(), addOnce("b", LARGE), addOnce("c", LARGE))
                        .race("client", addOnce("d", LARGE), addOnce("e", LARGE), trim(100), sync())
                        .race("other", addOnce("d", LARGE), addOnce("a", LARGE), addOnce("f", SMALL)));
    }

    private static void addStoreScenarios() {
        FIXED.put(
                "reserve",
                given("writer", append(2, LARGE), sync())
                        .race("admin", StoreOps.reserve(50_000), setId(0))
                        .race("writer", append(5, LARGE), chores(), sync(), closeWriter())
                        .race("worker", poll(3, ACK), trim(50), poll(2, KEEP), sync()));
        FIXED.put(
                "reserved",
                given("admin", StoreOps.reserve(50_000), append(4, LARGE), close())
                        .race("worker", poll(3, ACK), sync(), close())
                        .race("worker#2", readAndAck(2), append(1, 5 * LARGE), closeWriter()));

        FIXED.put(
                "checkpoint",
                given("worker", append(2, LARGE), sync(), produce("a", 2, SMALL), drain(1), append(3, LARGE))
                        .and("worker", poll(3, ACK), poll(2, KEEP), delete(30))
                        .race("syncer", sync())
                        .race("worker", produce("a", 1, SMALL), drain(1), claim(1, ACK), poll(2, KEEP), sync()));
        FIXED.put(
                "close",
                given("leaver", append(4, LARGE), produce("a", 1, SMALL), poll(2, ACK), poll(1, KEEP))
                        .race("leaver", close())
                        .race("joiner", poll(1, ACK), add(SMALL), sync(), close()));
        FIXED.put(
                "reopen",
                given("first", append(3, SMALL), poll(1, KEEP), close())
                        .race("first", append(1, SMALL), poll(2, ACK), close())
                        .race("second", poll(1, KEEP), trim(50)));
        FIXED.put(
                "create",
                Scenario.onEmptyDirectory()
                        .race("first", createMain())
                        .race("second", createMain().then(add(SMALL)).then(sync())));
        FIXED.put(
                "new-name",
                given("admin", sync(), StoreOps.createBareSpare(), add(SMALL)).race("syncer", sync()));
        FIXED.put(
                "new-group",
                given("admin", add(SMALL), sync())
                        .race("admin", createSpares(), add(SMALL))
                        .race("user", useSpares(), sync()));
        FIXED.put(
                "new-group-in-sync",
                given("admin", add(SMALL), add(SMALL))
                        .race("syncer", sync())
                        .race("admin", StoreOps.createSpareGroup(), useSpares()));
        // A store's first name is flushed at once, so the deletion is the first change that is not.
        FIXED.put(
                "drop-first",
                Scenario.onEmptyDirectory()
                        .and("first", StoreOps.createBareSpare())
                        .and("second", StoreOps.flushNames())
                        .race("first", StoreOps.deleteBareSpare())
                        .race("second", StoreOps.deleteBareSpare()));
        FIXED.put(
                "drop-and-create",
                given("admin", StoreOps.createBareSpare(), StoreOps.syncAll(), StoreOps.deleteBareSpare())
                        .race("admin", StoreOps.createSpareGroup())
                        .race("syncer", StoreOps.flushNames()));
        FIXED.put(
                "drop-synced",
                given("admin", createSpares(), useSpares(), StoreOps.syncAll())
                        .race("admin", deleteSpares(), housekeep(1))
                        .race("user", useSpares(), close()));
        FIXED.put(
                "drop",
                given("admin", append(3, SMALL), createSpares())
                        .and("user", useSpares())
                        .race("admin", deleteSpares())
                        .race("user", useSpares(), housekeep(1), sync()));
    }
}
