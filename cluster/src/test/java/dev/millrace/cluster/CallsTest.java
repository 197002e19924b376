package dev.millrace.cluster;

import static dev.millrace.cluster.Entries.assertRefused;
import static dev.millrace.cluster.Entries.numbered;
import static dev.millrace.cluster.Entries.numbers;
import static dev.millrace.cluster.Entries.numbersIn;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceException.Reason;
import dev.millrace.Name;
import dev.millrace.StreamSettings;
import dev.millrace.cluster.FilesBesideTheLogTest.Applied;
import dev.millrace.cluster.FilesBesideTheLogTest.Logged;
import dev.millrace.internal.append.request.AppendRequest;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.log.file.SettingsCodec;
import dev.millrace.internal.node.Command;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What the log makes of callers' deadlines and transactions. */
class CallsTest {
    private static final long NOW = 1_800_000_000_000L;
    private static final Name ORDERS = Name.of("orders");
    private static final Name FILLS = Name.of("fills");
    private static final PacketWriter DROP = Command.DROP.begin().put(ORDERS);

    @TempDir
    Path root;

    private static Logged call(long timeMillis, long deadlineMillis, long owner, PacketWriter command) {
        return new Logged(
                timeMillis,
                Command.CALL
                        .begin()
                        .put(deadlineMillis)
                        .put(owner)
                        .put(0)
                        .append(command.buffer(), 0, command.length()));
    }

    /** It appends a hundred entries to each of two new streams. */
    private static PacketWriter transaction(String otherSteps) {
        PacketWriter command = Command.TRANSACT
                .begin()
                .put(true)
                .put(!otherSteps.isEmpty())
                .put(2)
                .put(ORDERS)
                .put(100)
                .put(FILLS)
                .put(100)
                .put(otherSteps);
        for (long number : numbers(1, 100)) {
            for (Name stream : List.of(ORDERS, FILLS)) {
                command.put(stream)
                        .put(false)
                        .put(new PacketWriter()
                                .put(stream)
                                .put(SettingsCodec.encode(StreamSettings.defaults()))
                                .toBytes())
                        .put(new AppendRequest(new long[0], null)
                                .writeTo(new PacketWriter().put(numbered(number)))
                                .toBytes());
            }
        }
        return command;
    }

    @Test
    void aTransactionOfAppendsIsOneCommandWhichAReplayMakesOnce() {
        byte[] snapshot;
        try (Applied member = new Applied(root, null)) {
            snapshot = member.snapshot();
            member.apply(call(NOW, NOW, 0, transaction("")));
        }
        try (Applied member = new Applied(root, snapshot)) {
            member.apply(call(NOW, NOW, 0, transaction("")));

            assertThat(List.of(ORDERS, FILLS))
                    .allSatisfy(name ->
                            assertThat(numbersIn(member.store.stream(name))).isEqualTo(numbers(1, 100)));
        }
    }

    @Test
    void aCommandIsRefusedAfterItsDeadline() {
        try (Applied member = new Applied(root, null)) {
            member.apply(call(NOW, NOW, 0, transaction("")));

            assertRefused(Reason.UNAVAILABLE, () -> member.apply(call(NOW + 1, NOW, 0, DROP)), "too late");

            assertThat(member.apply(call(NOW + 1, NOW + 1, 0, DROP)).number()).isOne();
        }
    }

    @Test
    void anOpenTransactionOutlivesASnapshotAndItsNewOwnerShutsOutTheOld() {
        byte[] snapshot;
        long owner;
        try (Applied member = new Applied(root, null)) {
            owner = member.apply(call(NOW, NOW, 0, transaction("the rest"))).number();
            snapshot = member.snapshot();
        }
        try (Applied member = new Applied(root, snapshot)) {
            long later = NOW + 60_000;
            assertRefused(Reason.ROLE_HELD, () -> member.apply(call(NOW, later, 0, DROP)));
            assertThat(member.apply(call(NOW, later, 0, Command.TAKE_OVER.begin()))
                            .hasMore())
                    .isFalse();

            PacketReader taken = member.apply(call(later, later, 0, Command.TAKE_OVER.begin()));

            long heir = taken.number();
            assertThat(taken.number()).isZero();
            assertThat(taken.text()).isEqualTo("the rest");
            assertRefused(Reason.UNAVAILABLE, () -> member.apply(call(later, later, owner, DROP)));
            assertThat(member.apply(call(later, later, heir, DROP)).number()).isOne();
        }
    }
}
