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
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class ImportTest extends StoreTest {
    private static final String CSV = "account,px,note\n0071,1.50,\"café, large\"\n0072,1e3,\n";
    private static final String JSON =
            "{\"account\":\"0071\",\"px\":1.50,\"note\":\"café, large\"}\n{\"account\":\"0072\",\"px\":1e3,\"note\":null}\n";

    static Stream<Arguments> savedFiles() {
        Stream<Arguments> encodings = Stream.of(CSV, JSON)
                .flatMap(text -> Stream.of("UTF-8", "UTF-16LE", "UTF-16BE")
                        .flatMap(charset -> Stream.of(
                                Arguments.of(charset.equals("UTF-8") ? text : "\ufeff" + text, charset),
                                Arguments.of("\ufeff" + text.replace("\n", "\r\n"), charset))));
        Stream<String> layouts = Stream.of(
                "account;px;note\n0071;1.50;café, large\n0072;1e3;\n",
                "account\tpx\tnote\r0071\t1.50\tcafé, large\r0072\t1e3\t",
                "sep=;\naccount;px;note\n0071;1.50;café, large\n0072;1e3;\n",
                "account, px, note\n0071, 1.50, \"café, large\"\n0072, 1e3, \n",
                CSV.replace("account,px,", "account ,px ,"),
                "Orders\n" + CSV,
                "# desk 4, all venues, in EUR\n" + CSV,
                "# one\n## two,\"\n\n" + CSV,
                CSV.replace("0072", "account,px,note\n0072"),
                CSV.replace("0072", "\ufeff\"account\",px,note\n0072"),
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
                Arguments.of("a,b\n1,2\n3\n", "line 3: the row has 1 of the 2 cells"),
                Arguments.of("a,b\n1,2\n1,2\n3,4,5\n", "line 4: the row has '5' in column 3"),
                Arguments.of("a,b\n\"x\ny\",2\n3,\"4\n5,6\n", "line 4: a quoted cell is not closed"),
                Arguments.of("ESZ6,100\nNQZ6,200\n", "line 1: the header should name the fields"),
                Arguments.of("a,b\nx,1\nTotal:,1\n", "line 3: this looks like a row of totals"),
                Arguments.of("a,b\n,(kg)\nx,1\n", "line 2: this looks like a row of units"),
                Arguments.of("px,qty\n$,-\n5,1\n", "line 2: this looks like a row of units"),
                Arguments.of("\"id\",a\r\n2-0,x\n1-0,y\n", "line 3: ID 1-0 is not above 2-0"),
                Arguments.of("\"id\",a\r\n0-0,x\n", "line 2: ID 0-0 is not above"),
                Arguments.of("\"id\",a\r\n1-0,x\n,y\n", "line 3: '' is not an entry ID"),
                Arguments.of("\"id\",a\r\n1-0,x\n2-0,\n", "line 3: the entry has no fields"),
                Arguments.of(
                        "\"id\",a\r\n99999999999999999999-0,x\n",
                        "line 2: '99999999999999999999-0' is not an entry ID"),
                Arguments.of("\"id\",a\r\n1-0,'base64:!\n", "line 2: ''base64:!' is not valid Base64"),
                Arguments.of("a,b\n1,2\n3,café\n", "line 3: this is not text, or is in another encoding"),
                Arguments.of("{\"a\":\"\\ud83d\"}", "line 1: an escape gives half of a character"),
                Arguments.of("PK\3\4", "cut short or damaged"),
                Arguments.of("{\"a\":1}\n{\"a\":2\n{\"a\":3}\n", "line 2: this is not valid JSON"),
                Arguments.of("{\"a\":1}\n{\"a\":", "line 2: this is not valid JSON"),
                Arguments.of("{\"a\":1}\n7\n", "line 2: an entry must be a JSON object"),
                Arguments.of("{\"id\":\"1-0\",\"fields\":{\"a\":1}}\n{\"a\":1}", "line 2: this entry has no ID"),
                Arguments.of("{\"id\":\"1-0\",\"fields\":[[\"a\"]]}", "must hold pairs"),
                Arguments.of("a\0,\0b\0\n\0", "line 1: this is not text, or is in another encoding"),
                Arguments.of("a,b\n1,2\n\0\0\0,\0", "line 3: this is not text"),
                Arguments.of("<!DOCTYPE html>\n<title>404\n", "line 1: this is HTML or XML"),
                Arguments.of("<html>\n<h1>Bad Gateway</h1>\n</html>\n", "line 1: this is HTML or XML"),
                Arguments.of("px,id\r\n5,1772461800000-0\r\n", "could be an entry ID or a field"),
                Arguments.of("404: Not Found", "line 1: '404: Not Found' does not look like a table's header"),
                Arguments.of("sym px\nA 1\n", "does not look like a table's header"),
                Arguments.of("sym;px, EUR\nA;1,5\nB;2,5\n", "line 1: both ',' and ';' split"),
                Arguments.of("#desk 4,EUR\nsym,side\nA,buy\n", "line 2: this has no number"),
                Arguments.of("Orders, all desks\nsym,px\nA,1\n", "line 2: this has no number"),
                Arguments.of("sym,px\nA,1\n# halted, see notice\nB,2\n", "line 3: this looks like a comment"),
                Arguments.of("sym,px\nA,1\nPX,SYM\n2,B\n", "line 3: this looks like the header of another table"));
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

    static Stream<Arguments> filesWithNoIds() {
        return Stream.of(
                Arguments.of("id,px\n0071,5\n", "", Fields.of("id", "0071", "px", "5")),
                Arguments.of("id,px\r\n20260302-000417,'=5\r\n", "", Fields.of("id", "20260302-000417", "px", "'=5")),
                Arguments.of("px,id\r\n5,20260302-417\r\n", "", Fields.of("px", "5", "id", "20260302-417")),
                Arguments.of("id,px\r\n2026-417,5\r\n", "--no-exported", Fields.of("id", "2026-417", "px", "5")),
                Arguments.of(
                        "{\"id\":\"7-1\",\"a\":{\"base64\":\"QQ==\"}}",
                        "",
                        Fields.of("id", "7-1", "a", "{\"base64\":\"QQ==\"}")),
                Arguments.of(
                        "{\"id\":\"7-01\",\"fields\":{\"a\":1}}", "", Fields.of("id", "7-01", "fields", "{\"a\":1}")),
                Arguments.of(",px\n0,5\n", "", Fields.of("index", "0", "px", "5")),
                Arguments.of("#RIC,px\nA,5\n", "", Fields.of("#RIC", "A", "px", "5")),
                Arguments.of("# t,px\n070701,5\n", "--columns=t,px", Fields.of("t", "070701", "px", "5")),
                Arguments.of("070701,5\n", "--columns=t,px", Fields.of("t", "070701", "px", "5")),
                Arguments.of("sym;px, EUR\nA;15\n", "", Fields.of("sym", "A", "px, EUR", "15")),
                Arguments.of("sym;px, EUR\nA;1,5\n", "--delimiter=;", Fields.of("sym", "A", "px, EUR", "1,5")));
    }

    @ParameterizedTest
    @MethodSource("filesWithNoIds")
    void everyValueOfAnotherProgramsFileIsAField(String text, String options, Fields fields) {
        assertThat(cli().withInput(text)
                        .run(("import orders " + options).split(" "))
                        .ok())
                .contains("with new IDs");

        assertThat(entriesOf("orders")).map(Entry::fields).containsExactly(fields);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "id,id,note\r\n1772461800000-3,20260302-000417,'=A1\r\n",
                "{\"id\":\"1772461800000-3\",\"fields\":{\"id\":\"20260302-000417\",\"note\":\"=A1\"}}\n"
            })
    void anExportOfTheSecondReleaseKeepsItsIds(String text) {
        cli().withInput(text).run("import", "orders").ok();

        assertThat(entriesOf("orders"))
                .containsExactly(
                        new Entry(new StreamId(1772461800000L, 3), Fields.of("id", "20260302-000417", "note", "=A1")));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            id,px~2026-417,5~                    | 2026-417
            "id","px"~1772461800000-1,5~         | 1772461800000-1
            ID;px~1772461800000-1;5~             | 1772461800000-1
            {"fields":{"px":"5"},"id":"7-1"}     | 7-1
            """)
    void whatMayBeAnExportIsRefusedUntilTheUserSays(String text, String id) {
        Cli cli = cli().withInput(text.replace("~", "\r\n"));

        assertThat(cli.run("import", "orders").error()).contains(id, "--exported", "--no-exported");
        cli.run("import", "orders", "--exported").ok();
        assertThat(entriesOf("orders")).containsExactly(new Entry(StreamId.parse(id), Fields.of("px", "5")));
    }

    /** Each is the start of a file, and what fills the next 40 MB. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            a,b~1,   | x    | --new-ids         | line 2: the entry that starts here is too large
            a,b~1,   | 1,   | --new-ids         | line 2: the entry that starts here is too large
            a        | x    | --header-line=2   | line 1: the entry that starts here is too large
            {"a":"   | x    | --new-ids         | line 1: the entry that starts here is too large
            {"a":1   | ,"b":1 | --new-ids       | line 1: the entry that starts here is too large
            t~       | 1772461800~ | --sort --id-from=t | that --sort may use
            """)
    void whatTheHeapCannotHoldIsRefused(String start, String filling, String options, String message) throws Exception {
        Path file = Files.writeString(
                scratch.resolve("large"), (start + filling.repeat(40_000_000 / filling.length())).replace('~', '\n'));

        Process process = children.start(Main.class, (Object[]) "import orders %s --dir %s %s"
                .formatted(file, directory, options)
                .split(" "));

        assertThat(process.errorReader(UTF_8).lines().toList())
                .last()
                .asString()
                .contains(message, "Nothing was imported.");
        assertThat(process.waitFor()).isOne();
        assertThat(store.streamNames()).isEmpty();
    }

    @Test
    void theLargestRowsThatTheHeapAdmitsAreImported() throws Exception {
        String value = "日".repeat(1_900_000);
        Path file = Files.writeString(scratch.resolve("wide"), ("{\"a\":\"" + value + "\"}\n").repeat(2));

        assertThat(children.start(Main.class, "import", "orders", file, "--dir", directory)
                        .waitFor())
                .isZero();
        assertThat(entriesOf("orders"))
                .map(Entry::fields)
                .containsExactly(Fields.of("a", value), Fields.of("a", value));
    }

    @Test
    void idsBelowTheStreamsAreRefusedUnlessReplaced() {
        appendOrders(1, 5);
        Cli cli = cli().withInput("\"id\",px\r\n5-0,a\n6-0,b\n");

        assertThat(cli.run("import", "orders").error())
                .contains("line 2", "another stream")
                .doesNotContain("--new-ids");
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
        cli().withInput("\"id\",px\r\n1-0,a\n3600001-0,b\n")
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
