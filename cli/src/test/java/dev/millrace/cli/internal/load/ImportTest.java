package dev.millrace.cli.internal.load;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.millrace.Entry;
import dev.millrace.Fields;
import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.StreamSettings;
import dev.millrace.cli.Cli;
import dev.millrace.cli.Main;
import dev.millrace.cli.StoreTest;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class ImportTest extends StoreTest {
    private static final String CSV = "account,px,note\n0071,1.50,\"café, large\"\n0072,1e3,\n";
    private static final String JSON =
            "{\"account\":\"0071\",\"px\":1.50,\"note\":\"café, large\"}\n{\"account\":\"0072\",\"px\":1e3,\"note\":null}\n";

    static Stream<Arguments> savedFiles() {
        Stream<Arguments> encodings = Stream.of(CSV, JSON)
                .flatMap(text -> Stream.of("UTF-8", "UTF-16LE", "UTF-16BE")
                        .flatMap(charset -> Stream.of(
                                Arguments.of(text, charset),
                                Arguments.of("\ufeff" + text.replace("\n", "\r\n"), charset))));
        Stream<String> layouts = Stream.of(
                "account;px;note\n0071;1.50;café, large\n0072;1e3;\n",
                "account\tpx\tnote\r0071\t1.50\tcafé, large\r0072\t1e3\t",
                "sep=;\naccount;px;note\n0071;1.50;café, large\n0072;1e3;\n",
                "account, px, note\n0071, 1.50, \"café, large\"\n0072, 1e3, \n",
                CSV.replace("account,px,", "account ,px ,"),
                "Orders\n" + CSV,
                "Orders,,\n,,\n" + CSV + ",,\n",
                "Orders, all desks\nExported:,2026-03-02\n\n" + CSV,
                "\n" + CSV.replace("\n", "\n\n"),
                CSV.replace("\n", ",\n"),
                "\n" + JSON.replace("\n", "\n\n"),
                "[\n" + JSON.replaceFirst("\n", ",\n").replace("{", "{\n  ") + "]");
        return Stream.concat(encodings, layouts.map(text -> Arguments.of(text, "UTF-8")));
    }

    @ParameterizedTest
    @MethodSource("savedFiles")
    void filesAsPeopleSaveThemGiveTheSameEntries(String text, String charset) {
        assertThat(cli().withInput(text.getBytes(Charset.forName(charset)))
                        .run("import", "orders")
                        .ok())
                .isEqualTo("Imported 2 entries into 'orders', with new IDs.\n");

        assertThat(entriesOf("orders"))
                .map(Entry::fields)
                .containsExactly(
                        Fields.of("account", "0071", "px", "1.50", "note", "café, large"),
                        Fields.of("account", "0072", "px", "1e3"));
    }

    static Stream<Arguments> refusedFiles() {
        return Stream.of(
                Arguments.of("a,b\n1,2\n3\n", "line 3: the row has 1 of the header's 2 cells"),
                Arguments.of("a,b\n1,2\n1,2\n3,4,5\n", "line 4: the row has '5' in column 3"),
                Arguments.of("a,b\n\"x\ny\",2\n3,\"4\n5,6\n", "line 4: a quoted cell is not closed"),
                Arguments.of("ESZ6,100\nNQZ6,200\n", "line 1: the header should name the fields"),
                Arguments.of("a,b\nx,1\nTotal:,1\n", "line 3: this looks like a row of totals"),
                Arguments.of("a,b\n,(kg)\nx,1\n", "line 2: this looks like a row of units"),
                Arguments.of("px,qty\n$,-\n5,1\n", "line 2: this looks like a row of units"),
                Arguments.of("id,a\n2-0,x\n1-0,y\n", "line 3: ID 1-0 is not above 2-0"),
                Arguments.of("id,a\n0-0,x\n", "line 2: ID 0-0 is not above"),
                Arguments.of("id,a\n1-0,x\n,y\n", "line 3: this entry has no ID"),
                Arguments.of("id,a\n1-0,x\n2-0,\n", "line 3: the entry has no fields"),
                Arguments.of("id,a\n99999999999999999999-0,x\n", "line 2: '99999999999999999999-0' is not an entry ID"),
                Arguments.of("id,a\n1-0,'base64:!\n", "line 2: ''base64:!' is not valid Base64"),
                Arguments.of("a,b\n1,2\n3,café\n", "line 3: the text is not valid in the file's encoding"),
                Arguments.of("{\"a\":\"\\ud83d\"}", "line 1: the text is not valid"),
                Arguments.of("PK\3\4", "cut short or damaged"),
                Arguments.of("{\"a\":1}\n{\"a\":2\n{\"a\":3}\n", "line 2: this is not valid JSON"),
                Arguments.of("{\"a\":1}\n{\"a\":", "line 2: this is not valid JSON"),
                Arguments.of("{\"a\":1}\n7\n", "line 2: an entry must be a JSON object"),
                Arguments.of("{\"id\":\"x\",\"fields\":{\"a\":1}}", "line 1: 'x' is not an entry ID"),
                Arguments.of("{\"b\":1,\"fields\":{\"a\":1}}", "only \"id\" may stand beside"),
                Arguments.of("{\"fields\":[[\"a\"]]}", "must hold pairs"));
    }

    @ParameterizedTest
    @MethodSource("refusedFiles")
    void aRefusedFileNamesLineAndCauseAndCreatesNothing(String text, String message) {
        Path absent = scratch.resolve("absent");

        assertThat(new Cli(absent)
                        .withInput(text.getBytes(ISO_8859_1))
                        .run("import", "orders")
                        .error())
                .contains(message, "Nothing was imported.");
        assertThat(absent).doesNotExist();
    }

    @Test
    void optionsSettleWhatCannotBeDetected() throws IOException {
        Path file = Files.writeString(scratch.resolve("odd.txt"), "a \"title\n2025:2026\ncafé:'=1\n", ISO_8859_1);

        cli().run("import", "orders", file.toString(), "--encoding=windows-1252", "--delimiter=:", "--header-line=2")
                .ok();

        assertThat(entriesOf("orders")).map(Entry::fields).containsExactly(Fields.of("2025", "café", "2026", "'=1"));
    }

    @Test
    void anEmptyFileGivesAnEmptyStreamAndSaysSo() {
        assertThat(cli().run("import", "orders").err()).contains("Found no entries in standard input");
        assertThat(entriesOf("orders")).isEmpty();
    }

    @Test
    void anOrderNumberNamedIdIsAField() {
        cli().withInput("id,px\n0071,5\n").run("import", "orders").ok();

        assertThat(entriesOf("orders")).map(Entry::fields).containsExactly(Fields.of("id", "0071", "px", "5"));
    }

    @Test
    void idsBelowTheStreamsAreRefusedUnlessReplaced() {
        appendOrders(1, 5);
        Cli cli = cli().withInput("id,px\n5-0,a\n6-0,b\n");

        assertThat(cli.run("import", "orders").error()).contains("line 2", "--new-ids");
        assertThat(entriesOf("orders")).hasSize(5);
        cli.run("import", "orders", "--new-ids").ok();
        assertThat(entriesOf("orders")).hasSize(7);
    }

    @Test
    void theFirstPassAgreesWithTheStreamOnWhatIsTooLarge() {
        for (int length : new int[] {127, 128, 65_535, 65_536}) {
            for (int room = 2; room <= 7; room++) {
                String name = "s" + length + "+" + room;
                StreamSettings settings = StreamSettings.defaults().withMaxEntryBytes(length + room);
                MappedStream stream = store.stream(Name.of("orders"));
                stream.configure(old -> settings);
                String value = "x".repeat(length);
                boolean fits = catchThrowable(() -> stream.append(Fields.of("a", value))) == null;
                long before = stream.length();

                cli().withInput("a\nsmall\n" + value).run("import", "orders");

                assertThat(stream.length() - before).as(name).isEqualTo(fits ? 2 : 0);
            }
        }
    }

    @Test
    void anUnclosedQuoteDoesNotSwallowALargeFile() {
        store.stream(Name.of("orders"), StreamSettings.defaults().withMaxEntryBytes(64));

        assertThat(cli().withInput("a,b\n1,2\n3,\"" + "5,6\n".repeat(50_000))
                        .run("import", "orders")
                        .error())
                .contains("line 3: the entry that starts here is too large");
    }

    @Test
    void aFileLargerThanTheHeapIsImportedFromAPipe() throws Exception {
        Process process = children.start(Main.class, "import", "orders", "--dir", directory);
        byte[] line = ("{\"text\":\"" + "x".repeat(4_000) + "\"}\n").getBytes(UTF_8);
        try (OutputStream in = process.getOutputStream()) {
            for (int i = 0; i < 20_000; i++) {
                in.write(line);
            }
        }

        assertThat(process.waitFor()).isZero();
        assertThat(store.stream("orders").length()).isEqualTo(20_000);
    }

    @Test
    void paceKeepsTheRecordedSpacing() {
        // An hour apart, so the test's time limit also shows that the multiple applies.
        cli().withInput("id,px\n1-0,a\n3600001-0,b\n")
                .run("import", "orders", "--new-ids", "--pace", "12000")
                .ok();

        List<Entry> entries = entriesOf("orders");
        assertThat(entries.get(1).id().millis() - entries.get(0).id().millis()).isPositive();
        assertThat(cli().withInput("px\na\n").run("import", "--pace", "orders").error())
                .contains("has none");
    }

    @Test
    void thePacerNeverLetsAnEntryGoEarly() {
        Pacer pacer = new Pacer(10);
        long startNs = System.nanoTime();

        pacer.await(new StreamId(5_000, 0), () -> {});
        pacer.await(new StreamId(6_000, 0), () -> {});

        assertThat(Duration.ofNanos(System.nanoTime() - startNs)).isGreaterThanOrEqualTo(Duration.ofMillis(100));
    }
}
