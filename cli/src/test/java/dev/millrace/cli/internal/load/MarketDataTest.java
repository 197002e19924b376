package dev.millrace.cli.internal.load;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.github.luben.zstd.ZstdOutputStream;
import dev.millrace.Entry;
import dev.millrace.Fields;
import dev.millrace.StreamId;
import dev.millrace.cli.Cli;
import dev.millrace.cli.StoreTest;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Files in the shapes that venues and vendors send. The values are made up. */
class MarketDataTest extends StoreTest {
    private static final String TRADES =
            "1,9.5,2,1767225600104211,True\n2,9.6,1,1767225600104211,False\n3,9.4,7,1767225601990007,True\n";
    private static final String TRADE_OPTIONS = "--columns=trade,px,qty,time,maker --id-from=time";

    private Cli.Result load(byte[] file, String options) {
        return cli().withInput(file).run(("import data " + options).split(" "));
    }

    private String ids() {
        return entriesOf("data").stream().map(entry -> entry.id().toString()).collect(Collectors.joining(" "));
    }

    static Stream<Arguments> shapes() {
        String newYork = "--id-from=t --zone=America/New_York";
        return Stream.of(
                Arguments.of(TRADES, TRADE_OPTIONS, "1767225600104-0 1767225600104-1 1767225601990-0"),
                Arguments.of(
                        "34200.002999999,1\n34200.4,3\n",
                        "--columns=t,type --date=2026-03-02 " + newYork,
                        "1772461800002-0 1772461800400-0"),
                Arguments.of(
                        "t,px\n2026-03-02 09:30:00.004100000,1\n2026-07-01T09:30:00,2\n",
                        newYork,
                        "1772461800004-0 1782912600000-0"),
                Arguments.of("t,px\n09:30:00.0041234567891,1\n", "--date=2026-03-02 " + newYork, "1772461800004-0"),
                Arguments.of(
                        "t,px\n2026-03-02T14:30:00Z,1\n2026-03-02 15:30:01+01:00,1\n",
                        newYork,
                        "1772461800000-0 1772461801000-0"),
                Arguments.of(
                        "t\n1772461800.5\n1772461801000\n1772461802000000\n1772461803000000000\n",
                        "--id-from=t",
                        "1772461800500-0 1772461801000-0 1772461802000-0 1772461803000-0"),
                Arguments.of("t\n5000\n4000\n", "--id-from=t --time-unit=ms --allow-late", "5000-0 5000-1"));
    }

    @ParameterizedTest
    @MethodSource("shapes")
    void eachRowsTimeIsItsId(String file, String options, String ids) {
        load(file.getBytes(UTF_8), options).ok();

        assertThat(ids()).isEqualTo(ids);
    }

    @Test
    void theTimeAndNestedValuesKeepTheirText() {
        load(
                        "{\"ts\":1772461800004,\"bids\":[[\"1.50\",1.50]],\"venue\":{\"mic\":null}}\n".getBytes(UTF_8),
                        "--id-from=ts")
                .ok();

        assertThat(entriesOf("data"))
                .containsExactly(new Entry(
                        new StreamId(1772461800004L, 0),
                        Fields.of("ts", "1772461800004", "bids", "[[\"1.50\",1.50]]", "venue", "{\"mic\":null}")));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            2026-03-02 09:30:00  | --allow-late                                | line 2 | --zone
            2026-11-01 01:30:00  | --zone=America/New_York                     | twice  | --zone
            2026-03-08 02:30:00  | --zone=America/New_York                     | never  | --zone
            34200                | --zone=UTC                                  | line 2 | --date
            34200                | --zone=America/New_York --date=2026-03-08   | clocks | --zone
            20260302093000       | --zone=UTC                                  | line 2 | --time-unit
            03/02/2026 09:30     | --zone=UTC                                  | line 2 | is not a time
            2026-02-30 09:30     | --zone=UTC                                  | line 2 | is not a time
            1772461801;1772461800 | --zone=UTC                                 | line 3 | --allow-late
            """)
    void whatIsAmbiguousIsRefusedWithTheOptionThatSettlesIt(String times, String options, String cause, String remedy) {
        assertThat(load(("t,px\n" + times.replace(";", ",1\n") + ",1\n").getBytes(UTF_8), "--id-from=t " + options)
                        .error())
                .contains(cause, remedy);
        assertThat(store.streamNames()).isEmpty();
    }

    @Test
    void aFileWithNoHeaderIsToldOfColumns() {
        assertThat(load(TRADES.getBytes(UTF_8), "--id-from=time").error()).contains("--columns");
        assertThat(load(TRADES.getBytes(UTF_8), "--columns=a,b").error()).contains("line 1");
    }

    private static byte[] pack(String format, String... files) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (OutputStream out = switch (format) {
            case "gz" -> new GZIPOutputStream(bytes);
            case "zst" -> new ZstdOutputStream(bytes).setChecksum(true);
            default -> new ZipOutputStream(bytes);
        }) {
            for (int index = 0; index < files.length; index++) {
                if (out instanceof ZipOutputStream zip) {
                    zip.putNextEntry(new ZipEntry(index + ".csv"));
                }
                out.write(files[index].getBytes(UTF_8));
            }
        }
        return bytes.toByteArray();
    }

    @ParameterizedTest
    @ValueSource(strings = {"gz", "zip", "zst"})
    void aCompressedFileIsReadUnlessItIsCutShortOrExpandsTooFar(String format) throws IOException {
        byte[] file = pack(format, TRADES);

        assertThat(load(Arrays.copyOf(file, 50), TRADE_OPTIONS).error()).contains("cut short");
        assertThat(load(pack(format, TRADES.repeat(100)), "--max-expanded=1KiB").error())
                .contains("--max-expanded");
        assertThat(store.streamNames()).isEmpty();

        load(file, TRADE_OPTIONS).ok();
        assertThat(entriesOf("data")).hasSize(3);
    }

    @Test
    void aZipOfSeveralFilesIsRefused() throws IOException {
        assertThat(load(pack("zip", TRADES, TRADES), TRADE_OPTIONS).error()).contains("spreadsheet", "several");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void everyRowOfAFileLongerThanTheSampleOfItsLayoutArrives(boolean hasHeader) {
        List<String> numbers =
                IntStream.range(0, 60_000).mapToObj("%017d"::formatted).toList();
        // Rows of 32 bytes, so that a reader which lost its place would still be at the start of one.
        String rows =
                numbers.stream().map(number -> number + ",1767225600104\n").collect(Collectors.joining());

        load(((hasHeader ? "n,t\n" : "") + rows).getBytes(UTF_8), "--id-from=t" + (hasHeader ? "" : " --columns=n,t"))
                .ok();

        assertThat(entriesOf("data"))
                .map(entry -> entry.fields().toMap().get("n"))
                .isEqualTo(numbers);
    }
}
