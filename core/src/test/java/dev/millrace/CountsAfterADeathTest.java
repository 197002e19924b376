package dev.millrace;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.internal.group.pending.PendingChunk;
import dev.millrace.internal.group.slot.SlotLayout;
import dev.millrace.internal.group.slot.SlotState;
import dev.millrace.support.Child;
import dev.millrace.support.ChildJvm;
import dev.millrace.testing.GroupFixture;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** An acknowledgement is a CAS and two bits. These write into a chunk what one that was cut short leaves there. */
class CountsAfterADeathTest extends GroupFixture {
    private static final int ENTRIES = 20_000;
    private static final int CHANGED_BLOCKS_OFFSET = 88;
    private static final int RANK = 4;

    static final class Holder {
        public static void main(String[] arguments) {
            take(openGroup(arguments[0]).consumer("worker"));
            Child.awaitGo("holding");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"stays dead", "is restarted", "is restarted and closed"})
    void aKillJustAfterTheCasLeavesNoCountWrong(String fate) throws IOException {
        fill(stream, ENTRIES);
        ChildJvm child = start(Holder.class);
        child.await("holding");
        assertThat(group.pendingSummary().count()).isEqualTo(ENTRIES);

        writeIntoChunk(SlotLayout.offsetOf(0), SlotState.of(SlotState.DONE, 1, 0, 0));
        child.kill();
        if (fate.equals("is restarted")) {
            closeLater(group.consumer("worker"));
        } else if (fate.equals("is restarted and closed")) {
            group.consumer("worker").close();
        }

        assertThat(group.pendingSummary().count()).isEqualTo(ENTRIES - 1);
        assertThat(group.info().pending()).isEqualTo(ENTRIES - 1);
    }

    @Test
    void aStopBetweenTheTwoBitsHidesNobodyElsesAcknowledgement() throws IOException {
        fill(stream, ENTRIES);
        GroupConsumer consumer = closeLater(group.consumer("worker"));
        take(consumer);
        assertThat(group.pendingSummary().count()).isEqualTo(ENTRIES);

        writeIntoChunk(CHANGED_BLOCKS_OFFSET, 1);
        assertThat(consumer.ack(PendingChunk.firstOrdinalOf(RANK))).isTrue();

        assertThat(group.pendingSummary().count()).isEqualTo(ENTRIES - 1);
    }

    private void writeIntoChunk(int offset, long word) throws IOException {
        try (Stream<Path> files = Files.find(directory, 3, (file, attributes) -> file.endsWith(RANK + ".pel"));
                RandomAccessFile chunk =
                        new RandomAccessFile(files.findAny().orElseThrow().toFile(), "rw")) {
            chunk.seek(offset);
            chunk.writeLong(Long.reverseBytes(word));
        }
    }
}
