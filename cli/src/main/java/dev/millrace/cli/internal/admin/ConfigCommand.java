package dev.millrace.cli.internal.admin;

import dev.millrace.ConsumerGroup;
import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.StoreOptions;
import dev.millrace.StreamSettings;
import dev.millrace.StreamStore;
import dev.millrace.cli.internal.shell.ArgumentBytes;
import dev.millrace.cli.internal.shell.Failure;
import dev.millrace.cli.internal.shell.Lookup;
import dev.millrace.cli.internal.shell.Subcommand;
import dev.millrace.cli.internal.text.SafeText;
import dev.millrace.cli.internal.text.Table;
import dev.millrace.internal.settings.Setting;
import dev.millrace.internal.settings.Settings;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "config",
        header = "Show or change the settings of a stream or a group.",
        description = "Changes take effect in running processes, all together or not at all.",
        footer = {
            "  millrace config orders",
            "  millrace config orders retain-age=7d keep-unacknowledged=on",
            "  millrace config orders --group risk takeover=on backoff=100ms..30s",
            "  millrace config orders --group desk order-by=account 'filter=symbol=ES*,NQ*'"
        })
public final class ConfigCommand extends Subcommand {
    private static final String HINT =
            "Give none to list them; a group's settings go with --group, and a stream's without.";

    @Parameters(index = "0", paramLabel = "STREAM", description = "The stream.")
    private Name name = Name.of("");

    @Parameters(
            index = "1..*",
            paramLabel = "NAME=VALUE",
            description = "Settings to change. With none, all are listed.")
    private List<String> assignments = new ArrayList<>();

    @Option(names = "--group", paramLabel = "GROUP", description = "This group's settings, instead of the stream's.")
    private @Nullable Name groupName;

    @Option(names = "--create", description = "Create the stream, and the store, if needed.")
    private boolean create;

    @Override
    public Integer call() {
        require(!create || groupName == null, "--create cannot go with --group. Create a group with XGROUP CREATE");
        if (create) {
            StreamSettings initial = assign(StreamSettings.defaults(), Settings.OF_STREAM);
            try (StreamStore store = directory().open(StoreOptions.defaults())) {
                if (store.findStream(name).isEmpty()) {
                    store.stream(name, initial);
                }
            }
        }
        try (StreamStore store =
                assignments.isEmpty() ? directory().openReadOnly() : directory().openExisting()) {
            MappedStream stream = Lookup.stream(store, name);
            if (groupName == null) {
                run(Settings.OF_STREAM, stream::settings, stream::configure);
            } else {
                ConsumerGroup group = Lookup.group(stream, groupName);
                run(Settings.OF_GROUP, group::settings, group::configure);
            }
            return 0;
        }
    }

    private <S> void run(List<Setting<S>> known, Supplier<S> stored, Function<UnaryOperator<S>, S> configure) {
        S settings = assignments.isEmpty() ? stored.get() : configure.apply(old -> assign(old, known));
        Table table = new Table("<<<");
        known.forEach(setting -> table.row(
                setting.name(), SafeText.of(setting.show().apply(settings).toBytes()), setting.meaning()));
        table.lines().forEach(console()::println);
    }

    private <S> S assign(S settings, List<Setting<S>> known) {
        List<Setting.Assignment> parsed = new ArrayList<>();
        for (String assignment : assignments) {
            String[] parts = assignment.split("=", 2);
            if (parts.length < 2) {
                Setting<S> setting = Setting.find(parts[0], known, HINT);
                throw new Failure("Give a value, as in %s=%s."
                        .formatted(setting.name(), setting.show().apply(settings)));
            }
            parsed.add(new Setting.Assignment(parts[0], Name.of(ArgumentBytes.of(parts[1]))));
        }
        return Setting.assign(settings, known, parsed, HINT);
    }
}
