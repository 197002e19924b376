package dev.millrace.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.Entry;
import dev.millrace.Field;
import dev.millrace.Fields;
import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.StreamSettings;
import dev.millrace.cluster.FilesBesideTheLogTest.Applied;
import dev.millrace.cluster.FilesBesideTheLogTest.Logged;
import dev.millrace.cluster.internal.lanes.Run;
import dev.millrace.cluster.internal.state.Machine;
import dev.millrace.internal.append.lane.Numbering;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.log.file.Origin;
import dev.millrace.internal.log.file.SettingsCodec;
import dev.millrace.internal.node.Command;
import java.nio.file.Path;
import java.util.Arrays;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A log that 0.2.0 began, whose entries are elements. */
class FirstVersionTest {
    private static final byte[] NAME = {1, 'n'};
    // The second command opens the stage.
    private static final long STAGE = 2;

    private Path directory;
    private Applied member;
    private long identity;
    private int lanes;

    @BeforeEach
    void start(@TempDir Path root) {
        directory = root.resolve("member");
        byte[] empty;
        try (Applied current = new Applied(directory, null)) {
            empty = current.snapshot();
        }
        // It ends in one zero, for no values, where today's has three.
        byte[] first = Arrays.copyOf(empty, empty.length - 2);
        first[0] = 1;
        member = new Applied(directory, first);
        apply(Command.CREATE
                .begin()
                .put(Name.of("out"))
                .put(SettingsCodec.encode(StreamSettings.defaults().withMaxEntryBytes(1024))));
        identity = stream().identity();
        apply(Command.PRODUCER
                .begin(identity)
                .put(Command.Opening.RENUMBER)
                .put(Name.of("stage"))
                .put(Numbering.Kind.STAGE)
                .put(7)
                .put(0));
    }

    @AfterEach
    void stop() {
        member.close();
    }

    private PacketReader apply(PacketWriter command) {
        return member.apply(new Logged(1, command));
    }

    private MappedStream stream() {
        return member.store.findStream("out").orElseThrow();
    }

    private PacketWriter outputOf(long input) {
        return Command.ENTRIES
                .begin(identity)
                .put(STAGE)
                .put(input << Origin.OUTPUT_BITS | 1)
                .put(Run.Shape.LAST);
    }

    private void sendAsElements(long input, int number) {
        apply(outputOf(input).put(new byte[] {(byte) 0xF0, (byte) number}).put(NAME));
    }

    private void send(long input, int number) {
        Blocks.of(
                        directory.resolveSibling("lane-" + lanes++),
                        1,
                        () -> Command.ENTRIES.begin(identity).put(STAGE),
                        lane -> lane.begin(input << Origin.OUTPUT_BITS | 1)
                                .put(Field.of("n"), "" + number)
                                .commit())
                .forEach(this::apply);
    }

    private void assertStored(String... numbers) {
        assertThat(stream().range(StreamId.MIN, StreamId.MAX, 9))
                .map(Entry::fields)
                .isEqualTo(Arrays.stream(numbers).map(n -> Fields.of("n", n)).toList());
    }

    @Test
    void aStageThatRepeatsAnOldOutputInTheNewLayoutIsStillInStep() {
        sendAsElements(1, -5);
        byte[] snapshot = member.snapshot();
        member.close();
        member = new Applied(directory, snapshot);
        apply(Command.ADOPT_VERSION.begin().put(Machine.VERSION));

        send(1, -5);
        send(2, 6);
        assertStored("-5", "6");

        send(2, 7);
        send(3, 8);
        assertStored("-5", "6");
    }

    @Test
    void aStageThatDifferedUnderTheOldReleaseIsStoppedInAReplayToo() {
        sendAsElements(1, 1);
        sendAsElements(1, 1);
        sendAsElements(2, 2);
        sendAsElements(2, 3);
        sendAsElements(3, 4);

        assertStored("1", "2");
    }

    @Test
    void anEntryThatWasJustTooLargeThenIsRefusedInAReplayToo() {
        PacketWriter append = Command.APPEND
                .begin(identity)
                .put(Fields.of("n", "x".repeat(1020)))
                .put(new long[0])
                .put(false);

        assertThatThrownBy(() -> apply(append)).hasMessageContaining("1025 bytes");
        apply(Command.ADOPT_VERSION.begin().put(Machine.VERSION));
        apply(append);
        assertThat(stream().length()).isOne();
    }
}
