package dev.millrace.internal.offheap;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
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
    private static final long FIRST_ORDINAL = (1L << 32) - 5;

    /** The value is a {@code Long}, or a {@code String} that is stored as UTF-8. */
    record Pair(String name, Object value) {}

    record Sample(boolean master, boolean inPlace, long millisStep, long sequence, String tags, List<Pair> pairs) {}

    record Stored(long millis, long sequence, String tags, List<Pair> pairs) {}

    private final UnsafeBuffer buffer = new UnsafeBuffer(ByteBuffer.allocateDirect(BUFFER_BYTES));
    private final NodeCursor cursor = new NodeCursor();

    @Provide
    Arbitrary<List<Sample>> samples() {
        // Names that share their first seven bytes have the same lookup key.
        Arbitrary<String> names = Arbitraries.of("", "p", "price", "1234567", "12345678", "12345679", "n".repeat(200));
        Arbitrary<Long> integers = Combinators.combine(
                        Arbitraries.longs(), Arbitraries.integers().between(0, 63))
                .as((value, shift) -> value >> shift);
        Arbitrary<Object> values = Arbitraries.<Object>frequencyOf(
                Tuple.of(20, integers.map(value -> value)),
                Tuple.of(20, Arbitraries.strings().ofMaxLength(30).map(text -> text)),
                Tuple.of(5, Arbitraries.strings().ascii().ofMaxLength(140).map(text -> text)),
                Tuple.of(1, Arbitraries.of(127, 128, 2048, 65_535, 65_536).map("x"::repeat)));
        return Combinators.combine(
                        Arbitraries.of(false, false, false, true),
                        Arbitraries.of(false, true),
                        Arbitraries.of(0L, 0L, 1L, 127L, 128L, 1L << 40),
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
                .ofMaxSize(20);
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

    @Property(seed = "3", tries = 200, edgeCases = EdgeCasesMode.NONE)
    void aFlippedBitFailsTheChecksum(@ForAll("samples") List<Sample> samples, @ForAll int place) {
        write(samples, false);
        flip(Math.floorMod(place, RecordLayout.lengthOf(buffer.getInt(0)) * Byte.SIZE));

        assertThat(new RecordChecksum().matches(buffer, 0, buffer.getInt(0), FIRST_ORDINAL))
                .isFalse();
    }

    @Property(seed = "5", tries = 200, edgeCases = EdgeCasesMode.NONE)
    void aRunIsSoundUpToItsLastWholeRecord(@ForAll("samples") List<Sample> samples) {
        write(samples, false);
        assertThat(new RunChecksum().soundUntil(buffer, 0, FIRST_ORDINAL))
                .isEqualTo(recordEnds().get(recordEnds().size() - 1));
        assertThat(new RunChecksum().soundUntil(buffer, 0, FIRST_ORDINAL + 1))
                .as("under another ordinal")
                .isZero();
    }

    @Property(seed = "6", tries = 30, edgeCases = EdgeCasesMode.NONE)
    void aRunNeverTakesInAFlippedBit(@ForAll("samples") List<Sample> samples) {
        write(samples, false);
        RunChecksum run = new RunChecksum();
        List<Integer> ends = recordEnds();
        for (int start : ends.subList(0, ends.size() - 1)) {
            int bits = RecordLayout.lengthOf(buffer.getInt(start)) * Byte.SIZE;
            for (int bit = start * Byte.SIZE; bit < start * Byte.SIZE + bits; bit++) {
                flip(bit);
                assertThat(run.soundUntil(buffer, 0, FIRST_ORDINAL)).isLessThanOrEqualTo(start);
                flip(bit);
            }
        }
    }

    /** Zero, and the end of each record that leaves room for a header in the first 4 KiB. */
    private List<Integer> recordEnds() {
        List<Integer> ends = new ArrayList<>();
        for (int end = 0; end <= 4096 - RecordLayout.BODY_OFFSET; end += RecordLayout.strideOf(buffer.getInt(end))) {
            ends.add(end);
            if (buffer.getInt(end) == 0) {
                break;
            }
        }
        return ends;
    }

    private void flip(int bit) {
        buffer.putByte(bit / Byte.SIZE, (byte) (buffer.getByte(bit / Byte.SIZE) ^ (1 << (bit % Byte.SIZE))));
    }

    @Property(seed = "4")
    void textIsEncodedAsTheJdkEncodesIt(@ForAll("textWithSurrogates") String text) {
        byte[] encoded = new byte[(int) Utf8.lengthOf(text)];

        Utf8.put(new UnsafeBuffer(encoded), 0, text);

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
        buffer.putInt(0, 0);
        NodeEncoder encoder = new NodeEncoder();
        List<Stored> written = new ArrayList<>();
        long millis = Long.MAX_VALUE - 100;
        long sequence = 0;
        int offset = 0;
        for (Sample sample : samples) {
            millis += sample.millisStep;
            sequence = sample.millisStep == 0 ? sequence + 1 + (sample.sequence & 0xFF) : sample.sequence;
            encoder.begin(sample.master || offset == 0, FIRST_ORDINAL + written.size());
            encoder.setId(millis, sequence);
            if (!sample.tags.isEmpty()) {
                encoder.putTags(sample.tags.getBytes(UTF_8), sample.tags.length());
            }
            for (Pair pair : sample.pairs) {
                int mostBytes = 256 + 4 * pair.value.toString().length();
                if (encoder.isStaged() && (sample.inPlace || !encoder.hasRoomFor(mostBytes))) {
                    encoder.moveTo(buffer, offset, BUFFER_BYTES, false);
                }
                put(encoder, pair);
            }
            offset += asBatch ? encoder.hold(buffer, offset) : encoder.publish(buffer, offset);
            written.add(new Stored(millis, sequence, sample.tags, sample.pairs));
        }
        if (asBatch) {
            assertThat(read()).as("before the batch is published").isEmpty();
            encoder.publishHeld(buffer, 0, offset, FIRST_ORDINAL);
        }
        return written;
    }

    private static void put(NodeEncoder encoder, Pair pair) {
        if (pair.value instanceof String text && text.length() % 2 == 1) {
            byte[] bytes = text.getBytes(UTF_8);
            ByteBuffer offHeap = ByteBuffer.allocateDirect(bytes.length + 1).put(1, bytes);
            encoder.putBytes(nameOf(pair.name), new UnsafeBuffer(offHeap), 1, bytes.length);
        } else if (pair.value instanceof String text) {
            encoder.putText(nameOf(pair.name), text, (int) Utf8.lengthOf(text));
        } else {
            encoder.putLong(nameOf(pair.name), (Long) pair.value);
        }
    }

    private List<Stored> read() {
        cursor.moveTo(buffer, 0, FIRST_ORDINAL);
        List<Stored> found = new ArrayList<>();
        for (int word = cursor.peek(); word != 0; cursor.advance(word), word = cursor.peek()) {
            assertThat(new RecordChecksum().matches(buffer, cursor.offset(), word, cursor.ordinal()))
                    .isTrue();
            cursor.load(word);
            String tags = buffer.getStringWithoutLengthUtf8(cursor.tagsOffset(), cursor.tagsLength());
            found.add(new Stored(cursor.millis(), cursor.sequence(), tags, pairsOf()));
        }
        return found;
    }

    private List<Pair> pairsOf() {
        List<Pair> pairs = IntStream.range(0, cursor.fieldCount())
                .mapToObj(i -> new Pair((String) elementAt(cursor.nameOffset(i)), elementAt(cursor.valueOffset(i))))
                .toList();
        List<String> names = pairs.stream().map(Pair::name).toList();
        for (String name : List.of("", "price", "1234567", "12345678", "12345679", "123456789")) {
            assertThat(cursor.indexOf(nameOf(name))).isEqualTo(names.indexOf(name));
        }
        assertThat(elementAt(cursor.valueOffset(0))).as("read out of order").isEqualTo(pairs.get(0).value);
        return pairs;
    }

    private Object elementAt(int offset) {
        if (Elements.isLong(cursor.bytes(), offset)) {
            return Elements.getLong(cursor.bytes(), offset);
        }
        int start = Elements.bytesOffset(cursor.bytes(), offset);
        return buffer.getStringWithoutLengthUtf8(start, Elements.end(cursor.bytes(), offset) - start);
    }

    private static ListpackName nameOf(String name) {
        return new ListpackName(name.getBytes(UTF_8));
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
