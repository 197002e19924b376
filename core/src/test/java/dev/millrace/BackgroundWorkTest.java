package dev.millrace;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceException.Reason;
import dev.millrace.support.Await;
import dev.millrace.support.Child;
import dev.millrace.support.ChildJvm;
import dev.millrace.support.Jvm;
import dev.millrace.support.Needs;
import dev.millrace.testing.ChildStore;
import dev.millrace.testing.StoreFixture;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.agrona.concurrent.EpochClock;
import org.junit.jupiter.api.Test;

/** Background work survives failures, and one thing that fails holds up nothing else. */
class BackgroundWorkTest extends StoreFixture {
    private final List<Throwable> reported = new CopyOnWriteArrayList<>();

    @Test
    void theSyncerOutlivesAnErrorEvenInTheErrorHandler() {
        Needs.temporaryFilesOnADisk();
        AtomicBoolean failing = new AtomicBoolean(true);
        EpochClock treacherous = () -> {
            if (failing.get() && Thread.currentThread().getName().startsWith("millrace-")) {
                throw new OutOfMemoryError("planted");
            }
            return START_MILLIS;
        };
        MappedStream stream = closeLater(StreamStore.open(
                        directory,
                        StoreOptions.defaults()
                                .withClock(treacherous)
                                .withSyncInterval(Duration.ofMillis(10))
                                .withErrorHandler(failure -> {
                                    reported.add(failure);
                                    failing.set(false);
                                    throw new AssertionError("planted too");
                                })))
                .stream("orders");

        StreamId id = stream.append(Fields.of("n", "1"));

        assertThat(stream.awaitDurable(id, Await.DEADLINE)).isTrue();
        assertThat(reported).first().isInstanceOf(OutOfMemoryError.class);
    }

    @Test
    void aLetterCanBeLargerThanTheHeap() {
        ChildJvm child = closeLater(new ChildJvm(Jvm.command(List.of("-Xmx32m"), RejectsAHugeEntry.class, directory)));

        assertThat(child.await("letter of")).isEqualTo("100000000");
    }

    static final class RejectsAHugeEntry {
        public static void main(String[] arguments) {
            StreamStore store = ChildStore.open(arguments[0]);
            MappedStream stream =
                    store.stream(Name.of("orders"), StreamSettings.defaults().withMaxEntryBytes(110 << 20));
            ConsumerGroup group = stream.createGroup("risk", StreamId.MIN);
            group.configure(settings -> settings.withDeadLetterStream(Name.of("dead")));
            EntryBuilder huge = stream.writer().begin();
            huge.claim(NUMBER, 100_000_000);
            huge.commit();
            GroupConsumer consumer = group.consumer("worker");
            consumer.poll(entry -> consumer.reject(entry, "too much"), 1);
            Await.until("it is sent", () -> group.info().deadLetters() == 1);
            store.stream("dead")
                    .range(
                            StreamId.MIN,
                            StreamId.MAX,
                            1,
                            letter -> Child.say(
                                    "letter of " + letter.value(NUMBER).capacity()));
        }
    }

    @Test
    void aDamagedLaneIsReportedAndTheOthersFlow() throws IOException {
        MappedStream stream = closeLater(StreamStore.open(
                        directory,
                        StoreOptions.defaults()
                                .withSyncMode(SyncMode.NEVER)
                                .withCallerHousekeeping(true)
                                .withErrorHandler(reported::add)))
                .stream("orders");
        StreamWriter writer = stream.writer();
        stream.producer("damaged").begin().put(NUMBER, "to be damaged").commit();
        stream.producer("sound").begin().put(NUMBER, 2).commit();
        Path segment = directory.resolve("s1/p2/0.seg");
        int place = new String(Files.readAllBytes(segment), StandardCharsets.ISO_8859_1).indexOf("to be");
        try (FileChannel file = FileChannel.open(segment, StandardOpenOption.WRITE)) {
            file.write(ByteBuffer.wrap(new byte[] {'T'}), place);

            assertThat(writer.drain() + writer.drain()).isEqualTo(1);

            assertThat(numbersIn(stream)).containsExactly(2L);
            assertThat(reported).first().asString().contains("p2/0.seg");
            file.write(ByteBuffer.wrap(new byte[] {'t'}), place);
        }
    }

    @Test
    void streamsMayBeEachOthersDeadLetterStreams() {
        List<StreamStore> stores = List.of(open(), open());
        List<GroupConsumer> consumers = new ArrayList<>();
        for (int i = 0; i < 2; i++) {
            Name other = Name.of("s" + (1 - i));
            stores.get(i).stream("s" + i)
                    .createGroup("risk", StreamId.MIN)
                    .configure(settings -> settings.withDeadLetterStream(other));
            consumers.add(stores.get(i).stream("s" + i).group("risk").consumer("worker"));
        }
        stores.get(0).stream("s0").append(Fields.of("n", "0"));
        stores.get(1).stream("s1").append(Fields.of("n", "1"));

        Await.until("the letters have crossed many times", () -> {
            consumers.forEach(consumer -> consumer.poll(entry -> consumer.reject(entry, "yours"), 9));
            return stores.get(0).stream("s0").length() > 30;
        });
    }

    @Test
    void deletingStreamsTroublesNeitherVerifyNorTheErrorHandler() {
        StreamStore store = open();
        StreamStore other = open();
        CompletableFuture<Void> deleter = CompletableFuture.runAsync(() -> {
            for (int round = 0; round < 150; round++) {
                MappedStream stream = store.stream(Name.of("doomed"), SMALL_SEGMENTS.withRetainEntries(100));
                stream.producer("desk").begin().put(NUMBER, 1).commit();
                fill(stream, 5000);
                stream.createGroup("risk", StreamId.MIN).read(Name.of("worker"), ReadOptions.defaults());
                stream.append(Fields.of("n", "1"));
                other.deleteStream(Name.of("doomed"));
            }
        });

        while (!deleter.isDone()) {
            assertThat(StreamStore.verify(directory).problems()).isEmpty();
        }
        deleter.join();
    }

    @Test
    void racersAllFindOrCreateTheGroupEvenAsItIsDeleted() {
        List<CompletableFuture<Void>> racers = Stream.of(open(), open(), open())
                .map(store -> CompletableFuture.runAsync(
                        () -> {
                            MappedStream stream = store.stream("orders");
                            for (int round = 0; round < 100; round++) {
                                assertThat(stream.findOrCreateGroup("risk", StreamId.MIN)
                                                .name())
                                        .isEqualTo(Name.of("risk"));
                                stream.deleteGroup(Name.of("risk"));
                            }
                        },
                        task -> new Thread(task).start()))
                .toList();

        racers.forEach(CompletableFuture::join);
    }

    @Test
    void retentionReachesEachOfManyStreamsThatNobodyHasOpen() {
        try (StreamStore creator = openDriven()) {
            for (int i = 0; i < 600; i++) {
                fill(
                        creator.stream(
                                Name.of("s" + i),
                                StreamSettings.defaults().withRetainAge(Duration.ofMillis(i % 100 == 0 ? 1 : 60_000))),
                        1);
            }
        }
        clock.advance(1000);
        StreamStore keeper = openDriven();
        StreamStore onlooker = closeLater(StreamStore.openReadOnly(directory));

        keepHouseUntil(
                keeper,
                "the old entries are gone",
                () -> onlooker.streamNames().stream()
                                .mapToLong(name -> onlooker.stream(name).length())
                                .sum()
                        == 594);
    }

    @Test
    void aThreadThatIntrudesOnACallCannotFreeTheHandleUnderIt() {
        MappedStream stream = openDriven().stream("orders");
        fill(stream, 1);
        GroupConsumer consumer = stream.createGroup("risk", StreamId.MIN).consumer("worker");

        consumer.poll(
                entry -> {
                    assertThat(CompletableFuture.runAsync(() -> consumer.poll(other -> {}, 1)))
                            .failsWithin(Await.DEADLINE)
                            .withThrowableThat()
                            .withMessageContaining("already in a call");
                    assertThat(consumer.ack(entry)).isTrue();
                },
                1);

        assertThat(stream.group("risk").info().pending()).isZero();
    }

    @Test
    void aFileSystemThatIsNotUnixIsRefusedWithWhatIsNeeded() throws IOException {
        try (java.nio.file.FileSystem zip =
                FileSystems.newFileSystem(directory.resolveSibling("other.zip"), Map.of("create", "true"))) {
            assertRefused(Reason.UNSUPPORTED_PLATFORM, () -> StreamStore.open(zip.getPath("/store")), "Windows", "WSL");
        }
    }
}
