package dev.millrace.cli.internal.migrate;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.Name;
import dev.millrace.cli.Cli;
import dev.millrace.cli.Main;
import dev.millrace.support.ChildJvm;
import dev.millrace.support.Jvm;
import dev.millrace.support.Thorough;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What is carried, and what is said to be left. */
class CarryTest extends TwoSides {
    @ParameterizedTest
    @ValueSource(strings = {"--from", "--to"})
    void settingsCountersAndExpiryAreCarried(String direction) {
        go(direction);
        send(source, ORDERS);
        send(source, "XCFGSET orders IDMP-DURATION 777 IDMP-MAXSIZE 55", "PEXPIREAT orders 4000000000123");
        migrate().ok();

        assertThat(send(target, "XINFO STREAM orders"))
                .contains("idmp-duration, 777, idmp-maxsize, 55", "max-deleted-entry-id, 3-0, entries-added, 5");
        assertThat(send(target, "PEXPIRETIME orders")).isEqualTo("4000000000123");

        send(source, "PERSIST orders");
        migrate().ok();
        assertThat(send(target, "PTTL orders")).isEqualTo("-1");
    }

    @ParameterizedTest
    @ValueSource(strings = {"--from", "--to"})
    void otherKeysAndIdempotencyKeysAreListedAsLeft(String direction) {
        go(direction);
        send(source, "XADD orders IDMP feed order-1 * px 1", "XADD fills 1-0 px 1", "SET seen 1");

        assertThat(migrate().error())
                .isEqualTo("millrace: Not copied: other keys ('seen'); idempotency keys ('orders').\n");
        assertThat(contentsOf(target)).isEqualTo(contentsOf(source));
        cli().run("migrate", "fills", direction, server.address()).ok();
    }

    @Test
    void whatRedisCannotHoldIsListedAsLeft() {
        go("--to");
        send(
                own,
                "XADD orders 1-0 symbol ES",
                "XGROUP CREATE orders risk 0",
                "MR.CONFIG orders GROUP risk filter symbol=NQ*",
                "MR.CONFIG orders retain-entries 1000",
                "MR.SCHEDULE orders IN 9999999 px 1");
        store.stream("orders").reader(Name.of("replay")).close();

        assertThat(migrate().error())
                .contains(
                        "the group setting filter ('risk' of 'orders')",
                        "the setting retain-entries ('orders')",
                        "scheduled entries ('orders')",
                        "the positions of readers and stages ('orders')");
    }

    @ParameterizedTest
    @ValueSource(strings = {"redis-6.2", "valkey"})
    void streamsGoToAnOlderServerAndComeBack(String name) throws IOException {
        send(own, ORDERS);
        send(own, "XACK orders risk 4-0", "EXPIRE orders 9999", "XGROUP CREATE empty g $ MKSTREAM");
        try (Server older = Server.other(name, scratch);
                RedisSide copy = connect(older)) {
            cli().run("migrate", "--to", older.address()).ok();
            assertThat(contentsOf(copy)).hasSize(2).isEqualTo(contentsOf(own));
            assertThat(copy.run("TTL", "orders").number()).isBetween(9000L, 9999L);

            Cli back = new Cli(scratch.resolve("back"));
            back.run("migrate", "--from", older.address()).ok();
            back.run("migrate", "--to", server.address()).ok();
            assertThat(contentsOf(redis)).isEqualTo(contentsOf(own));

            send(own, "XNACK orders risk FAIL IDS 1 2-0", "XCFGSET orders IDMP-DURATION 777");
            assertThat(cli().run("migrate", "--to", older.address()).error())
                    .contains("Not copied", "the setting idempotence-window ('orders')", "consumer millrace.released");
            assertThat(send(copy, "XAUTOCLAIM orders risk bo 86400000 0 COUNT 1 JUSTID"))
                    .contains("[2-0]");
        }
    }

    /** Only Redis 6.2 can give a deleted entry to another consumer. */
    @Test
    void aClaimThatCannotBeCopiedIsADifference() throws IOException {
        try (Server older = Server.other("redis-6.2", scratch)) {
            older.send(Arrays.copyOf(ORDERS, ORDERS.length - 1));
            cli().run("migrate", "--from", older.address()).ok();
            older.send("XCLAIM orders risk idle 0 3-0 JUSTID");

            assertThat(cli().run("migrate", "--from", older.address()).error())
                    .contains("'orders' differs in its groups");
            send(own, "DEL orders");
            cli().run("migrate", "--from", older.address()).ok();
            assertThat(send(own, "XPENDING orders risk 3 3 1")).contains("3-0, idle");
        }
    }

    @Thorough
    @ParameterizedTest
    @ValueSource(strings = {"--from", "--to"})
    void largeEntriesAfterSmallOnesFitASmallHeap(String direction) {
        go(direction);
        byte[] large = new byte[500_000];
        IntStream.rangeClosed(1, 3400).forEach(n -> source.run("XADD", "orders", n, "px", n <= 3000 ? n : large));
        try (ChildJvm child = new ChildJvm(Jvm.command(
                List.of("-Xmx64m"), Main.class, "migrate", "--dir", directory, direction, server.address()))) {
            assertThat(child.awaitExit()).as(child.output()).isZero();
        }
        assertThat(send(target, "XLEN orders")).isEqualTo("3400");
    }
}
