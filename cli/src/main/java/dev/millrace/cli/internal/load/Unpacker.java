package dev.millrace.cli.internal.load;

import dev.millrace.cli.internal.shell.Failure;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Set;
import java.util.zip.CRC32;
import java.util.zip.CheckedInputStream;
import java.util.zip.ZipEntry;
import org.apache.commons.compress.archivers.ArchiveEntry;
import org.apache.commons.compress.archivers.ArchiveException;
import org.apache.commons.compress.archivers.ArchiveInputStream;
import org.apache.commons.compress.archivers.ArchiveStreamFactory;
import org.apache.commons.compress.compressors.CompressorException;
import org.apache.commons.compress.compressors.CompressorStreamFactory;

/** Takes one layer off a file: its compression, or the zip or tar around it. */
final class Unpacker {
    // The library knows more, but text can start as they do: "070701" is a time of day, and the mark of cpio.
    private static final Set<String> COMPRESSIONS = Set.of("gz", "bzip2", "xz", "zstd");
    private static final Set<String> ARCHIVES = Set.of("zip", "tar");

    private Unpacker() {}

    static boolean isPacked(InputStream in) {
        return isCompressed(in) || isArchive(in);
    }

    static void unpack(InputStream packed, OutputStream out) throws IOException {
        if (isCompressed(packed)) {
            int memoryLimitKib = (int) (Runtime.getRuntime().maxMemory() / 2 / 1024);
            try (InputStream in =
                    new CompressorStreamFactory(true, memoryLimitKib).createCompressorInputStream(packed)) {
                in.transferTo(out);
            }
        } else {
            copyOnlyFile(new ArchiveStreamFactory().createArchiveInputStream(packed), out);
        }
    }

    private static void copyOnlyFile(ArchiveInputStream<?> archive, OutputStream out) throws IOException {
        ArchiveEntry file = null;
        CRC32 checksum = new CRC32();
        for (ArchiveEntry entry = archive.getNextEntry(); entry != null; entry = archive.getNextEntry()) {
            // A Mac adds a file of its own for each.
            if (entry.isDirectory() || entry.getName().matches("(.*/)?\\._.*|__MACOSX/.*")) {
                continue;
            }
            if (file != null) {
                throw new Failure(
                        "This is a spreadsheet, or holds several files. Save it as CSV, or unpack the one that you want. Nothing was imported.");
            }
            file = entry;
            new CheckedInputStream(archive, checksum).transferTo(out);
        }
        // The library leaves a zip's checksum to its caller.
        if (file == null || (file instanceof ZipEntry zipped && zipped.getCrc() != checksum.getValue())) {
            throw new IOException(file == null ? "it holds no file" : "its checksum is wrong");
        }
    }

    private static boolean isCompressed(InputStream in) {
        try {
            return COMPRESSIONS.contains(CompressorStreamFactory.detect(in));
        } catch (CompressorException none) {
            return false;
        }
    }

    private static boolean isArchive(InputStream in) {
        try {
            return ARCHIVES.contains(ArchiveStreamFactory.detect(in));
        } catch (ArchiveException none) {
            return false;
        }
    }
}
