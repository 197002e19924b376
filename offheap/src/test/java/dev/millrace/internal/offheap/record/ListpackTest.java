package dev.millrace.internal.offheap.record;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.internal.offheap.Varints;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.Tuple;
import org.agrona.concurrent.UnsafeBuffer;
import org.junit.jupiter.api.Test;

/** Whatever the encoder is given, the cursor reads back. The model is the list of records itself. */
class ListpackTest {
    private static final int BUFFER_BYTES = 4 << 20;
    private static final int RECORDS = 1024;
    private static final long FIRST_ORDINAL = (1L << 32) - 5;

    /** The value is a {@code Long}, or a {@code String} that is stored as UTF-8. */
    record Pair(String name, Object value) {}

    record Sample(boolean master, boolean inPlace, long millisStep, long sequence, String tags, List<Pair> pairs) {}

    record Stored(long millis, long sequence, String tags, List<Pair> pairs) {}

    private final UnsafeBuffer buffer = new UnsafeBuffer(ByteBuffer.allocateDirect(BUFFER_BYTES));
    private final NodeCursor cursor = new NodeCursor();
    private final Map<String, FieldName> fieldNames = new HashMap<>();
    private int end;

    @Provide
    Arbitrary<List<Sample>> samples() {
        // "Aa" and "BB" have the same hash.
        Arbitrary<String> names = Arbitraries.of("", "p", "price", "Aa", "BB", "n".repeat(200));
        Arbitrary<Long> integers = Combinators.combine(
                        Arbitraries.longs(), Arbitraries.integers().between(0, 63))
                .as((value, shift) -> value >> shift);
        Arbitrary<Object> values = Arbitraries.<Object>frequencyOf(
                Tuple.of(20, integers.map(value -> value)),
                Tuple.of(20, Arbitraries.strings().ofMaxLength(30).map(text -> text)),
                Tuple.of(5, Arbitraries.strings().ascii().ofMaxLength(140).map(text -> text)),
                Tuple.of(
                        1,
                        Arbitraries.of(250, 255, 2030, 4000, 65_530, 65_535, 65_536)
                                .map("x"::repeat)));
        return Combinators.combine(
                        Arbitraries.of(false, false, false, true),
                        Arbitraries.of(false, true),
                        Arbitraries.of(0L, 0L, 1L, 4095L, 4096L, 1L << 40),
                        integers,
                        Arbitraries.of("", "", "tag", "t".repeat(130)),
                        Combinators.combine(names, values)
                                .as(Pair::new)
                                .list()
                                .ofMinSize(1)
                                .ofMaxSize(3))
                .as(Sample::new)
                .list()
                .ofMinSize(1)
                .ofMaxSize(40);
    }

    @Property(seed = "1", tries = 300, edgeCases = EdgeCasesMode.NONE)
    void publishedRecordsReadBack(@ForAll("samples") List<Sample> samples) {
        List<Stored> written = write(samples, false);

        assertThat(read()).isEqualTo(written);
    }

    @Property(seed = "2", tries = 100, edgeCases = EdgeCasesMode.NONE)
    void heldRecordsReadBackOnceTheBatchIsPublished(@ForAll("samples") List<Sample> samples) {
        List<Stored> written = write(samples, true);

        assertThat(read()).isEqualTo(written);
    }

    @Property(seed = "3", tries = 300, edgeCases = EdgeCasesMode.NONE)
    void aFlippedBitInARecordIsNeverRead(@ForAll("samples") List<Sample> samples, @ForAll int place) {
        List<Stored> written = write(samples, false);
        flip(RECORDS * Byte.SIZE + Math.floorMod(place * 7919, (end - RECORDS) * Byte.SIZE));

        List<Stored> sound = read();
        assertThat(sound).hasSizeLessThan(written.size()).isEqualTo(written.subList(0, sound.size()));
    }

    @Property(seed = "5", tries = 8, edgeCases = EdgeCasesMode.NONE)
    void aFlippedBitAmongTheShapesNeverGivesAnotherValue(@ForAll("samples") List<Sample> samples) {
        List<Stored> written = write(samples.subList(0, Math.min(4, samples.size())), false);
        for (int bit = ShapeTable.OFFSET * Byte.SIZE; bit < (ShapeTable.OFFSET + 40) * Byte.SIZE; bit++) {
            flip(bit);
            List<Stored> sound = read();
            assertThat(sound).isEqualTo(written.subList(0, sound.size()));
            flip(bit);
        }
    }

    @Test
    void namesThatNeverRepeatLeaveRoomForThoseThatDo() {
        List<Sample> samples = new ArrayList<>();
        for (int i = 0; i < 20_000; i++) {
            samples.add(new Sample(i % 100 == 0, false, 0, 0, "", List.of(new Pair("name " + i, 1L))));
        }
        Sample usual = new Sample(false, false, 0, 0, "", List.of(new Pair("price", 1L)));
        samples.addAll(List.of(usual, usual));

        assertThat(write(samples, false)).isEqualTo(read());
        assertThat(RecordLayout.lengthOf(cursor.word())).isEqualTo(9);
    }

    private void flip(int bit) {
        buffer.putByte(bit / Byte.SIZE, (byte) (buffer.getByte(bit / Byte.SIZE) ^ (1 << (bit % Byte.SIZE))));
    }

    @Property(seed = "4")
    void textIsEncodedAsTheJdkEncodesIt(@ForAll("textWithSurrogates") String text) {
        byte[] encoded = new byte[(int) Utf8.lengthOf(text)];
        Utf8.put(null, buffer.addressOffset(), encoded.length, text);
        buffer.getBytes(0, encoded);

        assertThat(encoded).isEqualTo(text.getBytes(UTF_8));
    }

    @Provide
    Arbitrary<String> textWithSurrogates() {
        return Arbitraries.strings()
                .withChars('a', '\u007f', '\u0080', '\u07ff', '\u0800', '\uffff', '\ud83d', '\ude00')
                .ofMaxLength(8);
    }

    private List<Stored> write(List<Sample> samples, boolean asBatch) {
        // As abandoned records would leave it.
        buffer.setMemory(0, 1 << 16, (byte) 0x55);
        buffer.setMemory(0, RECORDS + Integer.BYTES, (byte) 0);
        NodeEncoder encoder = new NodeEncoder();
        NodeWriter nodes = new NodeWriter() {
            {
                start(buffer, RECORDS, RECORDS);
                allowShortWayUntil(BUFFER_BYTES);
            }
        };
        nodes.markDirty();
        nodes.follow(FIRST_ORDINAL - 1, 0, 0);
        if (asBatch) {
            nodes.beginHolding();
        }
        List<Stored> written = new ArrayList<>();
        long millis = Long.MAX_VALUE - 100;
        long sequence = 0;

        for (Sample sample : samples) {
            millis += sample.millisStep;
            sequence = sample.millisStep == 0 ? sequence + 1 + (sample.sequence & 0xFF) : sample.sequence;
            encoder.begin(Integer.MAX_VALUE);
            if (sample.master) {
                nodes.closeNode();
            }
            if (!sample.tags.isEmpty()) {
                encoder.putTags(sample.tags.getBytes(UTF_8), sample.tags.length());
            }
            for (Pair pair : sample.pairs) {
                int mostBytes = 256 + 4 * pair.value.toString().length();
                if (encoder.isStaged() && (sample.inPlace || !encoder.hasRoomFor(mostBytes))) {
                    encoder.moveTo(buffer, nodes.offset(), BUFFER_BYTES);
                }
                put(encoder, pair);
            }
            int word = nodes.tryPrepare(encoder, Integer.MAX_VALUE);
            if (word == 0 || !nodes.tryPublish(encoder, word, millis, sequence)) {
                nodes.append(encoder, millis, sequence);
            }
            written.add(new Stored(millis, sequence, sample.tags, sample.pairs));
        }
        if (asBatch) {
            assertThat(read()).as("before the batch is published").isEmpty();
            nodes.publishHeld();
        }
        end = nodes.offset();
        return written;
    }

    private void put(NodeEncoder encoder, Pair pair) {
        FieldName name = nameOf(pair.name);
        if (pair.value instanceof String text && text.length() % 2 == 1) {
            byte[] bytes = text.getBytes(UTF_8);
            long target = encoder.tryReserve(name, FieldType.BYTES, bytes.length);
            target = target == NodeEncoder.NOWHERE ? encoder.reserve(name, FieldType.BYTES, bytes.length) : target;
            encoder.fill(target, bytes);
        } else if (pair.value instanceof String text) {
            if (!encoder.tryPutText(name, text)) {
                encoder.putText(name, text, (int) Utf8.lengthOf(text));
            }
        } else if (!encoder.tryPutFixed(name, FieldType.INTEGER, (Long) pair.value)) {
            encoder.putFixed(name, FieldType.INTEGER, (Long) pair.value);
        }
    }

    /** Up to the end, or the first damage. */
    private List<Stored> read() {
        cursor.moveTo(buffer, RECORDS, FIRST_ORDINAL);
        List<Stored> found = new ArrayList<>();
        for (int soundUntil = 0; cursor.peek() != 0; cursor.advance()) {
            soundUntil = cursor.offset() < soundUntil ? soundUntil : new NodeChecksums().endOf(buffer, cursor.offset());
            if (soundUntil == NodeChecksums.DAMAGED || !cursor.load(cursor.peek())) {
                break;
            }
            String tags = buffer.getStringWithoutLengthUtf8(cursor.tagsOffset(), cursor.tagsLength());
            found.add(new Stored(cursor.millis(), cursor.sequence(), tags, pairsOf(cursor.fields())));
        }
        return found;
    }

    private List<Pair> pairsOf(FieldReader fields) {
        List<Pair> pairs = IntStream.range(0, fields.shape().count())
                .mapToObj(i -> new Pair(new String(fields.shape().name(i), UTF_8), valueOf(fields, i)))
                .toList();
        List<String> names = pairs.stream().map(Pair::name).toList();
        for (String text : List.of("", "price", "Aa", "BB", "absent")) {
            FieldName name = nameOf(text);
            assertThat(fields.indexOf(name)).isEqualTo(names.indexOf(text));
            if (fields.holds(name, FieldType.INTEGER)) {
                assertThat(fields.valueOf(name)).isEqualTo(pairs.get(names.indexOf(text)).value);
            }
        }
        assertThat(fields.isWellFormed()).isTrue();
        return pairs;
    }

    private static Object valueOf(FieldReader fields, int index) {
        UnsafeBuffer text = new UnsafeBuffer(new byte[Long.BYTES]);
        switch (fields.shape().type(index)) {
            case FieldType.INTEGER -> {
                return fields.fixed(index);
            }
            case FieldType.SHORT_TEXT -> {
                text.putLong(0, fields.fixed(index));
                text.wrap(text, 0, FieldType.lengthOfShortText(text.getLong(0)));
            }
            default -> fields.show(index, text);
        }
        return text.getStringWithoutLengthUtf8(0, text.capacity());
    }

    private FieldName nameOf(String name) {
        return fieldNames.computeIfAbsent(name, text -> FieldName.of(text.getBytes(UTF_8)));
    }

    @Test
    void aVarintIsTheSameInAnArrayAsInABuffer() {
        Random random = new Random(16);
        for (int i = 0; i < 10_000; i++) {
            long value = random.nextLong() >>> (i % Long.SIZE);
            byte[] direct = new byte[Varints.MOST_BYTES];
            UnsafeBuffer stepwise = new UnsafeBuffer(new byte[Varints.MOST_BYTES]);
            int length = Varints.put(direct, 0, value);
            assertThat(Arrays.copyOf(direct, length))
                    .isEqualTo(Arrays.copyOf(stepwise.byteArray(), Varints.put(stepwise, 0, value)));
        }
    }
}
