package dev.millrace.cli.internal.export;

import static java.nio.charset.StandardCharsets.US_ASCII;

import com.github.luben.zstd.Zstd;
import dev.millrace.Name;
import dev.millrace.cli.internal.export.Row.Cell;
import dev.millrace.internal.text.StoredValues.Kind;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.bytes.HeapByteBufferAllocator;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.ColumnWriteStore;
import org.apache.parquet.column.ColumnWriter;
import org.apache.parquet.column.ParquetProperties;
import org.apache.parquet.column.values.ValuesWriter;
import org.apache.parquet.column.values.factory.DefaultV2ValuesWriterFactory;
import org.apache.parquet.column.values.plain.FixedLenByteArrayPlainValuesWriter;
import org.apache.parquet.compression.CompressionCodecFactory.BytesInputCompressor;
import org.apache.parquet.hadoop.ColumnChunkPageWriteStore;
import org.apache.parquet.hadoop.ParquetFileWriter;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.io.LocalOutputFile;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.Type;
import org.jspecify.annotations.Nullable;

/** A row for each entry: {@code @id}, {@code @time}, in a merge {@code @hop_ns}, and then its {@link Columns}. It holds one row group in memory. */
final class ParquetWriter implements RowWriter {
    // The library keeps buffers for each.
    private static final int MAX_COLUMNS = 2_000;
    private static final int GROUP_BYTES = 32 << 20;
    private static final int MOST_STATISTIC_BYTES = 64;

    private final Columns columns = new Columns(MAX_COLUMNS);
    private final List<ColumnType> types = new ArrayList<>();
    private final Set<String> names = new HashSet<>();
    private final boolean merges;
    private final MessageType schema;
    private final ParquetProperties properties;
    private final ParquetFileWriter file;
    private @Nullable RowGroup group;

    /** Walks the entries once to find the columns and their types. */
    ParquetWriter(Consumer<Walk.Visitor> survey, boolean merges, Path path, Consumer<String> remarks)
            throws IOException {
        this.merges = merges;
        survey.accept(this::widenTypes);
        List<Type> fields = new ArrayList<>();
        fields.add(ColumnType.of(Kind.TEXT).named(unique("@id")));
        fields.add(ColumnType.of(Kind.TIME).named(unique("@time")));
        if (merges) {
            fields.add(ColumnType.of(Kind.NUMBER).named(unique("@hop_ns")));
        }
        // Numbers and IDs take version 2's delta encodings, which are much quicker than a dictionary.
        ParquetProperties.Builder settings = ParquetProperties.builder()
                .withWriterVersion(ParquetProperties.WriterVersion.PARQUET_2_0)
                .withValuesWriterFactory(new Encodings())
                .withDictionaryEncoding(false)
                .withStatisticsEnabled("@id", false)
                .withSizeStatisticsEnabled(false);
        int position = 0;
        for (Name name : columns.fix()) {
            ColumnType type = types.get(position++);
            fields.add(type.named(unique(name.toString())));
            settings.withDictionaryEncoding(name.toString(), type.kind() == Kind.TEXT);
            if (type.isMixed()) {
                remarks.accept("'%s' has values of several types, so its column has their text.".formatted(name));
            }
        }
        properties = settings.build();
        schema = new MessageType("entry", fields);
        file = new ParquetFileWriter(
                new LocalOutputFile(path),
                schema,
                ParquetFileWriter.Mode.OVERWRITE,
                GROUP_BYTES,
                0,
                MOST_STATISTIC_BYTES,
                MOST_STATISTIC_BYTES,
                true);
        file.start();
    }

    private void widenTypes(Row row) {
        @Nullable Cell[] cells = columns.cellsOf(row);
        for (int position = 0; position < cells.length; position++) {
            Cell cell = cells[position];
            if (cell == null) {
                continue;
            } else if (position == types.size()) {
                types.add(ColumnType.of(cell.kind()));
            }
            ColumnType wider = types.get(position).widenedFor(row, cell);
            if (!wider.equals(types.get(position))) {
                types.set(position, wider);
            }
        }
    }

    private String unique(String name) {
        String free = name;
        for (int number = 2; !names.add(free); number++) {
            free = name + "#" + number;
        }
        return free;
    }

    @Override
    public void visit(Row row) throws IOException {
        RowGroup open = group != null ? group : new RowGroup();
        group = open;
        open.add(row);
        if (open.bytes >= GROUP_BYTES) {
            open.end();
            group = null;
        }
    }

    @Override
    public void finish(List<String> problems) throws IOException {
        if (group != null) {
            group.end();
        }
        file.end(problems.isEmpty() ? Map.of() : Map.of("millrace.incomplete", String.join("\n", problems)));
    }

    @Override
    public void close() throws IOException {
        file.close();
    }

    private final class RowGroup {
        private final ColumnChunkPageWriteStore pages = new ColumnChunkPageWriteStore(
                new Compressor(), schema, properties.getAllocator(), MOST_STATISTIC_BYTES, true);
        private final ColumnWriteStore store = properties.newColumnWriteStore(schema, pages);
        private final ColumnWriter[] writers =
                schema.getColumns().stream().map(store::getColumnWriter).toArray(ColumnWriter[]::new);
        private long rows;
        private long bytes;

        void add(Row row) {
            bytes += ColumnType.write(row.entry().id().toString().getBytes(US_ASCII), writers[0]);
            long nanos = row.entry().timeNanos();
            write(nanos == Long.MAX_VALUE ? OptionalLong.empty() : OptionalLong.of(nanos), writers[1]);
            if (merges) {
                write(row.hopNs(), writers[2]);
            }
            @Nullable Cell[] cells = columns.cellsOf(row);
            for (int position = 0; position < cells.length; position++) {
                Cell cell = cells[position];
                ColumnWriter writer = writers[writers.length - cells.length + position];
                if (cell == null) {
                    writer.writeNull(0, 0);
                } else {
                    bytes += types.get(position).write(row, cell, writer);
                }
            }
            store.endRecord();
            rows++;
        }

        private static void write(OptionalLong value, ColumnWriter writer) {
            if (value.isPresent()) {
                writer.write(value.getAsLong(), 0, 1);
            } else {
                writer.writeNull(0, 0);
            }
        }

        void end() throws IOException {
            file.startBlock(rows);
            store.flush();
            pages.flushToFileWriter(file);
            file.endBlock();
        }
    }

    /** Leaves wide decimals plain, since polars cannot read their deltas. */
    private static final class Encodings extends DefaultV2ValuesWriterFactory {
        @Override
        public ValuesWriter newValuesWriter(ColumnDescriptor column) {
            int width = column.getPrimitiveType().getTypeLength();
            return width == 0
                    ? super.newValuesWriter(column)
                    : new FixedLenByteArrayPlainValuesWriter(
                            width, width, ParquetProperties.DEFAULT_PAGE_SIZE, HeapByteBufferAllocator.getInstance());
        }
    }

    /** The library's own needs Hadoop. */
    private static final class Compressor implements BytesInputCompressor {
        @Override
        public BytesInput compress(BytesInput page) throws IOException {
            ByteArrayOutputStream bytes = new ByteArrayOutputStream(Math.toIntExact(page.size()));
            page.writeAllTo(bytes);
            return BytesInput.from(Zstd.compress(bytes.toByteArray()));
        }

        @Override
        public CompressionCodecName getCodecName() {
            return CompressionCodecName.ZSTD;
        }

        @Override
        public void release() {}
    }
}
