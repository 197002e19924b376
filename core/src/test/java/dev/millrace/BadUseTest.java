package dev.millrace;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.millrace.MillraceException.Reason;
import dev.millrace.support.ChildJvm;
import dev.millrace.support.Jvm;
import dev.millrace.testing.StoreFixture;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.agrona.CloseHelper;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Each mistake gets a message with its cause and a remedy, and changes nothing. */
class BadUseTest extends StoreFixture {
    @Test
    void aSecondWriterIsToldWhichProcessHoldsTheRole() {
        ChildJvm holder = start(IdleWriter.class);
        holder.await("holding");
        MappedStream stream = open().stream("orders");

        assertRefused(
                Reason.ROLE_HELD, stream::writer, "stream 'orders'", "process " + holder.pid(), "Close that one first");

        holder.go();
        holder.await("appended");
        assertThat(numbersIn(stream)).containsExactly(1L, 2L);
    }

    @Test
    void aSecondHolderOfAnyRoleInTheSameProcessIsRefusedToo() {
        MappedStream stream = openDriven().stream("orders");
        ConsumerGroup group = stream.createGroup("risk", StreamId.MIN);
        StreamWriter writer = stream.writer();
        closeLater(stream.producer("gateway"));
        closeLater(group.consumer("worker"));
        String self = "process " + ProcessHandle.current().pid();

        assertRefused(Reason.ROLE_HELD, stream::writer, self, "Close that one first");
        assertRefused(Reason.ROLE_HELD, () -> stream.producer("gateway"), "producer 'gateway'", self, "another name");
        assertRefused(Reason.ROLE_HELD, () -> group.consumer("worker"), "consumer 'worker'", self, "another name");

        assertThat(writer.begin().put(NUMBER, 1).commit()).isEqualTo(1);
    }

    @Test
    void aCharacterIsStoredAsTextAndNotAsItsCode() {
        MappedStream stream = openDriven().stream("orders");
        stream.writer()
                .begin()
                .put(Field.of("side"), 'B')
                .put(Field.of("currency"), '\u20ac')
                .commit();

        assertThat(stream.range(StreamId.MIN, StreamId.MAX, 1).get(0).fields().toMap())
                .isEqualTo(Map.of("side", "B", "currency", "\u20ac"));
    }

    @Test
    void aGroupThatIsFoundKeepsItsPlace() {
        MappedStream stream = openDriven().stream("orders");
        fill(stream, 2);
        ConsumerGroup created = stream.findOrCreateGroup("risk", StreamId.MIN);

        ConsumerGroup found = stream.findOrCreateGroup("risk", stream.lastId());

        assertThat(found).isEqualTo(created);
        assertThat(take(found.consumer("worker"))).containsExactly(1L, 2L);
    }

    @Test
    void anEntryThatIsLeftOpenHasTheTimeOfItsCommit() {
        StreamWriter writer = openDriven().stream("orders").writer();
        EntryBuilder entry = writer.begin().put(NUMBER, 1);
        clock.advance(500);
        entry.commit();

        assertThat(writer.lastId()).isEqualTo(new StreamId(START_MILLIS + 500, 0));
    }

    @Test
    void anIdThatIsTooSmallIsRefusedWithTheLastId() {
        MappedStream stream = openDriven().stream("orders");
        StreamWriter writer = stream.writer();
        assertRefused(Reason.ID_TOO_SMALL, () -> writer.begin(0, 0), "0-0");
        writer.begin(5, 5).put(NUMBER, 1).commit();

        assertRefused(Reason.ID_TOO_SMALL, () -> writer.begin(5, 5), "5-5", "stream 'orders'", "Give a higher one");
        assertRefused(Reason.ID_TOO_SMALL, () -> writer.beginAt(4), "5-5");

        writer.begin(StreamId.MAX).put(NUMBER, 2).commit();
        assertRefused(
                Reason.IDS_EXHAUSTED,
                () -> writer.begin().put(NUMBER, 3).commit(),
                "highest there is",
                "another stream");
        assertThat(numbersIn(stream)).containsExactly(1L, 2L);
    }

    @Test
    void anEntryOverSixteenMebibytesIsRefusedUntilTheSettingIsRaised() {
        MappedStream stream = openDriven().stream("orders");
        StreamWriter writer = stream.writer();
        byte[] value = new byte[16 << 20];

        assertRefused(Reason.TOO_LARGE, () -> writer.begin().put(NUMBER, value), "16777216", "raise maxEntryBytes");
        assertRefused(Reason.TOO_LARGE, () -> writer.begin().claim(NUMBER, Integer.MAX_VALUE), "16777216");
        assertRefused(Reason.TOO_LARGE, () -> stream.producer("gateway").begin().put(NUMBER, value), "16777216");
        assertThat(stream.length()).isZero();

        stream.configure(settings -> settings.withMaxEntryBytes(17 << 20));
        assertThat(writer.begin().put(NUMBER, value).commit()).isEqualTo(1);
        assertThat(stream.info().firstEntry().fields().value(0)).hasSize(value.length);
    }

    @Test
    void aDirectoryThatIsNotAStoreIsLeftAlone() throws IOException {
        Path notes = Files.writeString(Files.createDirectory(directory).resolve("notes.txt"), "mine");

        assertRefused(Reason.NOT_A_STORE, this::open, directory.toString(), "other files", "empty or absent directory");
        assertRefused(Reason.NOT_A_STORE, () -> StreamStore.open(notes), "not a directory");
        assertRefused(
                Reason.NOT_A_STORE, () -> StreamStore.openReadOnly(directory.resolve("absent")), "no such directory");

        assertThat(directory.toFile().list()).containsExactly("notes.txt");
        assertThat(notes).hasContent("mine");
    }

    @Test
    void aNewerFormatIsLeftAlone() throws IOException {
        openDriven().close();
        Path header = directory.resolve("store");
        byte[] bytes = Files.readAllBytes(header);
        bytes[8] = 4;
        Files.write(header, bytes);

        assertRefused(Reason.NEWER_FORMAT, this::open, "format 4", "up to format 3", "Upgrade");

        assertThat(header).hasBinaryContent(bytes);
    }

    @ParameterizedTest(name = "the whole store: {0}")
    @ValueSource(booleans = {false, true})
    void useAfterCloseSaysWhatIsClosed(boolean wholeStore) {
        StreamStore store = openDriven();
        MappedStream stream = store.stream("orders");
        ConsumerGroup group = stream.createGroup("risk", StreamId.MIN);
        StreamWriter writer = stream.writer();
        EntryBuilder unfinished = writer.begin().put(NUMBER, 1);
        StreamReader reader = stream.readerAfter(StreamId.MIN);
        StreamProducer producer = stream.producer("gateway");
        GroupConsumer consumer = group.consumer("worker");

        CloseHelper.closeAll(wholeStore ? List.of(store) : List.of(writer, reader, producer, consumer));

        assertClosed(wholeStore ? "store" : "writer", unfinished::commit, writer::begin, writer::drain);
        assertClosed(wholeStore ? "store" : "reader", () -> reader.poll(entry -> {}, 1), reader::seekToEnd);
        assertClosed(wholeStore ? "store" : "producer", producer::begin, producer::lastSequenced);
        assertClosed(wholeStore ? "store" : "consumer", () -> take(consumer), () -> consumer.ack(1));
        if (wholeStore) {
            assertClosed("store", store::streamNames, stream::length, stream::writer, group::info);
        }
        assertThat(openDriven().stream("orders").length()).isZero();
    }

    private static void assertClosed(String what, ThrowingCallable... calls) {
        for (ThrowingCallable call : calls) {
            assertThatIllegalStateException().isThrownBy(call).withMessage("The %s is closed. Open a new one.", what);
        }
    }

    @Test
    void aJvmWithoutAddOpensIsToldTheExactFlag() {
        ChildJvm child =
                closeLater(new ChildJvm(Jvm.bareCommand(List.of(), WithFieldConstants.class.getName(), directory)));

        assertThat(child.awaitExit()).isEqualTo(1);
        assertThat(child.output())
                .contains("MillraceException", "Start the JVM with " + String.join(" ", Jvm.ADD_OPENS))
                .doesNotContain("IllegalAccessError");
        assertThat(directory).doesNotExist();
    }

    static final class WithFieldConstants {
        private static final Field SYMBOL = Field.of("symbol");

        public static void main(String[] arguments) {
            StreamStore.open(Path.of(arguments[0])).stream("orders")
                    .writer()
                    .begin()
                    .put(SYMBOL, "ESZ6")
                    .commit();
        }
    }
}
