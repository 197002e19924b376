package dev.millrace.cli.internal.load;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonFactoryBuilder;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamReadFeature;
import dev.millrace.cli.internal.text.FileFormat;
import java.io.IOException;
import java.io.Reader;
import java.io.StringWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.apache.commons.io.input.TeeReader;
import org.jspecify.annotations.Nullable;

/**
 * Reads what export writes, and other objects, whose members are the fields. Objects may span lines or stand in one
 * array. A number, a Boolean or a nested value keeps its text, and a null member is left out, like an empty cell.
 * An object is an export's if it has an entry ID as "id", then "fields", and nothing else but a merge's hop.
 */
final class JsonRows implements RowReader {
    /** The longest that one byte can be in JSON: a backslash, a 'u' and four digits. */
    private static final int CHARS_PER_BYTE = 6;

    private static final int KEPT_CHARS = 1 << 16;

    private final CheckedReader text;
    private final @Nullable Boolean exported;
    private final JsonParser json;
    // What the parser has been given, from about the start of this entry.
    private final StringWriter recent = new StringWriter();
    private long recentFrom;
    private long line = 1;
    private boolean inArray;

    JsonRows(Reader in, @Nullable Boolean exported, int maxEntryBytes) throws IOException {
        this.exported = exported;
        text = new CheckedReader(in, (long) CHARS_PER_BYTE * maxEntryBytes, ',');
        StreamReadConstraints none = StreamReadConstraints.builder()
                .maxStringLength(Integer.MAX_VALUE)
                .maxNameLength(Integer.MAX_VALUE)
                .maxNumberLength(Integer.MAX_VALUE)
                .build();
        json = new JsonFactoryBuilder()
                .streamReadConstraints(none)
                .disable(StreamReadFeature.AUTO_CLOSE_SOURCE)
                .disable(JsonFactory.Feature.CANONICALIZE_FIELD_NAMES)
                .build()
                .createParser(new TeeReader(text, recent));
    }

    @Override
    public @Nullable Row next() throws IOException {
        try {
            JsonToken token = json.nextToken();
            while (token == (inArray ? JsonToken.END_ARRAY : JsonToken.START_ARRAY)) {
                inArray = !inArray;
                token = json.nextToken();
            }
            if (token == null) {
                return null;
            }
            line = json.currentTokenLocation().getLineNr();
            text.startRow(line);
            long passed = json.currentTokenLocation().getCharOffset() - recentFrom;
            if (passed > KEPT_CHARS) {
                recent.getBuffer().delete(0, (int) passed);
                recentFrom += passed;
            }
            expect(token == JsonToken.START_OBJECT, "an entry must be a JSON object. Write it as in {\"px\":\"100\"}.");
            return readEntry();
        } catch (JsonProcessingException e) {
            boolean withinEntry = json.getParsingContext().getNestingDepth() > (inArray ? 1 : 0);
            long found = json.currentLocation().getLineNr();
            String cause = String.valueOf(e.getOriginalMessage())
                    .replaceFirst(
                            "(?s)( \\(for |: expected close| \\(start marker|: enable `| \\(not recognized).*", "");
            throw new BadLine(
                    withinEntry ? line : found,
                    "this is not valid JSON%s: %s."
                            .formatted(withinEntry && found > line ? " (noticed on line " + found + ")" : "", cause));
        }
    }

    private Row readEntry() throws IOException {
        List<byte[]> members = new ArrayList<>();
        List<byte[]> fields = null;
        boolean nestsFields = false;
        String id = "";
        while (json.nextToken() != JsonToken.END_OBJECT) {
            String name = json.currentName();
            JsonToken value = json.nextToken();
            boolean isFields = !nestsFields && name.equals("fields") && value.isStructStart();
            nestsFields |= isFields;
            if (isFields && (exported != null ? exported : Row.isId(id))) {
                fields = value == JsonToken.START_OBJECT ? readObject() : readPairs();
            } else if (fields == null || !name.equals(FileFormat.HOP_MEMBER) || !value.isNumeric()) {
                id = name.equals("id") && value.isScalarValue() ? json.getText() : id;
                addMember(members, name, false);
            }
        }
        if (fields != null && members.size() == 2) {
            return new Row(line, Row.parseId(id, line), fields);
        }
        expect(
                !Objects.equals(exported, true),
                "export writes \"id\" and \"fields\", and nothing else. Leave --exported out.");
        if (exported == null && nestsFields && Row.isId(id)) {
            throw Row.perhapsExported(id, line);
        }
        return new Row(line, null, members);
    }

    private List<byte[]> readObject() throws IOException {
        List<byte[]> items = new ArrayList<>();
        while (json.nextToken() != JsonToken.END_OBJECT) {
            String name = json.currentName();
            json.nextToken();
            addMember(items, name, true);
        }
        return items;
    }

    private List<byte[]> readPairs() throws IOException {
        String shape = "a list of fields must hold pairs. Write it as in [[\"px\",\"100\"]].";
        List<byte[]> items = new ArrayList<>();
        while (json.nextToken() != JsonToken.END_ARRAY) {
            expect(json.hasToken(JsonToken.START_ARRAY), shape);
            for (int i = 0; i < 2; i++) {
                expect(json.nextToken() != JsonToken.END_ARRAY && !json.hasToken(JsonToken.VALUE_NULL), shape);
                items.add(readValue(true));
            }
            expect(json.nextToken() == JsonToken.END_ARRAY, shape);
        }
        return items;
    }

    private void addMember(List<byte[]> items, String name, boolean decodes) throws IOException {
        if (!json.hasToken(JsonToken.VALUE_NULL)) {
            items.add(bytesOf(name));
            items.add(readValue(decodes));
        }
    }

    private byte[] readValue(boolean decodes) throws IOException {
        if (json.currentToken().isScalarValue()) {
            return bytesOf(json.getText());
        }
        int start = (int) (json.currentTokenLocation().getCharOffset() - recentFrom);
        int depth = json.getParsingContext().getNestingDepth();
        byte[] decoded = decodes
                        && json.hasToken(JsonToken.START_OBJECT)
                        && "base64".equals(json.nextFieldName())
                        && json.nextToken() == JsonToken.VALUE_STRING
                ? json.getBinaryValue()
                : null;
        if (decoded != null && json.nextToken() == JsonToken.END_OBJECT) {
            return decoded;
        }
        while (json.getParsingContext().getNestingDepth() >= depth) {
            json.nextToken();
        }
        // A line break must not depend on which system saved the file.
        return bytesOf(recent.getBuffer()
                .substring(start, (int) (json.currentLocation().getCharOffset() - recentFrom))
                .replace("\r\n", "\n"));
    }

    private byte[] bytesOf(String value) {
        boolean whole = value.codePoints().noneMatch(point -> Character.getType(point) == Character.SURROGATE);
        expect(whole, "an escape gives half of a character. Correct or remove it.");
        return value.getBytes(UTF_8);
    }

    private void expect(boolean condition, String problem) {
        if (!condition) {
            throw new BadLine(line, problem);
        }
    }
}
