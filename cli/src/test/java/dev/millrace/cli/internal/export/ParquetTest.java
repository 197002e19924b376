package dev.millrace.cli.internal.export;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.Decimal;
import dev.millrace.EntryBuilder;
import dev.millrace.Field;
import dev.millrace.Fields;
import dev.millrace.MappedStream;
import dev.millrace.Nanos;
import dev.millrace.StreamId;
import dev.millrace.StreamProducer;
import dev.millrace.StreamWriter;
import dev.millrace.Trim;
import dev.millrace.cli.Cli;
import dev.millrace.cli.Main;
import dev.millrace.cli.StoreTest;
import dev.millrace.support.Jvm;
import dev.millrace.support.Thorough;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.commons.io.function.Uncheck;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.SchemaElement;
import org.apache.parquet.format.Util;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What the file's footer shows, and when there is a file. {@link DataframesTest} reads the values. */
class ParquetTest extends StoreTest {
    private static final Field PRICE = Field.of("price");

    record Order(
            long id,
            String symbol,
            @Decimal(4) long price,
            double delta,
            boolean firm,
            @Nanos long sent) {}

    record Cancel(long id, String price) {}

    private Path file;

    @BeforeEach
    void nameFile() throws IOException {
        file = Files.createDirectory(scratch.resolve("out")).resolve("orders.parquet");
    }

    @Test
    void oneTypeOfRecordHasItsOwnTypesAndAMixtureIsText() throws IOException {
        store.stream("orders").append(new Order(1, "ESZ6", 60_122_500, 0.5, true, 7));
        store.stream("orders").append(new Cancel(1, "any"));

        assertThat(export("--type", "Order").err()).contains("Exported 1 entry to");
        assertThat(columns())
                .containsExactly(
                        "@id text",
                        "@time time",
                        "@type text",
                        "id INT64",
                        "symbol text",
                        "price decimal(18,4)",
                        "delta DOUBLE",
                        "firm BOOLEAN",
                        "sent time");

        assertThat(export().err()).contains("'price' has values of several types");
        assertThat(columns()).contains("id INT64", "price text");
    }

    @Test
    void aColumnIsAsWideAsItsSelectedValuesNeed() throws IOException {
        append(1, entry -> entry.put(PRICE, 99_999_999_999_999L));
        append(2, entry -> entry.putDecimal(PRICE, 1, 4));
        append(3, entry -> entry.putDecimal(PRICE, -1_000_000_000_000_000L, 1));
        append(4, entry -> entry.put(PRICE, "é"));
        append(5, entry -> entry.put(PRICE, new byte[] {-1}));
        List<String> types = new ArrayList<>();

        for (int last = 1; last <= 5; last++) {
            export("--to", Integer.toString(last)).ok();
            types.add(columns().get(2));
        }

        assertThat(types)
                .containsExactly(
                        "price INT64", "price decimal(18,4)", "price decimal(38,4)", "price text", "price BYTE_ARRAY");
    }

    @Test
    void everyColumnOfAMergeHasANameOfItsOwn() throws IOException {
        store.stream("orders").append(Fields.of("@id", "a", "leg", "b", "leg", "c", "\033", "d"));
        try (StreamProducer producer = store.stream("fills").producer("desk");
                StreamWriter writer = store.stream("fills").writer()) {
            producer.begin().put(PRICE, 1).commit();
            writer.drain();
        }

        export("fills", "--origin").ok();

        assertThat(columns())
                .containsExactly(
                        "@id text",
                        "@time time",
                        "@hop_ns INT64",
                        "@stream text",
                        "@id#2 text",
                        "leg text",
                        "leg#2 text",
                        "\\x1b text",
                        "@producer text",
                        "@number INT64",
                        "price INT64");
    }

    @Test
    void theFileHasTheChosenEntriesAndSaysIfSomeWereGone() throws IOException {
        MappedStream orders = appendOrders(1, 100);

        export("--from", "15", "--to", "30", "--where", "px=1*").ok();
        assertThat(footerOf(file).getNum_rows()).isEqualTo(5);
        assertThat(footerOf(file).getKey_value_metadata()).isNullOrEmpty();

        export("--from", "200").ok();
        assertThat(footerOf(file).getNum_rows()).isZero();

        orders.trim(Trim.toLength(10));
        assertThat(export("--from", "15").code()).isEqualTo(3);
        assertThat(footerOf(file).getNum_rows()).isEqualTo(10);
        assertThat(footerOf(file).getKey_value_metadata().toString())
                .contains("millrace.incomplete", "now starts at 91-0");
    }

    @Test
    void aRefusalLeavesTheEarlierFileAndASuccessKeepsItsPermissions() throws IOException {
        Files.setPosixFilePermissions(Files.writeString(file, "earlier"), PosixFilePermissions.fromString("rw-------"));
        append(1, entry -> entry.put(PRICE, 1));
        append(2, entry -> Stream.iterate(0, n -> n + 1).limit(2_000).forEach(n -> entry.put(Field.of("f" + n), n)));

        assertThat(export().error()).contains("more than 2,000 columns", "--type");
        assertThat(file).hasContent("earlier");
        assertThat(file.getParent().toFile().list()).hasSize(1);

        export("--to", "1", "--format", "jsonl").ok();
        assertThat(file).hasContent("{\"id\":\"1-0\",\"fields\":{\"price\":\"1\"}}");
        assertThat(Files.getPosixFilePermissions(file)).isEqualTo(PosixFilePermissions.fromString("rw-------"));
    }

    @Test
    void itNeedsAPlaceForARegularFile() {
        appendOrders(1, 1);

        assertThat(cli().run("export", "orders", "--format", "parquet").error()).contains("needs --output FILE");
        for (Path wrong : List.of(scratch, scratch.resolve("absent/orders.parquet"))) {
            assertThat(cli().run("export", "orders", "--output", wrong.toString())
                            .error())
                    .contains("cannot be a regular file");
        }
    }

    @Test
    void anEntryThatTheSurveyDidNotSeeIsRefusedAndNotBent() throws IOException {
        append(1, entry -> entry.putDecimal(PRICE, 15, 1));
        append(2, entry -> entry.putDecimal(PRICE, 155, 2));
        append(3, entry -> entry.put(Field.of("other"), 1));

        try (ParquetWriter writer = new ParquetWriter(survey -> show(1, survey), false, file, remark -> {})) {
            assertThatThrownBy(() -> show(2, writer)).hasMessageContaining("entries changed");
            assertThatThrownBy(() -> show(3, writer)).hasMessageContaining("entries changed");
        }
    }

    private void show(long millis, Walk.Visitor visitor) {
        StreamId id = new StreamId(millis, 0);
        store.stream("orders")
                .range(
                        id,
                        id,
                        1,
                        entry -> Uncheck.accept(visitor::visit, new Row(entry, null, null, OptionalLong.empty())));
    }

    @Test
    @Thorough
    void anExportLargerThanTheHeapIsWrittenAndOneThatFindsNoRoomLeavesNothing() throws Exception {
        Random random = new Random(1);
        byte[] noise = new byte[1_000];
        try (StreamWriter writer = store.stream("orders").writer()) {
            for (int i = 0; i < 200_000; i++) {
                random.nextBytes(noise);
                writer.begin().put(PRICE, noise).commit();
            }
        }
        List<String> command =
                Jvm.command(List.of("-Xmx96m"), Main.class, "export", "orders", "--dir", directory, "--output", file);

        // The JVM ignores the signal, so a write beyond the limit fails as on a full disk.
        Process cramped = children.start(new ProcessBuilder(
                Stream.concat(Stream.of("sh", "-c", "ulimit -f 9000; exec \"$@\"", "sh"), command.stream())
                        .toList()));
        assertThat(cramped.errorReader().lines()).last().asString().contains("Cannot export to");
        assertThat(cramped.waitFor()).isEqualTo(1);
        assertThat(file.getParent()).isEmptyDirectory();

        assertThat(children.start(new ProcessBuilder(command)).waitFor()).isZero();
        assertThat(footerOf(file).getNum_rows()).isEqualTo(200_000);
    }

    private void append(long millis, Consumer<EntryBuilder> fields) {
        try (StreamWriter writer = store.stream("orders").writer()) {
            EntryBuilder entry = writer.begin(millis, 0);
            fields.accept(entry);
            entry.commit();
        }
    }

    private Cli.Result export(String... more) {
        return cli().run(Stream.of(
                        Stream.of("export", "orders"), Stream.of(more), Stream.of("--output", file.toString()))
                .flatMap(words -> words)
                .toArray(String[]::new));
    }

    private List<String> columns() throws IOException {
        return footerOf(file).getSchema().stream()
                .skip(1)
                .map(column -> column.getName() + " " + typeOf(column))
                .toList();
    }

    private static String typeOf(SchemaElement column) {
        if (!column.isSetLogicalType()) {
            return column.getType().name();
        } else if (column.getLogicalType().isSetDECIMAL()) {
            return "decimal(%d,%d)".formatted(column.getPrecision(), column.getScale());
        }
        return column.getLogicalType().isSetSTRING()
                ? "text"
                : column.getLogicalType().getTIMESTAMP().getUnit().isSetNANOS() ? "time" : "coarse time";
    }

    static FileMetaData footerOf(Path file) throws IOException {
        byte[] bytes = Files.readAllBytes(file);
        int length = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).getInt(bytes.length - 8);
        return Util.readFileMetaData(new ByteArrayInputStream(bytes, bytes.length - 8 - length, length));
    }
}
