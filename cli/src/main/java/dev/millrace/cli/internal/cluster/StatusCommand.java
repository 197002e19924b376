package dev.millrace.cli.internal.cluster;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.millrace.ClusterStatus;
import dev.millrace.StreamStore;
import dev.millrace.cli.internal.shell.Lookup;
import dev.millrace.cli.internal.shell.Subcommand;
import dev.millrace.cli.internal.snapshot.ClusterSnapshot;
import dev.millrace.cli.internal.text.Json;
import dev.millrace.cli.internal.text.SafeText;
import dev.millrace.cli.internal.text.Table;
import dev.millrace.internal.text.Units;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "status",
        header = "Show the leader, and each member's position and lag.",
        description = "As this machine's node last knew them. Exits with 1 unless that is in touch with a majority.",
        footer = "  millrace cluster status --json")
final class StatusCommand extends Subcommand {
    @Option(names = "--json", description = "Print one JSON object.")
    private boolean json;

    @Override
    public Integer call() throws IOException {
        try (StreamStore store = directory().openReadOnly()) {
            ClusterSnapshot cluster = new ClusterSnapshot(Lookup.cluster(store));
            if (json) {
                printJson(cluster);
            } else {
                printText(cluster);
            }
            return cluster.status().inTouch() ? 0 : 1;
        }
    }

    private void printText(ClusterSnapshot cluster) {
        console().println(cluster.summary());
        Optional.ofNullable(cluster.status().problem()).map(SafeText::line).ifPresent(console()::println);
        Table table = new Table("<<<>>>").row("MEMBER", "ADDRESS", "ROLE", "POSITION", "LAG", "LAST HEARD");
        for (ClusterStatus.Member member : cluster.status().members()) {
            table.row(
                    String.valueOf(member.id()),
                    SafeText.line(member.address()),
                    cluster.roleOf(member),
                    Units.count(member.position()),
                    Units.size(cluster.lagBytes(member)),
                    member.silence() == null
                            ? "never"
                            : Units.time(member.silence().toMillis()) + " ago");
        }
        console().println("\n" + String.join("\n", table.lines()));
    }

    private void printJson(ClusterSnapshot cluster) throws IOException {
        ClusterStatus status = cluster.status();
        try (JsonGenerator out = Json.generator(console().out())) {
            out.writeStartObject();
            out.writeNumberField("member", status.member());
            out.writeBooleanField("node_alive", cluster.isNodeAlive());
            out.writeBooleanField("in_touch", status.inTouch());
            Json.writeOptional(
                    out, "leader", status.leader() < 0 ? OptionalLong.empty() : OptionalLong.of(status.leader()));
            Json.writeOptional(out, "behind_ms", millisOf(status.behind()));
            out.writeStringField("problem", status.problem());
            out.writeArrayFieldStart("members");
            for (ClusterStatus.Member member : status.members()) {
                out.writeStartObject();
                out.writeNumberField("id", member.id());
                out.writeStringField("address", member.address());
                out.writeStringField("role", cluster.roleOf(member));
                out.writeNumberField("position", member.position());
                out.writeNumberField("lag_bytes", cluster.lagBytes(member));
                Json.writeOptional(out, "silence_ms", millisOf(member.silence()));
                out.writeEndObject();
            }
            out.writeEndArray();
            out.writeEndObject();
            out.writeRaw('\n');
        }
    }

    private static OptionalLong millisOf(@Nullable Duration time) {
        return time == null ? OptionalLong.empty() : OptionalLong.of(time.toMillis());
    }
}
