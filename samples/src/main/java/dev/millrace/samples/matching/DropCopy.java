package dev.millrace.samples.matching;

import dev.millrace.Stage;
import dev.millrace.StageHandler;
import dev.millrace.StreamStore;
import java.nio.file.Path;

/** Copies the fills, under their IDs, to a store that a broker may read. */
public final class DropCopy {
    private DropCopy() {}

    public static void main(String[] args) {
        try (StreamStore exchange = Exchange.open(args[0]);
                StreamStore broker = StreamStore.open(Path.of(args[0], "broker"));
                Stage stage = broker.stream("fills").stage("drop-copy", exchange.stream("fills"))) {
            StageHandler copy = (fill, out) ->
                    out.begin(fill.idMillis(), fill.idSequence()).putAll(fill).commit();
            Exchange.run("drop copy", () -> stage.poll(copy, 64));
        }
    }
}
