package dev.millrace.cli.internal.load;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.github.luben.zstd.ZstdInputStreamNoFinalizer;
import dev.millrace.cli.internal.shell.Failure;
import dev.millrace.internal.text.Units;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;
import org.apache.commons.io.input.ProxyInputStream;
import org.jspecify.annotations.Nullable;

/** The compressed formats, by how their files start. */
enum Compression {
    GZIP("\37\213"),
    ZIP("PK\3\4"),
    ZSTD("(\265/\375");

    private static final long MOST_TIMES = 200;
    private static final long ALWAYS_ALLOWED_BYTES = 256 << 20;
    private static final int BUFFER_BYTES = 1 << 16;

    private final String magic;

    Compression(String magic) {
        this.magic = magic;
    }

    static @Nullable Compression of(FileChannel file) throws IOException {
        ByteBuffer start = ByteBuffer.allocate(Integer.BYTES);
        file.read(start, 0);
        return Stream.of(values())
                .filter(format -> new String(start.array(), ISO_8859_1).startsWith(format.magic))
                .findAny()
                .orElse(null);
    }

    /** Its reads throw {@link Failure} for a file that is damaged, is a zip of several, or expands beyond the limit. */
    InputStream expand(String name, FileChannel file, @Nullable Long mostBytes) throws IOException {
        long limit = mostBytes != null ? mostBytes : Math.max(ALWAYS_ALLOWED_BYTES, MOST_TIMES * file.size());
        InputStream packed = new BufferedInputStream(Channels.newInputStream(file.position(0)), BUFFER_BYTES);
        try {
            return new Expansion(
                    name,
                    limit,
                    switch (this) {
                        case GZIP -> new GZIPInputStream(packed, BUFFER_BYTES);
                        case ZIP -> new ZipInputStream(packed, ISO_8859_1);
                        case ZSTD -> new ZstdInputStreamNoFinalizer(packed);
                    });
        } catch (IOException e) {
            throw damaged(name, e);
        }
    }

    private static Failure damaged(String name, IOException cause) {
        return new Failure(
                "%s is cut short or damaged (%s). Fetch it again. Nothing was imported."
                        .formatted(name, cause.getMessage()),
                cause);
    }

    private static final class Expansion extends ProxyInputStream {
        private final String name;
        private final long limit;
        private long bytes;

        Expansion(String name, long limit, InputStream expanded) throws IOException {
            super(expanded);
            this.name = name;
            this.limit = limit;
            if (expanded instanceof ZipInputStream zip && !findsFile(zip)) {
                throw new IOException("it holds no file");
            }
        }

        /** A Mac adds a file of its own for each. */
        private boolean findsFile(ZipInputStream zip) throws IOException {
            ZipEntry entry = zip.getNextEntry();
            while (entry != null && (entry.isDirectory() || entry.getName().startsWith("__MACOSX/"))) {
                count(zip.skip(limit + 1));
                entry = zip.getNextEntry();
            }
            return entry != null;
        }

        private void count(long more) {
            bytes += more;
            if (bytes > limit) {
                throw new Failure(
                        "%s expands to over %s. If that is right, pass a higher --max-expanded. Nothing was imported."
                                .formatted(name, Units.size(limit)));
            }
        }

        @Override
        protected void afterRead(int count) throws IOException {
            count(Math.max(0, count));
            if (count < 0 && in instanceof ZipInputStream zip && findsFile(zip)) {
                throw new Failure(
                        "%s is a spreadsheet, or a zip of several files. Save it as CSV, or unpack the one that you want. Nothing was imported."
                                .formatted(name));
            }
        }

        @Override
        protected void handleIOException(IOException cause) {
            throw damaged(name, cause);
        }
    }
}
