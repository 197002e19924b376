package dev.millrace.cluster;

import static dev.millrace.cluster.Entries.NUMBER;
import static dev.millrace.cluster.Entries.numbersIn;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.EntryBuilder;
import dev.millrace.Field;
import dev.millrace.Fields;
import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.StreamProducer;
import dev.millrace.StreamSettings;
import dev.millrace.StreamStore;
import dev.millrace.cluster.FilesBesideTheLogTest.Applied;
import dev.millrace.cluster.FilesBesideTheLogTest.Logged;
import dev.millrace.internal.append.lane.Numbering;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.log.file.SettingsCodec;
import dev.millrace.internal.node.Command;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import org.agrona.concurrent.UnsafeBuffer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A lane's records cross the log as they are. */
class BlockTest {
    @TempDir
    Path root;

    private Applied member;
    private MappedStream stream;
    private long key;
    private int lanes;

    @BeforeEach
    void start() {
        member = new Applied(root.resolve("member"), null);
        apply(Command.CREATE.begin().put(Name.of("out")).put(SettingsCodec.encode(StreamSettings.defaults())));
        stream = member.store.findStream("out").orElseThrow();
        apply(Command.PRODUCER
                .begin(stream.identity())
                .put(Command.Opening.RENUMBER)
                .put(Name.of("gateway"))
                .put(Numbering.Kind.PRODUCER)
                .put(7)
                .put(0));
        // The second command opened it.
        key = 2;
    }

    @AfterEach
    void stop() {
        member.close();
    }

    private void apply(PacketWriter command) {
        member.apply(new Logged(1, command));
    }

    private PacketWriter head() {
        return Command.ENTRIES.begin(stream.identity()).put(key);
    }

    private List<PacketWriter> blocksOf(long most, Consumer<StreamProducer> sending) {
        return Blocks.of(root.resolve("lane-" + lanes++), most, this::head, sending);
    }

    private static void send(StreamProducer producer, long... numbers) {
        for (long number : numbers) {
            producer.begin(number).put(NUMBER, number).commit();
        }
    }

    @Test
    void entriesOfEveryShapeAndSizeArriveUnderTheirNumbersAcrossSegments() {
        Random random = new Random(1);
        List<String> sent = new ArrayList<>();
        List<PacketWriter> blocks = blocksOf(Long.MAX_VALUE, producer -> {
            long number = 0;
            for (int batch = 0; batch < 600; batch++) {
                producer.beginBatch();
                for (int left = 1 + random.nextInt(8); left > 0; left--) {
                    number += random.nextInt(20) == 0 ? 1L << random.nextInt(40) : 1;
                    // So many names that some records must carry their own shapes.
                    String name = "name-" + random.nextInt(random.nextBoolean() ? 3 : 100_000);
                    String text = "x".repeat(random.nextInt(random.nextInt(400) == 0 ? 100_000 : 40));
                    EntryBuilder entry = producer.begin(number).put(NUMBER, number);
                    entry.put(Field.of(name), text).commit();
                    sent.add(number + " " + Fields.of("n", "" + number, name, text));
                }
                producer.commitBatch();
            }
        });

        blocks.forEach(this::apply);
        blocks.forEach(this::apply);

        List<String> stored = new ArrayList<>();
        stream.range(
                StreamId.MIN,
                StreamId.MAX,
                Integer.MAX_VALUE,
                entry -> stored.add(
                        entry.producerNumber() + " " + entry.toEntry().fields()));
        assertThat(blocks).hasSizeGreaterThan(3);
        assertThat(stored).isEqualTo(sent);
    }

    @Test
    void aLimitEndsABlockOnlyWithItsBatch() {
        List<PacketWriter> blocks = blocksOf(2, producer -> {
            send(producer, 1);
            producer.beginBatch();
            send(producer, 2, 3, 4);
            producer.commitBatch();
            send(producer, 5, 9, 10);
        });

        apply(blocks.get(0));
        assertThat(numbersIn(stream)).containsExactly(1L, 2L, 3L, 4L);
        apply(blocks.get(1));
        assertThat(numbersIn(stream)).containsExactly(1L, 2L, 3L, 4L, 5L, 9L);
    }

    @Test
    void aBlockThatLacksItsShapeIsRefusedEvenByAMemberThatHasMetIt() {
        List<PacketWriter> blocks = blocksOf(1, producer -> send(producer, 1, 2));
        PacketReader second = new PacketReader(blocks.get(1).toBytes());
        second.skip(head().length());
        PacketWriter shapeless = head().put(second.number()).put(0);
        assertThat(second.count()).isOne();
        second.number();
        second.part();
        shapeless.append(second.buffer(), second.offset(), second.remaining());

        apply(blocks.get(0));
        assertThatThrownBy(() -> apply(shapeless)).hasMessageContaining("malformed");
        assertThat(numbersIn(stream)).containsExactly(1L);
    }

    @Test
    void aDamagedBlockIsTakenWholeOrNotAtAll() {
        byte[] sound = blocksOf(9, producer -> {
                    producer.beginBatch();
                    for (int number = 1; number <= 3; number++) {
                        producer.begin(number)
                                .put(NUMBER, number)
                                .put(Field.of("text"), "longer than a word")
                                .commit();
                    }
                    producer.commitBatch();
                })
                .get(0)
                .toBytes();
        int records = head().length() + 1;
        Random random = new Random(2);
        int refused = 0;
        for (int trial = 0; trial < 2000; trial++) {
            byte[] damaged = sound.clone();
            damaged[random.nextInt(records, damaged.length)] ^= (byte) (1 << random.nextInt(Byte.SIZE));
            int end = random.nextInt(4) == 0 ? random.nextInt(records, damaged.length) : damaged.length;
            long before = stream.length();
            try {
                apply(new PacketWriter().append(new UnsafeBuffer(damaged), 0, end));
            } catch (IllegalArgumentException malformed) {
                refused++;
                assertThat(stream.length()).isEqualTo(before);
            }
        }

        assertThat(refused).isGreaterThan(500);
        assertThat(StreamStore.verify(root.resolve("member")).problems()).isEmpty();
    }
}
