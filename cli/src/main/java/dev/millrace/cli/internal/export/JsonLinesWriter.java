package dev.millrace.cli.internal.export;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.millrace.Entry;
import dev.millrace.Fields;
import dev.millrace.cli.internal.text.FileFormat;
import dev.millrace.cli.internal.text.Json;
import dev.millrace.cli.internal.text.SafeText;
import java.io.IOException;
import java.io.OutputStream;
import java.util.LinkedHashSet;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;

/**
 * One JSON object for each entry, losing nothing. The fields are an object if their names are distinct text, and a list
 * of pairs if not. Bytes that are not UTF-8 are wrapped.
 *
 * <pre>
 * {"id":"1-0","fields":{"symbol":"ESZ6","raw":{"base64":"/w=="}}}
 * {"id":"2-0","fields":[["leg","a"],["leg","b"]]}
 * </pre>
 */
final class JsonLinesWriter implements EntryWriter {
    private final JsonGenerator json;

    JsonLinesWriter(OutputStream out) throws IOException {
        json = Json.generator(out);
    }

    @Override
    public void write(Entry entry, OptionalLong hopNs) throws IOException {
        Fields fields = entry.fields();
        Set<String> names = new LinkedHashSet<>();
        for (int i = 0; i < fields.size(); i++) {
            SafeText.decode(fields.name(i)).ifPresent(names::add);
        }
        json.writeStartObject();
        json.writeStringField("id", entry.id().toString());
        json.writeFieldName("fields");
        if (names.size() == fields.size()) {
            writeObject(names, fields);
        } else {
            writePairs(fields);
        }
        if (hopNs.isPresent()) {
            json.writeNumberField(FileFormat.HOP_MEMBER, hopNs.getAsLong());
        }
        json.writeEndObject();
        json.writeRaw('\n');
    }

    @Override
    public void flush() throws IOException {
        json.flush();
    }

    private void writeObject(Set<String> names, Fields fields) throws IOException {
        json.writeStartObject();
        int index = 0;
        for (String name : names) {
            json.writeFieldName(name);
            writeBytes(fields.value(index++));
        }
        json.writeEndObject();
    }

    private void writePairs(Fields fields) throws IOException {
        json.writeStartArray();
        for (int i = 0; i < fields.size(); i++) {
            json.writeStartArray();
            writeBytes(fields.name(i));
            writeBytes(fields.value(i));
            json.writeEndArray();
        }
        json.writeEndArray();
    }

    private void writeBytes(byte[] bytes) throws IOException {
        Optional<String> text = SafeText.decode(bytes);
        if (text.isPresent()) {
            json.writeString(text.get());
        } else {
            json.writeStartObject();
            json.writeBinaryField("base64", bytes);
            json.writeEndObject();
        }
    }
}
