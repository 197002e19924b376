package dev.millrace.cli.internal.view;

import dev.millrace.ConsumerInfo;
import dev.millrace.GroupInfo;
import dev.millrace.Name;
import dev.millrace.ProducerInfo;
import dev.millrace.ReaderInfo;
import dev.millrace.RoleHolder;
import dev.millrace.StreamStore;
import dev.millrace.TypeInfo;
import dev.millrace.archive.Archive;
import dev.millrace.archive.ArchivedStream;
import dev.millrace.cli.internal.shell.Lookup;
import dev.millrace.cli.internal.shell.Subcommand;
import dev.millrace.cli.internal.snapshot.GroupSnapshot;
import dev.millrace.cli.internal.snapshot.ReaderSnapshot;
import dev.millrace.cli.internal.snapshot.StageNames;
import dev.millrace.cli.internal.snapshot.StoreSnapshot;
import dev.millrace.cli.internal.snapshot.StreamSnapshot;
import dev.millrace.cli.internal.text.SafeText;
import dev.millrace.cli.internal.text.Table;
import dev.millrace.internal.settings.Setting;
import dev.millrace.internal.settings.Settings;
import dev.millrace.internal.text.Units;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
        name = "ls",
        header = "List the streams, or one's types, groups, readers and producers.",
        footer = {"  millrace ls", "  millrace ls orders"})
public final class ListCommand extends Subcommand {
    @Parameters(arity = "0..1", paramLabel = "STREAM", description = "The stream to show in detail.")
    private @Nullable Name only;

    @Override
    public Integer call() {
        if (Archive.isArchive(directory().path())) {
            listArchive(directory().path());
            return 0;
        }
        try (StreamStore store = directory().openReadOnly()) {
            if (only != null) {
                Lookup.stream(store, only);
            }
            List<StreamSnapshot> all = StoreSnapshot.of(store).streams();
            List<StreamSnapshot> streams = all.stream()
                    .filter(stream -> only == null || stream.name().equals(only))
                    .toList();
            streamTable(streams).lines().forEach(console()::println);
            if (only != null) {
                streams.forEach(this::printDetail);
                printTypes(Lookup.stream(store, only).types());
            }
            printStages(all);
            return 0;
        }
    }

    private void listArchive(Path archive) {
        Table table = new Table("<>>><<").row("STREAM", "ENTRIES", "DISK", "FILES", "FIRST ID", "LAST ID");
        for (ArchivedStream stream :
                only == null ? Archive.open(archive).streams() : List.of(Lookup.archived(archive, only))) {
            ArchivedStream.Extent extent = stream.extent();
            table.row(
                    stream.name().toString(),
                    Units.count(extent.entries()),
                    Units.size(extent.bytes()),
                    Units.count(extent.files()),
                    Objects.toString(extent.firstId(), "-"),
                    stream.lastId().toString());
        }
        table.lines().forEach(console()::println);
    }

    private static Table streamTable(List<StreamSnapshot> streams) {
        Table table = new Table("<>>><<").row("STREAM", "ENTRIES", "DISK", "GROUPS", "WRITER", "LAST ID");
        for (StreamSnapshot stream : streams) {
            table.row(
                    stream.name().toString(),
                    Units.count(stream.length()),
                    Units.size(stream.stats().diskBytes()),
                    Units.count(stream.groups().size()),
                    stream.writerState(),
                    stream.lastId().toString());
        }
        return table;
    }

    /** Those that have a journal, and so may have several inputs and outputs. */
    private void printStages(List<StreamSnapshot> all) {
        Table table = new Table("<<<<").row("STAGE", "FROM", "TO", "PROCESS");
        for (StreamSnapshot journal : all) {
            StageNames.ownerOf(journal).ifPresent(stage -> {
                List<Name> from = namesOf(
                        all,
                        stream -> !stream.name().equals(journal.name())
                                && stream.readers().stream()
                                        .anyMatch(reader -> reader.info().stage()
                                                && reader.name().equals(stage.name())));
                List<Name> to = namesOf(
                        all,
                        stream -> stream.producers().stream()
                                .anyMatch(producer -> producer.name().equals(stage.name())));
                if (only == null || only.equals(journal.name()) || from.contains(only) || to.contains(only)) {
                    table.row(
                            stage.name().toString(),
                            joined(from),
                            joined(to),
                            process(stage.info().holder()));
                }
            });
        }
        if (table.lines().size() > 1) {
            console().println("\n" + String.join("\n", table.lines()));
        }
    }

    private static List<Name> namesOf(List<StreamSnapshot> streams, Predicate<StreamSnapshot> wanted) {
        return streams.stream().filter(wanted).map(StreamSnapshot::name).toList();
    }

    private static String joined(List<Name> names) {
        return names.stream().map(Name::toString).collect(Collectors.joining(", "));
    }

    private void printDetail(StreamSnapshot stream) {
        Table groups = new Table("<>><").row("GROUP", "LAG", "PENDING", "LAST DELIVERED");
        Table consumers = new Table("<<>><").row("CONSUMER", "GROUP", "PENDING", "LAST SEEN", "PROCESS");
        Table shares = new Table("<><><").row("GROUP", "SHARE", "HOME", "PENDING", "LAST DELIVERED");
        Table rules = new Table("<<><").row("GROUP", "ORDER BY", "BEHIND A KEY", "FILTER");
        for (GroupSnapshot group : stream.groups()) {
            GroupInfo info = group.info();
            if (group.settings().orderBy().isPresent()
                    || group.settings().filterField().isPresent()) {
                rules.row(
                        info.name().toString(),
                        show("order-by", group),
                        Units.count(group.waiting()),
                        show("filter", group));
            }
            groups.row(
                    info.name().toString(),
                    Units.count(info.lag()),
                    Units.count(info.pending()),
                    info.lastDeliveredId().toString());
            group.shares()
                    .forEach(share -> shares.row(
                            info.name().toString(),
                            String.valueOf(share.share()),
                            share.home() < 0
                                    ? "none"
                                    : "member " + share.home() + (share.leaving() ? " (leaving)" : ""),
                            Units.count(share.pending()),
                            share.lastDeliveredId().toString()));
            for (ConsumerInfo consumer : group.consumers()) {
                consumers.row(
                        consumer.name().toString(),
                        info.name().toString(),
                        Units.count(consumer.pending()),
                        Units.time(Math.max(0, group.takenAtMillis() - consumer.seenAtMillis())) + " ago",
                        process(consumer.holder()));
            }
        }
        Table producers = new Table("<>><").row("PRODUCER", "ACCEPTED", "WAITING", "PROCESS");
        for (ProducerInfo producer : stream.producers()) {
            producers.row(
                    producer.name().toString(),
                    Units.count(producer.lastAccepted()),
                    Units.count(producer.backlog()),
                    process(producer.holder()));
        }
        Table readers = new Table("<<>><<").row("READER", "KIND", "LAG", "HELD", "LAST HANDLED", "PROCESS");
        for (ReaderSnapshot reader : stream.readers()) {
            ReaderInfo info = reader.info();
            readers.row(
                    info.name().toString(),
                    reader.kind(),
                    Units.count(info.lag()),
                    Units.count(info.held()),
                    info.lastId().toString(),
                    process(info.holder()));
        }
        Table scheduled = new Table("><").row("SCHEDULED", "NEXT DUE");
        if (stream.nextDue() != null) {
            scheduled.row(
                    Units.count(stream.scheduled().orElse(0)), stream.nextDue().toString());
        }
        Stream.of(groups, rules, shares, consumers, readers, producers, scheduled)
                .map(Table::lines)
                .filter(lines -> lines.size() > 1)
                .forEach(lines -> console().println("\n" + String.join("\n", lines)));
    }

    private void printTypes(List<TypeInfo> types) {
        Table table = new Table("<<<").row("TYPE", "FIELD", "STORED AS");
        for (TypeInfo type : types) {
            String name = type.name().map(Name::toString).orElse("-");
            if (type.fields().isEmpty()) {
                table.row(name, "", "");
            }
            type.fields().forEach((field, kinds) -> table.row(name, field.toString(), String.join(", ", kinds)));
        }
        if (!types.isEmpty()) {
            console().println("\n" + String.join("\n", table.lines()));
        }
        if (types.size() == TypeInfo.MOST
                || types.stream().anyMatch(type -> type.fields().size() == TypeInfo.MOST)) {
            console().println("The list stops at %d types, and as many fields of each.".formatted(TypeInfo.MOST));
        }
    }

    private static String process(@Nullable RoleHolder holder) {
        return holder == null ? "-" : holder.pid() + (holder.alive() ? "" : " (dead)");
    }

    private static String show(String setting, GroupSnapshot group) {
        return SafeText.of(Setting.find(setting, Settings.OF_GROUP, "")
                .show()
                .apply(group.settings())
                .toBytes());
    }
}
