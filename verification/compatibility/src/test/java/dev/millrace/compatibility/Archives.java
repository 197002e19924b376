package dev.millrace.compatibility;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;
import java.util.zip.ZipOutputStream;

/** Stores as zip files among the tests' resources. */
final class Archives {
    private Archives() {}

    static void pack(Path directory, Path archive) throws IOException {
        try (ZipOutputStream zip = new ZipOutputStream(Files.newOutputStream(archive));
                Stream<Path> files = Files.walk(directory)) {
            for (Path file : files.filter(Files::isRegularFile).sorted().toList()) {
                zip.putNextEntry(new ZipEntry(directory.relativize(file).toString()));
                Files.copy(file, zip);
            }
        }
    }

    /** What the release that wrote a fixture dumped. */
    static String dumpOf(String fixture) throws IOException {
        try (var dump = Archives.class.getResourceAsStream("/" + fixture + ".txt")) {
            return new String(dump.readAllBytes(), StandardCharsets.UTF_8);
        }
    }

    /** Without its seals, the store is as after a power loss. Returns the names of all its files. */
    static List<String> unpack(String archive, Path directory, boolean withSeals) throws IOException {
        List<String> names = new ArrayList<>();
        try (ZipInputStream zip = new ZipInputStream(Archives.class.getResourceAsStream("/" + archive))) {
            for (ZipEntry entry = zip.getNextEntry(); entry != null; entry = zip.getNextEntry()) {
                if (entry.isDirectory()) {
                    continue;
                }
                Path file = directory.resolve(entry.getName());
                Files.createDirectories(file.getParent());
                if (withSeals || !file.endsWith("seal")) {
                    Files.copy(zip, file);
                }
                names.add(entry.getName());
            }
        }
        return names;
    }
}
