import dev.millrace.Field;
import dev.millrace.MappedStream;
import dev.millrace.StreamId;
import dev.millrace.StreamStore;
import dev.millrace.StreamWriter;
import dev.millrace.bytes.BytesReader;
import dev.millrace.bytes.BytesWriter;
import java.nio.file.Path;

/** Writes a field with Chronicle Bytes and prints it as read back. It needs the dependency that the guide shows. */
public final class ThroughBytes {
    public static void main(String[] args) {
        Field price = Field.of("price");
        try (StreamStore store = StreamStore.open(Path.of(args[0]))) {
            MappedStream quotes = store.stream("quotes");
            try (StreamWriter writer = quotes.writer()) {
                BytesWriter.create().put(writer.begin(), price, 8, bytes -> bytes.writeLong(601_225)).commit();
            }
            BytesReader reader = BytesReader.create();
            quotes.range(StreamId.MIN, StreamId.MAX, 1, quote -> System.out.println(reader.view(quote, price).readLong()));
        }
    }
}
