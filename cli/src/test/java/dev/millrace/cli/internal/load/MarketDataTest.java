package dev.millrace.cli.internal.load;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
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
import java.nio.ByteBuffer;
import java.nio.charset.Charset;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;
import org.apache.commons.compress.compressors.bzip2.BZip2CompressorOutputStream;
import org.apache.commons.compress.compressors.xz.XZCompressorOutputStream;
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

    /** A tilde stands for a space inside an option. */
    private Cli.Result load(byte[] file, String options) {
        return cli().withInput(file)
                .run(Stream.of(("import data " + options).split(" "))
                        .map(word -> word.replace('~', ' '))
                        .toArray(String[]::new));
    }

    private String ids() {
        return entriesOf("data").stream().map(entry -> entry.id().toString()).collect(Collectors.joining(" "));
    }

    static Stream<Arguments> shapes() {
        String newYork = "--id-from=t --zone=America/New_York";
        return Stream.of(
                Arguments.of(TRADES, TRADE_OPTIONS, "1767225600104-211000 1767225600104-211001 1767225601990-7000"),
                Arguments.of(
                        "34200.002999999,1\n34200.4,3\n34261,4\n",
                        "--columns=t,type --date=2026-03-02 " + newYork,
                        "1772461800002-999999 1772461800400-0 1772461861000-0"),
                Arguments.of(
                        "t,px\n2026-03-02 09:30:00.004100000,1\n2026-07-01T09:30:00,2\n",
                        newYork,
                        "1772461800004-100000 1782912600000-0"),
                Arguments.of(
                        "t,px\n09:30:00.0041234567891,1\n", "--date=2026-03-02 " + newYork, "1772461800004-123456"),
                Arguments.of(
                        "t,px\n2026-03-02T14:30:00Z,1\n2026-03-02 15:30:01+01:00,1\n",
                        newYork,
                        "1772461800000-0 1772461801000-0"),
                Arguments.of(
                        "t\n1772461800.5\n1772461801000\n1772461802000000\n1772461803000000000\n",
                        "--id-from=t",
                        "1772461800500-0 1772461801000-0 1772461802000-0 1772461803000-0"),
                Arguments.of("t\n5000\n4000\n", "--id-from=t --time-unit=ms --allow-late", "5000-0 5000-1"),
                Arguments.of(
                        "t|px\n040000011000222|1\n",
                        "--time-format=HHmmssSSSSSSSSS --date=2026-03-02 " + newYork,
                        "1772442000011-222"),
                Arguments.of(
                        "t\n20260302\n", "--id-from=t --time-format=yyyyMMdd --zone=Asia/Shanghai", "1772380800000-0"),
                Arguments.of(
                        "<D>\t<T>\r\n2026.03.02\t00:15\r\n",
                        "--id-from=<D>,<T> --time-format=yyyy.MM.dd~HH:mm --zone=+02:00",
                        "1772403300000-0"),
                Arguments.of("d,t\n2026-03-02,14:30:00\n", "--id-from=d,t --zone=UTC", "1772461800000-0"),
                Arguments.of("\"t,UTC\",px\n2026-03-02T14:30Z,1\n", "--id-from=t,UTC", "1772461800000-0"),
                Arguments.of(
                        "t,px\n02.03.2026 14:30:00.125,1\n",
                        "--id-from=t --time-format=dd.MM.yyyy~HH:mm:ss.SSS --zone=UTC",
                        "1772461800125-0"),
                Arguments.of(
                        "t,px\n2-MAR-26 2:30 pm,1\n",
                        "--id-from=t --time-format=d-MMM-yy~h:mm~a --zone=UTC",
                        "1772461800000-0"));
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
            2026-03-02 09:30:00   | --allow-late                              | has no time zone                                    | New_York
            2026-11-01 01:30:00   | --zone=America/New_York                   | came twice                                          | -05:00
            2026-03-08 02:30:00   | --zone=America/New_York                   | never came                                          | offset
            34200                 | --zone=UTC                                | --date if the whole file is of one day              | --time-unit
            34200                 | --zone=America/New_York --date=2026-03-08 | the clocks change                                   | -05:00
            20210318              | --zone=UTC                                | --time-format yyyyMMdd if it means 2021-03-18       | --time-unit
            20210318              | --zone=UTC --date=2026-03-02              | --time-format yyyyMMdd if it means 2021-03-18       | --time-unit
            20210318              | --time-unit=s                             | would be 1970-08-22                                 | --date
            1772461800000         | --time-unit=s                             | 2026-03-02T14:30:00Z                                | --date
            20260302093000        | --zone=UTC                                | yyyyMMddHHmmss if it means 2026-03-02T09:30         | --time-unit
            040000011000222       | --zone=UTC --date=2026-03-02              | HmmssSSSSSSSSS if it means 04:00:00.011000222       | --time-unit
            040000011000222       | --zone=UTC --date=2026-03-02 --time-unit=ns | HmmssSSSSSSSSS if it means 04:00:00.011000222     | --time-unit
            040000                | --zone=UTC --date=2026-03-02              | Hmmss if it means 04:00                             | --time-unit
            40000;53015           | --zone=UTC --date=2026-03-02              | 04:00, or --time-unit s if it means 11:06:40        | --sort
            03/02/2026 09:30      | --zone=UTC                                | is not an ISO time                                  | dd/MM
            2026-02-30 09:30      | --zone=UTC                                | is not an ISO time                                  | --date
            2026-03-02 02:30      | --zone=UTC --time-format=yyyy-MM-dd~hh:mm | is no whole date or time                            | --date
            03-02 02:30           | --zone=UTC --date=2026-01-01 --time-format=MM-dd~HH:mm | is no whole date or time               | --sort
            980302                | --zone=UTC --time-format=yyMMdd           | would be in the future                              | --date
            09:30 CST             | --time-format=HH:mm~z                     | fits several zones                                  | --date
            09:30:00.5            | --time-format=HH:mm:ss.n                  | S for a fraction                                    | --date
            1772461801;1772461800 | --zone=UTC                                | --sort                                              | --allow-late
            1772461801;Total      | --zone=UTC                                | a row of totals                                     | --time-format
            23:59:00;00:01:00     | --zone=UTC --date=2026-03-02              | split the file                                      | --sort
            """)
    void anUnclearTimeIsRefusedWithNoAdviceThatGivesAWrongOne(
            String times, String options, String said, String unsaid) {
        assertThat(load(("t,px\n" + times.replace(";", ",1\n") + ",1\n").getBytes(UTF_8), "--id-from=t " + options)
                        .error())
                .contains(said)
                .doesNotContain(unsaid);
        assertThat(store.streamNames()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"3a 2b 2c 1d, d c b a", "2a 1b 2c 3d, b a c d", "1a 1b 1c 1d, a b c d"})
    void sortingKeepsTheOrderOfRowsThatShareATime(String rows, String order) {
        String file = "日期,名称\n" + rows.replaceAll("(\\d)(\\w) ?", "2026-03-0$1,$2\n");

        load(file.getBytes(Charset.forName("GBK")), "--encoding=GBK --id-from=日期 --zone=Asia/Shanghai --sort")
                .ok();

        assertThat(entriesOf("data"))
                .map(entry -> entry.fields().toMap().get("名称"))
                .containsExactly(order.split(" "));
        assertThat(ids()).startsWith("1772294400000-0 ");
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
            case "bz2" -> new BZip2CompressorOutputStream(bytes);
            case "xz" -> new XZCompressorOutputStream(bytes);
            case "tar" -> new TarArchiveOutputStream(bytes);
            case "tgz" -> new TarArchiveOutputStream(new GZIPOutputStream(bytes));
            default -> new ZipOutputStream(bytes);
        }) {
            for (int index = 0; index < files.length; index++) {
                if (out instanceof ZipOutputStream zip) {
                    zip.putNextEntry(new ZipEntry(index + ".csv"));
                }
                if (out instanceof TarArchiveOutputStream tar) {
                    TarArchiveEntry entry = new TarArchiveEntry(index + ".csv");
                    entry.setSize(files[index].length());
                    tar.putArchiveEntry(entry);
                }
                out.write(files[index].getBytes(UTF_8));
                if (out instanceof TarArchiveOutputStream tar) {
                    tar.closeArchiveEntry();
                }
            }
        }
        return bytes.toByteArray();
    }

    @ParameterizedTest
    @ValueSource(strings = {"gz", "zip", "zst", "bz2", "xz", "tar", "tgz"})
    void aCompressedFileIsReadUnlessItIsCutShortOrExpandsTooFar(String format) throws IOException {
        byte[] file = pack(format, TRADES);

        assertThat(load(Arrays.copyOf(file, format.equals("tar") ? 550 : 50), TRADE_OPTIONS)
                        .error())
                .contains("cut short");
        assertThat(load(pack(format, TRADES.repeat(100)), "--max-expanded=1KiB").error())
                .contains("--max-expanded");
        assertThat(store.streamNames()).isEmpty();

        load(file, TRADE_OPTIONS).ok();
        assertThat(entriesOf("data")).hasSize(3);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 2, 20, -6})
    void aGzipWithADamagedSecondMemberLoadsNothing(int damaged) throws IOException {
        byte[] member = pack("gz", TRADES);
        byte[] file =
                ByteBuffer.allocate(2 * member.length).put(member).put(member).array();
        load(file, TRADE_OPTIONS + " --sort").ok();
        assertThat(entriesOf("data")).hasSize(6);

        file[member.length + Math.floorMod(damaged, member.length)] ^= 0x55;

        assertThat(load(file, TRADE_OPTIONS + " --sort --new-ids").error()).contains("damaged");
        assertThat(entriesOf("data")).hasSize(6);
    }

    @ParameterizedTest
    @ValueSource(strings = {"zip", "tgz"})
    void anArchiveWithAWrongChecksumLoadsNothing(String format) throws IOException {
        byte[] file = pack(format, TRADES);
        file[format.equals("zip") ? new String(file, ISO_8859_1).indexOf("PK\7\10") + 4 : file.length - 6] ^= 1;

        assertThat(load(file, TRADE_OPTIONS).error()).contains("damaged");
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
