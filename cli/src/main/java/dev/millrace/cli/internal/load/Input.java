package dev.millrace.cli.internal.load;

import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.millrace.cli.internal.shell.Console;
import dev.millrace.cli.internal.shell.Failure;
import dev.millrace.internal.text.Units;
import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.io.Reader;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.charset.Charset;
import java.nio.charset.CodingErrorAction;
import java.nio.file.Files;
import java.nio.file.Path;
import org.agrona.CloseHelper;
import org.apache.commons.io.ByteOrderMark;
import org.apache.commons.io.function.IOConsumer;
import org.apache.commons.io.input.BOMInputStream;
import org.apache.commons.io.output.CountingOutputStream;
import org.jspecify.annotations.Nullable;

/** The file to import, as text that can be read again. A pipe, and what a packed file holds, are copied to disk for that. */
record Input(String name, FileChannel channel, Charset encoding) implements Closeable {
    private static final long MOST_EXPANSION = 200;
    private static final long ALWAYS_ALLOWED_BYTES = 256 << 20;

    static Input open(Path file, Charset encoding, @Nullable Long mostExpanded, Console console) throws IOException {
        String name = file.toString().equals("-") ? "standard input" : file.toString();
        FileChannel channel = channelOf(file, console);
        long limit =
                mostExpanded != null ? mostExpanded : Math.max(ALWAYS_ALLOWED_BYTES, MOST_EXPANSION * channel.size());
        // A compressed tar has two layers.
        for (int layer = 0; layer < 2 && Unpacker.isPacked(bytesOf(channel)); layer++) {
            try (FileChannel packed = channel) {
                channel = spool(out -> Unpacker.unpack(bytesOf(packed), limited(out, limit)), console);
            }
        }
        return new Input(name, channel, encoding);
    }

    /** The text from its start, which ends the use of any earlier reader. Bytes that the encoding rejects become NUL. */
    Reader read() throws IOException {
        BOMInputStream bytes = BOMInputStream.builder()
                .setInputStream(bytesOf(channel))
                .setByteOrderMarks(
                        ByteOrderMark.UTF_8,
                        ByteOrderMark.UTF_16LE,
                        ByteOrderMark.UTF_16BE,
                        ByteOrderMark.UTF_32LE,
                        ByteOrderMark.UTF_32BE)
                .get();
        return new InputStreamReader(
                bytes,
                (bytes.hasBOM() ? Charset.forName(bytes.getBOMCharsetName()) : encoding)
                        .newDecoder()
                        .onMalformedInput(CodingErrorAction.REPLACE)
                        .onUnmappableCharacter(CodingErrorAction.REPLACE)
                        .replaceWith("\0"));
    }

    @Override
    public void close() throws IOException {
        channel.close();
    }

    private static InputStream bytesOf(FileChannel channel) throws IOException {
        return new BufferedInputStream(Channels.newInputStream(channel.position(0)), 1 << 16);
    }

    private static FileChannel channelOf(Path file, Console console) throws IOException {
        if (file.toString().equals("-")) {
            return spool(console.in()::transferTo, console);
        }
        if (Files.isDirectory(file)) {
            throw new Failure("%s is a directory. Name a CSV or JSON Lines file.".formatted(file));
        }
        if (Files.isRegularFile(file)) {
            return FileChannel.open(file);
        }
        try (InputStream pipe = Files.newInputStream(file)) {
            return spool(pipe::transferTo, console);
        }
    }

    private static OutputStream limited(OutputStream out, long limitBytes) {
        return new CountingOutputStream(out) {
            @Override
            protected void afterWrite(int count) {
                if (getByteCount() > limitBytes) {
                    throw new Failure(
                            "The file expands to over %s. If that is right, pass a higher --max-expanded. Nothing was imported."
                                    .formatted(Units.size(limitBytes)));
                }
            }
        };
    }

    // DELETE_ON_CLOSE unlinks the file at once, so nothing is left behind however this process ends.
    private static FileChannel spool(IOConsumer<OutputStream> content, Console console) {
        Path directory = Path.of(console.variable("TMPDIR").orElse(System.getProperty("java.io.tmpdir")));
        FileChannel spool = null;
        try {
            spool = FileChannel.open(
                    Files.createTempFile(directory, "millrace-import-", null), READ, WRITE, DELETE_ON_CLOSE);
            content.accept(Channels.newOutputStream(spool));
            return spool;
        } catch (IOException | Failure e) {
            CloseHelper.quietClose(spool);
            String problem =
                    "Cannot copy or unpack the input into %s (%s). If it is cut short or damaged, fetch it again. If that directory is full, set TMPDIR. Nothing was imported.";
            throw e instanceof Failure failure ? failure : new Failure(problem.formatted(directory, e.getMessage()), e);
        }
    }
}
