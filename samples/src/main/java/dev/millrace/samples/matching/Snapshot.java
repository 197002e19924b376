package dev.millrace.samples.matching;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.DSYNC;
import static java.nio.file.StandardOpenOption.TRUNCATE_EXISTING;

import dev.millrace.StreamId;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;

/** A book as a text file: the stage's position, the count of trades, and a line for each resting order. */
final class Snapshot {
    private Snapshot() {}

    /** The file is replaced whole, and is on the device before the stage lets go of the inputs that it covers. */
    static void save(Path file, StreamId position, OrderBook book) {
        List<String> lines = new ArrayList<>(List.of(position.toString(), Long.toString(book.trades)));
        book.orders()
                .forEach(order ->
                        lines.add(order.id() + " " + order.buys() + " " + order.price() + " " + order.quantity()));
        try (FileChannel directory = FileChannel.open(file.getParent())) {
            Path unfinished = file.resolveSibling(file.getFileName() + ".new");
            Files.write(unfinished, String.join("\n", lines).getBytes(UTF_8), CREATE, TRUNCATE_EXISTING, DSYNC);
            Files.move(unfinished, file, StandardCopyOption.ATOMIC_MOVE);
            directory.force(true);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Fills an empty book, and returns the position to replay from. */
    static StreamId load(Path file, OrderBook book) {
        try {
            List<String> lines = Files.readAllLines(file);
            book.trades = Long.parseLong(lines.get(1));
            lines.stream()
                    .skip(2)
                    .map(line -> line.split(" ", -1))
                    .forEach(words -> book.rest(new OrderBook.Order(
                            words[0],
                            Boolean.parseBoolean(words[1]),
                            Long.parseLong(words[2]),
                            Long.parseLong(words[3]))));
            return StreamId.parse(lines.get(0));
        } catch (NoSuchFileException firstStart) {
            return StreamId.MIN;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
