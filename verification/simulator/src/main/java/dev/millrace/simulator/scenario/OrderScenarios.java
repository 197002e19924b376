package dev.millrace.simulator.scenario;

import static dev.millrace.simulator.scenario.AppendOps.LARGE;
import static dev.millrace.simulator.scenario.AppendOps.SMALL;
import static dev.millrace.simulator.scenario.KeyOps.handle;
import static dev.millrace.simulator.scenario.Scenario.given;
import static dev.millrace.simulator.scenario.ScheduleOps.cancel;
import static dev.millrace.simulator.scenario.ScheduleOps.drainAfter;
import static dev.millrace.simulator.scenario.ScheduleOps.schedule;
import static dev.millrace.simulator.scenario.StoreOps.housekeep;
import static dev.millrace.simulator.scenario.StoreOps.syncAll;

import java.util.Map;

/** The scenarios of ordered groups and scheduled entries. */
final class OrderScenarios {
    private static final int PART_OF_A_PAGE = 1500;
    private static final int SEVERAL_PAGES = 9000;

    private OrderScenarios() {}

    static void addTo(Map<String, Scenario> all) {
        all.put(
                "ordered",
                given("writer", KeyOps.create(), KeyOps.append("aabXa"), syncAll(), KeyOps.append("bac"))
                        .race("worker", handle("ara"), syncAll(), handle("ak"))
                        .race("other", handle("aaa"), KeyOps.delete(4), handle("a"))
                        .race("writer", KeyOps.append("ab")));
        all.put(
                "ordered-run",
                given("writer", KeyOps.createUnfiltered(), KeyOps.append("aaaababcabcb"), syncAll())
                        .and("worker", KeyOps.poll("a"), handle("a"))
                        .race("worker", KeyOps.poll("aaakara"), syncAll())
                        .race("other", KeyOps.poll("aak"), KeyOps.delete(7), KeyOps.poll("aa")));
        // The gates of these keys share a bucket, so the fifth is in more-gates.
        all.put(
                "more-gates",
                given(
                                "worker",
                                KeyOps.createUnfiltered(),
                                KeyOps.appendEach("et", "ga", "lk", "qc", "qv", "qv", "sj", "qv", "sj", "et"),
                                handle("aaa"),
                                syncAll())
                        .race("worker", KeyOps.poll("akra"), syncAll())
                        .race("admin", KeyOps.filterNothing(), handle("aa")));
        all.put(
                "ordered-stuck",
                given(
                                "worker",
                                KeyOps.create(),
                                KeyOps.append("aabababaab"),
                                handle("kk"),
                                handle("k"),
                                KeyOps.trimFirst(7),
                                syncAll())
                        .race("keeper", housekeep(1), syncAll())
                        .race("worker", KeyOps.releaseAll(), handle("aaa")));
        all.put(
                "ordered-pack",
                given(
                                "worker",
                                KeyOps.create(),
                                KeyOps.append("a" + "bcX".repeat(170) + "aabab"),
                                handle("r" + "a".repeat(338)),
                                syncAll())
                        .race("worker", handle("aaka"), syncAll())
                        .race("keeper", handle("a"), housekeep(2), handle("aa")));
        all.put(
                "schedule",
                given("admin", ScheduleOps.create(), schedule(SMALL, 3, 1, 2), syncAll())
                        .race("scheduler", schedule(SMALL, 2, 50), cancel(2), syncAll())
                        .race("other", schedule(SMALL, 1), cancel(0), drainAfter(3)));
        all.put(
                "due",
                given("admin", ScheduleOps.create(), schedule(LARGE, 3, 1, 2, 1), syncAll(), schedule(SMALL, 2))
                        .race("writer", drainAfter(2), ScheduleOps.syncAndTrim(), drainAfter(1))
                        .race("other", cancel(3), housekeep(1), syncAll()));
        all.put(
                "schedule-keys",
                given("admin", ScheduleOps.create(), ScheduleOps.scheduleWithKey(SEVERAL_PAGES, 1, 1), syncAll())
                        .race(
                                "first",
                                ScheduleOps.scheduleWithKey(SEVERAL_PAGES, 50, 0),
                                drainAfter(1),
                                ScheduleOps.syncAndTrim(),
                                syncAll())
                        .race("second", ScheduleOps.sendAgain(0), ScheduleOps.scheduleWithKey(SMALL, 0), cancel(1)));
        all.put(
                "sparse-queue",
                given(
                                "admin",
                                ScheduleOps.create(),
                                schedule(LARGE, 60, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 5),
                                cancel(1, 2, 3, 4, 5, 6, 7, 8))
                        .race("keeper", syncAll(), cancel(9, 10), drainAfter(1), syncAll(), syncAll())
                        .race("writer", drainAfter(60), syncAll(), syncAll()));
        all.put(
                "schedule-synced",
                given("admin", ScheduleOps.create(), schedule(SMALL, 1, 2, 60), syncAll())
                        .race("writer", drainAfter(1), ScheduleOps.syncAndTrim(), drainAfter(1))
                        .race("canceller", cancel(2), syncAll(), cancel(1)));
        all.put(
                "schedule-roll",
                given("admin", ScheduleOps.create(), schedule(PART_OF_A_PAGE, 4, 3), syncAll())
                        .race("scheduler", schedule(PART_OF_A_PAGE, 2, 50, 2), cancel(0), syncAll(), schedule(SMALL, 5))
                        .race("large", schedule(SEVERAL_PAGES, 3), schedule(SMALL, 1), syncAll())
                        .race("keeper", housekeep(1), cancel(1), drainAfter(2), syncAll()));
        all.put(
                "schedule-pack",
                given(
                                "admin",
                                ScheduleOps.create(),
                                schedule(SMALL, 12, 13, 14, 60, 61),
                                schedule(SEVERAL_PAGES, 70, 70),
                                schedule(SMALL, 12, 62),
                                syncAll(),
                                cancel(5, 6))
                        .race("packer", housekeep(11), syncAll(), cancel(4), syncAll())
                        .race("canceller", cancel(1, 3), syncAll(), schedule(SMALL, 20), cancel(8))
                        .race("writer", drainAfter(12), ScheduleOps.syncAndTrim(), drainAfter(2), syncAll()));
        all.put(
                "schedule-move",
                given(
                                "admin",
                                ScheduleOps.create(),
                                schedule(SMALL, 1, 2, 3, 60, 61),
                                schedule(SEVERAL_PAGES, 70, 70, 70),
                                syncAll(),
                                schedule(4 * SEVERAL_PAGES, 80),
                                cancel(5, 6, 7))
                        .race("packer", syncAll())
                        .race(
                                "user",
                                cancel(3),
                                drainAfter(1),
                                ScheduleOps.syncAndTrim(),
                                cancel(2),
                                drainAfter(1),
                                syncAll()));
    }
}
