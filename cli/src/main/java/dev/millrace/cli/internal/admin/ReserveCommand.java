package dev.millrace.cli.internal.admin;

import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.StreamStore;
import dev.millrace.cli.internal.shell.Failure;
import dev.millrace.cli.internal.shell.Lookup;
import dev.millrace.cli.internal.shell.Subcommand;
import dev.millrace.internal.text.Units;
import picocli.CommandLine.Command;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Parameters;

@Command(
        name = "reserve",
        header = "Make the files for a day's entries before the open.",
        description =
                "Room that is ready counts. Create the groups first, so that they get theirs. It lasts until it is used or the machine restarts, and cannot be given back.",
        footer = {"  millrace reserve orders 2GiB"})
public final class ReserveCommand extends Subcommand {
    @Parameters(index = "0", paramLabel = "STREAM", description = "The stream.")
    private Name stream = Name.of("");

    @Parameters(
            index = "1",
            paramLabel = "SIZE",
            converter = Size.class,
            description = "The bytes of entries to make room for.")
    private long bytes;

    @Override
    public Integer call() {
        try (StreamStore store = directory().openExisting()) {
            MappedStream found = Lookup.stream(store, stream);
            found.reserve(bytes);
            console()
                    .println("Stream '%s' has room ready for %s of entries."
                            .formatted(stream, Units.size(found.reservedBytes())));
        }
        return 0;
    }

    static final class Size implements ITypeConverter<Long> {
        @Override
        public Long convert(String text) {
            return Failure.converting(Units::parseSize, text);
        }
    }
}
