package dev.millrace.cli.internal.why;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.millrace.Name;
import dev.millrace.ShareInfo;
import dev.millrace.cli.internal.shell.Console;
import dev.millrace.cli.internal.snapshot.GroupSnapshot;
import dev.millrace.cli.internal.snapshot.StreamSnapshot;
import dev.millrace.cli.internal.text.Json;
import dev.millrace.internal.text.Units;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Collectors;

/** The findings, worst first, with the position of every group that was examined. */
record Report(List<Finding> findings, List<StreamSnapshot> streams) {
    private static final int WIDTH = 79;
    private static final String INDENT = "  ";

    int exitCode() {
        return findings.isEmpty() ? 0 : findings.get(0).severity().exitCode;
    }

    void printText(Console console) {
        for (Finding finding : findings) {
            console.println(finding.severity() + ": " + label(finding.kind()).replace('_', ' '));
            wrap(finding.message()).forEach(console::println);
            wrap(finding.advice()).forEach(console::println);
            if (finding.command() != null) {
                // Never wrapped, so that it can be pasted.
                console.println(INDENT + INDENT + finding.command());
            }
            console.println("");
        }
        if (exitCode() == 0) {
            console.println(findings.isEmpty() ? "OK: nothing is wrong" : "OK: nothing is wrong now");
            if (streams.isEmpty()) {
                console.println(INDENT + "The store has no streams.");
            }
            streams.stream().flatMap(stream -> wrap(summary(stream)).stream()).forEach(console::println);
        }
    }

    void printJson(Console console) throws IOException {
        try (JsonGenerator json = Json.generator(console.out())) {
            json.writeStartObject();
            json.writeStringField(
                    "status", exitCode() == 0 ? "ok" : label(findings.get(0).severity()));
            json.writeArrayFieldStart("findings");
            for (Finding finding : findings) {
                write(json, finding);
            }
            json.writeEndArray();
            json.writeArrayFieldStart("groups");
            for (StreamSnapshot stream : streams) {
                for (GroupSnapshot group : stream.groups()) {
                    write(json, stream.name(), group);
                }
            }
            json.writeEndArray();
            json.writeEndObject();
            json.writeRaw('\n');
        }
    }

    private static void write(JsonGenerator json, Finding finding) throws IOException {
        json.writeStartObject();
        json.writeStringField("severity", label(finding.severity()));
        json.writeStringField("kind", label(finding.kind()));
        json.writeStringField("stream", Objects.toString(finding.subject().stream(), null));
        json.writeStringField("group", Objects.toString(finding.subject().group(), null));
        json.writeStringField("consumer", Objects.toString(finding.subject().consumer(), null));
        json.writeStringField("message", finding.message());
        json.writeStringField("advice", finding.advice());
        json.writeStringField("command", finding.command());
        json.writeEndObject();
    }

    private static void write(JsonGenerator json, Name stream, GroupSnapshot group) throws IOException {
        json.writeStartObject();
        json.writeStringField("stream", stream.toString());
        json.writeStringField("group", group.name().toString());
        json.writeNumberField("lag", group.info().lag());
        Json.writeOptional(json, "lag_ms", group.lagMillis());
        json.writeNumberField("pending", group.info().pending());
        if (!group.shares().isEmpty()) {
            json.writeFieldName("homes");
            json.writeArray(
                    group.shares().stream().mapToInt(ShareInfo::home).toArray(),
                    0,
                    group.shares().size());
        }
        json.writeNumberField("oldest_pending_ms", group.oldestPendingMillis());
        json.writeEndObject();
    }

    private static String summary(StreamSnapshot stream) {
        String writer = stream.stats().writer() == null ? "no writer" : "a live writer";
        return "'%s' has %s and %s.".formatted(stream.name(), Units.entries(stream.length()), writer)
                + stream.groups().stream()
                        .map(group -> " Group '%s' is %s, with %s pending.%s"
                                .formatted(
                                        group.name(),
                                        GroupCase.position(group),
                                        Units.count(group.info().pending()),
                                        group.shares().isEmpty()
                                                ? ""
                                                : " Its shares' homes are " + group.homes() + "."))
                        .collect(Collectors.joining())
                + stream.readers().stream()
                        .map(reader -> " The %s '%s' has %s to read."
                                .formatted(
                                        reader.kind(),
                                        reader.name(),
                                        Units.entries(reader.info().lag())))
                        .collect(Collectors.joining());
    }

    private static String label(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT);
    }

    private static List<String> wrap(String text) {
        List<String> lines = new ArrayList<>();
        StringBuilder line = new StringBuilder();
        for (String word : text.split(" ", -1)) {
            if (!line.isEmpty() && line.length() + 1 + word.length() > WIDTH) {
                lines.add(line.toString());
                line.setLength(0);
            }
            line.append(line.isEmpty() ? INDENT : " ").append(word);
        }
        lines.add(line.toString());
        return lines;
    }
}
