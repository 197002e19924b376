package dev.millrace.archive;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.StreamReader;
import dev.millrace.StreamSettings;
import dev.millrace.StreamStore;
import dev.millrace.Trim;
import dev.millrace.support.Await;
import dev.millrace.support.Child;
import dev.millrace.support.ChildJvm;
import dev.millrace.support.Jvm;
import dev.millrace.support.Thorough;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(value = 10, unit = TimeUnit.MINUTES)
class ArchiverKillTest {
    private static final int KILLS = Boolean.getBoolean("millrace.long") ? 100 : 8;
    private static final int RETAINED = 1_000;

    @Test
    void killsAndRetentionLoseAndRepeatNothing(@TempDir Path scratch) {
        Path root = scratch.resolve("archive");
        try (StreamStore store = StreamStore.open(scratch.resolve("store"))) {
            MappedStream stream = store.stream(
                    Name.of("orders"),
                    StreamSettings.defaults().withMaxSegmentBytes(64 << 10).withRetainEntries(RETAINED));
            Archiver.open(stream, root).close();
            Random random = new Random(1);
            for (int kill = 0; kill < KILLS; kill++) {
                try (ChildJvm child = new ChildJvm(
                        Jvm.command(List.of("-Djava.io.tmpdir=" + scratch), Copier.class, store.directory(), root))) {
                    Numbers.append(stream, 5_000, 0);

                    child.await("running");
                    // Half are killed as they start, and half in full flow, however busy the machine is.
                    if (kill % 2 == 1) {
                        Await.until(
                                "it has caught up",
                                () -> stream.readers().get(0).lag() == 0);
                    }
                    for (int burst = random.nextInt(100); burst > 0; burst--) {
                        Numbers.append(stream, 200, 0);
                        LockSupport.parkNanos(1_000_000);
                    }
                    child.kill();
                }
            }
            try (Archiver archiver = Archiver.open(stream, root)) {
                assertThat(archiver.archive()).as("the children did most of it").isLessThan(stream.lastOrdinal() / 2);
            }
            Await.until("retention has caught up", () -> stream.length() == RETAINED);

            try (StreamReader reader = Archive.open(root).streams().get(0).readerAfter(StreamId.MIN)) {
                assertThat(Numbers.readBy(reader).seen).isEqualTo(Numbers.from(1, stream.lastOrdinal()));
            }
            assertThat(Archive.open(root).verify().problems()).isEmpty();
            System.out.printf(
                    "%d kills, %d entries, %d files%n",
                    KILLS,
                    stream.lastOrdinal(),
                    Archive.open(root).streams().get(0).extent().files());
        }
    }

    @Test
    @Thorough
    void killsWhileStreamsAreCappedDeletedAndRenamedLoseAndRepeatNothing(@TempDir Path scratch) {
        Path root = scratch.resolve("archive");
        Name orders = Name.of("orders");
        List<Long> appended = new ArrayList<>();
        try (StreamStore store = StreamStore.open(scratch.resolve("store"))) {
            Archiver.open(store, orders, root, "").close();
            Random random = new Random(1);
            for (int kill = 0; kill < KILLS; kill++) {
                try (ChildJvm child = new ChildJvm(
                        Jvm.command(List.of("-Djava.io.tmpdir=" + scratch), Copier.class, store.directory(), root))) {
                    child.await("running");
                    for (int burst = 20 + random.nextInt(100); burst > 0; burst--) {
                        MappedStream stream = store.stream(orders);
                        appended.addAll(Numbers.from(stream.lastOrdinal() + 1, stream.lastOrdinal() + 500));
                        Numbers.append(stream, 500, 0);
                        switch (random.nextInt(10)) {
                            case 0 -> store.deleteStream(orders);
                            case 1 -> store.renameStream(orders, Name.of("old"));
                            default -> stream.trim(Trim.toLength(10));
                        }
                        LockSupport.parkNanos(5_000_000);
                    }
                    child.kill();
                }
            }
            try (Archiver archiver = Archiver.open(store, orders, root, "")) {
                assertThat(archiver.archive()).as("the children did some of it").isLessThan(appended.size());
            }
            assertThat(StreamStore.verify(store.directory()).problems()).isEmpty();
        }
        try (StreamReader reader = Archive.open(root).streams().get(0).readerAfter(StreamId.MIN)) {
            assertThat(Numbers.readBy(reader).seen).isEqualTo(appended);
        }
        assertThat(Archive.open(root).verify().problems()).isEmpty();
    }

    static final class Copier {
        public static void main(String[] arguments) {
            Child.followParent();
            Archiver archiver = Archiver.open(
                    StreamStore.open(Path.of(arguments[0])), Name.of("orders"), Path.of(arguments[1]), "");
            Child.say("running");
            while (true) {
                archiver.archive();
            }
        }
    }
}
