package dev.millrace.cli.internal.why;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.millrace.AppendOptions;
import dev.millrace.ConsumerGroup;
import dev.millrace.EntryBuilder;
import dev.millrace.Field;
import dev.millrace.Fields;
import dev.millrace.GroupConsumer;
import dev.millrace.Holdback;
import dev.millrace.MappedStream;
import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.ReaderInfo;
import dev.millrace.StreamId;
import dev.millrace.StreamProducer;
import dev.millrace.StreamSettings;
import dev.millrace.StreamStore;
import dev.millrace.StreamWriter;
import dev.millrace.cli.Cli;
import dev.millrace.support.Await;
import dev.millrace.support.Sandbox;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What keeps retention from freeing space stops its own stream, and is named. */
class HoldbackTest {
    private static final Name HOLDER = Name.of("forgotten");
    private static final Name ARCHIVE = Name.of(ReaderInfo.ARCHIVE_PREFIX);
    private static final Field PAYLOAD = Field.of("payload");
    private static final String KILOBYTE = "x".repeat(1024);
    private static final int MEGABYTES = 32;

    @TempDir
    Path root;

    @Test
    void aForgottenHolderStopsItsOwnStreamAndNoOther() throws IOException, InterruptedException {
        assertThat(Sandbox.onTmpfs(root, MEGABYTES, List.of(), Scenario.class).lines())
                .contains("GROUP", "HELD_LETTER", "READER", "ARCHIVE");
    }

    @Test
    void anIdInMicrosecondsIsCriticalUnderRetentionByAge() {
        Path directory = root.resolve("store");
        try (StreamStore store = StreamStore.open(directory)) {
            MappedStream stream =
                    store.stream(Name.of("ticks"), StreamSettings.defaults().withRetainAge(Duration.ofDays(1)));
            stream.append(Fields.of("px", "1"));
            why(directory).ok();

            stream.append(
                    Fields.of("px", "2"), AppendOptions.defaults().withIdMillis(System.currentTimeMillis() * 1000));

            Cli.Result result = why(directory);
            assertThat(result.code()).isEqualTo(2);
            assertThat(result.out()).contains("id_in_future", stream.lastId().toString());
        }
    }

    private static Cli.Result why(Path directory) {
        return new Cli(directory).run("why", "--json", "--interval=10ms", "--min-free=0", "--full-within=0s");
    }

    static final class Scenario {
        public static void main(String[] args) {
            try (StreamStore store = StreamStore.open(Path.of(args[0], "store"))) {
                for (Holdback.Kind kind : EnumSet.complementOf(EnumSet.of(Holdback.Kind.KEPT_KEYS))) {
                    run(store, kind);
                    System.out.println(kind);
                }
                deleteAgainAndAgain(store);
            }
        }

        private static void run(StreamStore store, Holdback.Kind kind) {
            MappedStream stream = store.stream(
                    Name.of("orders"),
                    StreamSettings.defaults().withRetainEntries(100).withLaneCapacity(1));
            Runnable letGo = hold(stream, kind);
            Name holder = kind == Holdback.Kind.ARCHIVE ? ARCHIVE : HOLDER;
            try (StreamWriter writer = stream.writer()) {
                long result = 0;
                while (result >= 0) {
                    result = writer.begin().put(PAYLOAD, KILOBYTE).tryCommit();
                }
                assertThat(result).isEqualTo(EntryBuilder.BACK_PRESSURED);
                assertThat(writer.slowestGroup()).contains(holder);
                assertThat(stream.holdback().orElseThrow().kind()).isEqualTo(kind);
                assertThat(stream.holdback().orElseThrow().bytes()).isGreaterThan((MEGABYTES << 20) / 4);
                assertThat(catchThrowableOfType(
                                MillraceException.class,
                                () -> writer.begin().put(PAYLOAD, KILOBYTE).commit()))
                        .hasMessageContainingAll("'" + holder + "' holds back", "'orders'");
                try (StreamProducer producer = stream.producer("feed")) {
                    producer.begin().put(PAYLOAD, 1).commit();
                    assertThat(writer.drain()).isZero();
                    assertThat(catchThrowableOfType(
                                    MillraceException.class,
                                    () -> producer.begin().put(PAYLOAD, 2).commit()))
                            .hasMessageContaining("'" + holder + "' holds back");
                }
                Cli.Result why = why(store.directory());
                assertThat(why.code()).isEqualTo(2);
                assertThat(why.out()).contains("held_back", "'" + holder + "' holds back");

                for (int i = 0; i < 1024; i++) {
                    store.stream("other").append(Fields.of("payload", KILOBYTE));
                }
                assertThat(stream.length()).isEqualTo(stream.lastOrdinal());

                letGo.run();
                Await.until(
                        "appends go on",
                        () -> writer.begin().put(PAYLOAD, KILOBYTE).tryCommit() > 0);
            }
            store.deleteStreams(store.streamNames());
            Await.until("the space is back", () -> store.freeBytes() > (MEGABYTES << 20) * 3 / 4);
        }

        private static void deleteAgainAndAgain(StreamStore store) {
            store.stream("jobs").reader(ARCHIVE).close();
            MillraceException refusal = catchThrowableOfType(MillraceException.class, () -> {
                while (true) {
                    store.stream("jobs").append(Fields.of("payload", KILOBYTE.repeat(512)));
                    store.deleteStream(Name.of("jobs"));
                }
            });
            assertThat(refusal).hasMessageContaining("Archive '" + ARCHIVE + "' holds back");
            assertThat(store.freeBytes()).isGreaterThan((MEGABYTES << 20) / 4);
        }

        /** Returns what gives the holder up. */
        private static Runnable hold(MappedStream stream, Holdback.Kind kind) {
            if (kind == Holdback.Kind.READER || kind == Holdback.Kind.ARCHIVE) {
                Name name = kind == Holdback.Kind.READER ? HOLDER : ARCHIVE;
                stream.reader(name).close();
                return () -> stream.removeReader(name);
            }
            ConsumerGroup group = stream.createGroup(HOLDER, StreamId.MIN);
            if (kind == Holdback.Kind.HELD_LETTER) {
                group.configure(
                        settings -> settings.withOrderBy(Field.of("key")).withDeadLetterStream(Name.of("dead")));
                stream.append(Fields.of("key", "a"));
                try (GroupConsumer consumer = group.consumer("picky")) {
                    consumer.poll(entry -> consumer.reject(entry, "no such account"), 1);
                }
                Await.until("the letter is sent", () -> group.info().deadLetters() == 1);
            }
            return () -> stream.deleteGroup(HOLDER);
        }
    }
}
