package dev.millrace.cli.internal.export;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.AppendOptions;
import dev.millrace.Entry;
import dev.millrace.Fields;
import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.StreamStore;
import dev.millrace.cli.Cli;
import dev.millrace.cli.internal.text.Cells;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.Chars;
import net.jqwik.api.constraints.StringLength;
import org.agrona.IoUtil;
import org.apache.commons.csv.CSVFormat;

class RoundTripTest {
    @Property(tries = 20, seed = "1")
    void jsonLinesGivesTheSameEntriesAndTheSameBytes(@ForAll("streams") List<Entry> entries) throws IOException {
        assertThat(roundTrip(entries, "jsonl")).isEqualTo(entries);
    }

    @Property(tries = 20, seed = "2")
    void csvLosesOnlyTheOrderOfFields(@ForAll("streams") List<Entry> entries) throws IOException {
        assertThat(roundTrip(entries, "csv").stream().map(RoundTripTest::sortedPairs))
                .isEqualTo(entries.stream().map(RoundTripTest::sortedPairs).toList());
    }

    @Property(tries = 3_000, seed = "3")
    void aCellDecodesToItsBytesAndIsNeverAFormula(@ForAll("items") byte[] bytes) {
        String cell = Cells.encode(bytes);

        assertThat(Cells.decode(cell)).isEqualTo(bytes);
        assertThat(cell).isNotEmpty().doesNotContainPattern("(^|;)\\s*([=@]|[-+](?![\\d.]+$))");
    }

    @Property(tries = 3_000, seed = "4")
    void aPlainValueIsItsOwnCell(
            @ForAll
                    @StringLength(max = 4)
                    @Chars({'-', '-', '.', '1', '0', 'e', 'Z', ' ', ':', '@', '[', ',', '"', '\'', 'é'})
                    String text) {
        byte[] bytes = text.getBytes(UTF_8);

        assertThat(!Cells.isPlain(bytes)
                        || CSVFormat.RFC4180.format(Cells.encode(bytes)).equals(text))
                .isTrue();
    }

    @Provide
    Arbitrary<byte[]> items() {
        Arbitrary<String> awkward = Arbitraries.of(
                        "id", "fields", "base64:", "'", "\"", ",", ";", "\t", "\n", "\r", " ", "=", "-", "0071", "1-1",
                        "\\", "😀", "sep=", "|", "\0")
                .list()
                .ofMaxSize(3)
                .map(parts -> String.join("", parts));
        return Arbitraries.oneOf(
                awkward.map(text -> text.getBytes(UTF_8)),
                Arbitraries.strings().ofMaxLength(12).map(text -> text.getBytes(UTF_8)),
                Arbitraries.bytes().array(byte[].class).ofMaxSize(12));
    }

    @Provide
    Arbitrary<List<Entry>> streams() {
        Arbitrary<StreamId> ids = Combinators.combine(Arbitraries.longs(), Arbitraries.longs())
                .as(StreamId::new)
                .filter(id -> !id.equals(StreamId.MIN));
        Arbitrary<Fields> fields = items().list()
                .ofMinSize(2)
                .ofMaxSize(9)
                .map(items -> Fields.ofBytes(items.subList(0, items.size() / 2 * 2)));
        return Combinators.combine(ids, fields)
                .as(Entry::new)
                .list()
                .ofMinSize(1)
                .ofMaxSize(30)
                .uniqueElements(Entry::id)
                .map(entries ->
                        entries.stream().sorted(Comparator.comparing(Entry::id)).toList());
    }

    private static List<Entry> roundTrip(List<Entry> entries, String format) throws IOException {
        Path directory = Files.createTempDirectory("millrace-round-trip");
        try (StreamStore store = StreamStore.open(directory)) {
            entries.forEach(entry -> store.stream("first")
                    .append(entry.fields(), AppendOptions.defaults().withId(entry.id())));
            String exported = new Cli(directory)
                    .run("export", "first", "--format", format)
                    .ok();

            new Cli(directory).withInput(exported).run("import", "second").ok();

            assertThat(new Cli(directory)
                            .run("export", "second", "--format", format)
                            .ok())
                    .isEqualTo(exported);
            return store.stream("second").range(StreamId.MIN, StreamId.MAX, Integer.MAX_VALUE);
        } finally {
            IoUtil.delete(directory.toFile(), false);
        }
    }

    private static String sortedPairs(Entry entry) {
        Fields fields = entry.fields();
        return entry.id() + " "
                + IntStream.range(0, fields.size())
                        .mapToObj(i -> Name.of(fields.name(i)) + "=" + Name.of(fields.value(i)))
                        .sorted()
                        .toList();
    }
}
