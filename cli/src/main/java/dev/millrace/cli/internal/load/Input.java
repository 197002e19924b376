package dev.millrace.cli.internal.load;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.cli.internal.shell.Console;
import dev.millrace.cli.internal.shell.Failure;
import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.Reader;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.channels.ReadableByteChannel;
import java.nio.charset.Charset;
import java.nio.charset.CodingErrorAction;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.stream.IntStream;
import org.agrona.CloseHelper;
import org.apache.commons.io.ByteOrderMark;
import org.apache.commons.io.input.BOMInputStream;
import org.jspecify.annotations.Nullable;

/** The file to import, as text that can be read more than once. Standard input, pipes and what a compressed file expands to are spooled to disk for that. */
final class Input implements Closeable {
    /** Stands for bytes that the encoding rejects. No valid text has it alone, so the row that holds it can be refused by line. */
    private static final String UNDECODABLE = String.valueOf((char) 0xDFFF);

    private static final int SNIFFED_BYTES = 512;
    private static final String OLD_SPREADSHEET = "\320\317\21\340";

    private final String name;
    private final FileChannel channel;
    private final @Nullable Charset declared;
    private long position;

    private Input(String name, FileChannel channel, @Nullable Charset declared) {
        this.name = name;
        this.channel = channel;
        this.declared = declared;
    }

    static Input open(Path file, @Nullable Charset encoding, @Nullable Long mostExpanded, Console console)
            throws IOException {
        String name = file.toString().equals("-") ? "standard input" : file.toString();
        FileChannel channel = channelOf(file, console);
        Compression compression = Compression.of(channel);
        if (compression == null) {
            return new Input(name, channel, encoding);
        }
        try (channel;
                InputStream expanded = compression.expand(name, channel, mostExpanded)) {
            return new Input(name, spool(expanded, console), encoding);
        }
    }

    private static FileChannel channelOf(Path file, Console console) throws IOException {
        if (file.toString().equals("-")) {
            return spool(console.in(), console);
        }
        if (Files.isDirectory(file)) {
            throw new Failure("%s is a directory. Name a CSV or JSON Lines file.".formatted(file));
        }
        if (Files.isRegularFile(file)) {
            return FileChannel.open(file);
        }
        try (InputStream pipe = Files.newInputStream(file)) {
            return spool(pipe, console);
        }
    }

    /** A value's bytes in UTF-8. */
    static byte[] bytesOf(String text, long line) {
        return requireText(text, line).getBytes(UTF_8);
    }

    static String requireText(String text, long line) {
        for (int i = 0; i < text.length(); i++) {
            if (Character.isSurrogate(text.charAt(i)) && !isPaired(text, i)) {
                throw new BadLine(
                        line,
                        "the text is not valid in the file's encoding. Save it as UTF-8, or name the encoding, as in --encoding windows-1252.");
            }
        }
        return text;
    }

    String name() {
        return name;
    }

    long size() throws IOException {
        return channel.size();
    }

    /** How far the reader that read last has got. */
    long position() {
        return position;
    }

    /** The text from its start. Each reader keeps its own place, and none needs closing. */
    Reader read() throws IOException {
        ByteBuffer start = ByteBuffer.allocate(SNIFFED_BYTES);
        channel.read(start, 0);
        String head = new String(start.array(), 0, start.position(), ISO_8859_1);
        if (head.startsWith(OLD_SPREADSHEET)) {
            throw new BadLine(1, "the file is a spreadsheet. Save it as CSV.");
        }
        if (Compression.of(channel) != null) {
            throw new BadLine(1, "the file is compressed twice. Unpack it once.");
        }
        BOMInputStream bytes = BOMInputStream.builder()
                .setInputStream(new BufferedInputStream(Channels.newInputStream(new FromStart()), 1 << 16))
                .setByteOrderMarks(
                        ByteOrderMark.UTF_8,
                        ByteOrderMark.UTF_16LE,
                        ByteOrderMark.UTF_16BE,
                        ByteOrderMark.UTF_32LE,
                        ByteOrderMark.UTF_32BE)
                .get();
        Charset charset = bytes.hasBOM()
                ? Charset.forName(bytes.getBOMCharsetName())
                : declared != null ? declared : unmarked(head);
        return new InputStreamReader(
                bytes,
                charset.newDecoder()
                        .onMalformedInput(CodingErrorAction.REPLACE)
                        .onUnmappableCharacter(CodingErrorAction.REPLACE)
                        .replaceWith(UNDECODABLE));
    }

    @Override
    public void close() throws IOException {
        channel.close();
    }

    private static boolean isPaired(String text, int index) {
        return Character.isSupplementaryCodePoint(text.codePointAt(index))
                || Character.isSupplementaryCodePoint(text.codePointBefore(index + 1));
    }

    // In UTF-16, every other byte of the separators and digits is zero.
    private static Charset unmarked(String head) {
        int[] zeros = new int[2];
        IntStream.range(0, head.length()).filter(i -> head.charAt(i) == 0).forEach(i -> zeros[i % 2]++);
        if (Math.abs(zeros[0] - zeros[1]) * 8 <= head.length()) {
            return UTF_8;
        }
        return zeros[0] > zeros[1] ? StandardCharsets.UTF_16BE : StandardCharsets.UTF_16LE;
    }

    // DELETE_ON_CLOSE unlinks the file at once, so nothing is left behind however this process ends.
    private static FileChannel spool(InputStream source, Console console) throws IOException {
        Path directory = Path.of(console.variable("TMPDIR").orElse(System.getProperty("java.io.tmpdir")));
        FileChannel spool = null;
        try {
            spool = FileChannel.open(
                    Files.createTempFile(directory, "millrace-import-", null),
                    StandardOpenOption.READ,
                    StandardOpenOption.WRITE,
                    StandardOpenOption.DELETE_ON_CLOSE);
            source.transferTo(Channels.newOutputStream(spool));
            return spool;
        } catch (Failure e) {
            CloseHelper.quietClose(spool);
            throw e;
        } catch (IOException e) {
            CloseHelper.quietClose(spool);
            throw new Failure(
                    "Cannot copy the input to %s (%s). Set TMPDIR to a directory with room."
                            .formatted(directory, e.getMessage()),
                    e);
        }
    }

    private final class FromStart implements ReadableByteChannel {
        private long offset;

        @Override
        public int read(ByteBuffer target) throws IOException {
            int count = channel.read(target, offset);
            offset += Math.max(0, count);
            position = offset;
            return count;
        }

        @Override
        public boolean isOpen() {
            return channel.isOpen();
        }

        @Override
        public void close() {}
    }
}
