package dev.millrace.cli.internal.migrate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.Name;
import dev.millrace.cli.Cli;
import dev.millrace.cli.internal.shell.Progress;
import dev.millrace.support.Await;
import dev.millrace.support.ChildJvm;
import dev.millrace.support.Thorough;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FollowTest extends TwoSides {
    private final Progress silent = new Progress(Cli.silentConsole(Map.of()), "copied", false);

    private void awaitAtTarget(ChildJvm follower, String command, String reply) {
        Await.until(command + " gives " + reply, () -> {
            follower.requireAlive();
            return send(target, command).equals(reply);
        });
    }

    @Thorough
    @ParameterizedTest
    @ValueSource(strings = {"--from", "--to"})
    void deletesRenamesAndExpiryAreFollowedThroughADroppedConnection(String direction) {
        go(direction);
        send(source, ORDERS);
        List.of("deleted", "expiring", "replaced", "unseen")
                .forEach(key -> send(source, "XADD " + key + " 7-0 px old"));
        try (ChildJvm follower = follow()) {
            send(
                    source,
                    "DEL deleted",
                    "RENAME orders renamed",
                    "PEXPIRE expiring 300",
                    "DEL replaced",
                    "XADD replaced 1-0 px new");
            awaitAtTarget(follower, "EXISTS deleted orders expiring", "0");
            awaitAtTarget(follower, "XRANGE replaced - +", "[[1-0, [px, new]]]");
            assertThat(send(target, "XLEN renamed")).isNotEqualTo("0");

            follower.pause();
            send(redis, "CLIENT KILL TYPE normal");
            send(source, "DEL unseen", "XADD renamed 6-0 px 6");
            follower.resume();
            follower.await("millrace: Cannot use Redis");
            awaitAtTarget(follower, "XRANGE renamed 6 +", "[[6-0, [px, 6]]]");
            send(source, "XADD late 1-0 px 1");

            assertThat(cutOver(follower)).as(follower.output()).isZero();
        }
        assertThat(contentsOf(target))
                .containsOnlyKeys("late", "renamed", "replaced")
                .isEqualTo(contentsOf(source));
        assertThat(send(target, "DBSIZE")).as("a mark for each").isEqualTo("6");
    }

    @Thorough
    @Test
    void aRedisThatComesBackEmptyTakesNoCopyWithIt() throws IOException {
        send(redis, ORDERS);
        try (ChildJvm follower = follow()) {
            server.restart();
            server.send("XADD other 1-0 px 1");
            awaitAtTarget(follower, "XLEN other", "1");

            assertThat(cutOver(follower)).isEqualTo(1);
            assertThat(follower.output()).contains("earlier copies were kept ('orders')");
        }
        assertThat(send(own, "XRANGE orders 5 +")).isEqualTo("[[5-0, [px, 5]]]");
    }

    @Thorough
    @Test
    void aCutOverWhileRedisIsDownFails() {
        send(redis, ORDERS);
        try (ChildJvm follower = follow()) {
            server.close();
            follower.await("millrace: Cannot use Redis");
            assertThat(cutOver(follower)).isEqualTo(1);
            assertThat(follower.output()).doesNotContain("Both sides");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"--from", "--to"})
    void aClientThatMovesOverTooSoonLosesNothing(String direction) {
        go(direction);
        send(source, ORDERS);
        Migration migration = new Migration(source, target, List.of(Name.of("*")), new TreeMap<>());
        migration.round(false, silent);
        send(target, "XACK orders risk 2-0");
        Map<String, List<String>> before = contentsOf(target);

        assertThatThrownBy(() -> migration.round(false, silent)).hasMessageContaining("has changed since");
        send(source, "DEL orders");
        assertThatThrownBy(() -> migration.round(true, silent)).hasMessageContaining("has changed since");
        assertThat(contentsOf(target)).isEqualTo(before);
    }

    @Test
    void whatTheSourceDidAfterTheLastRoundIsADifference() {
        send(redis, ORDERS);
        Migration migration = new Migration(redis, own, List.of(Name.of("*")), new TreeMap<>());
        migration.round(true, silent);
        send(redis, "XADD orders 6-0 px 6");
        assertThat(migration.finish()).containsExactly("'orders' differs in entry 6-0");
        migration.round(true, silent);
        send(redis, "XACK orders risk 2-0");
        assertThat(migration.finish()).containsExactly("'orders' differs in its groups");
        assertThat(migration.finish()).isEmpty();
    }

    @Test
    void roundsDoNotScanTheKeys() {
        send(redis, "XADD orders 1-0 px 1");
        Migration migration = new Migration(redis, own, List.of(Name.of("*")), new TreeMap<>());
        long startNs = System.nanoTime();
        for (int round = 0; round < 20; round++) {
            migration.round(false, silent);
        }
        long due = 1 + TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - startNs) / 2;

        String scans = server.send("INFO commandstats").replaceAll("(?s).*cmdstat_scan:calls=(\\d+).*", "$1");
        assertThat(Long.parseLong(scans)).isBetween(1L, due);
    }
}
