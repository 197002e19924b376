package dev.millrace.internal.files;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The mounted file system that holds a directory. The JDK takes the first of two mounts at one place, which is the
 * hidden one.
 *
 * @param session differs each time that the volume is mounted; 0 if the system does not show that
 */
public record Mount(String type, long session) {
    private static final Pattern ESCAPE = Pattern.compile("\\\\([0-7]{3})");

    private record Line(String device, String place, String type, String source) {
        static Line parse(String text) {
            List<String> words = List.of(text.split(" ", -1));
            int dash = words.indexOf("-");
            String place = ESCAPE.matcher(words.get(4))
                    .replaceAll(
                            code -> Matcher.quoteReplacement(Character.toString(Integer.parseInt(code.group(1), 8))));
            return new Line(words.get(2), place, words.get(dash + 1), words.get(dash + 2));
        }

        boolean covers(String path) {
            return place.equals("/") || (path + "/").startsWith(place + "/");
        }
    }

    public static Mount of(Path directory) throws IOException {
        Path table = Path.of("/proc/self/mountinfo");
        if (!Files.exists(table)) {
            return new Mount(Files.getFileStore(directory).type(), 0);
        }
        long number = (Long) Files.getAttribute(directory, "unix:dev");
        String device = (number >>> 8 & 0xFFF) + ":" + ((number & 0xFF) | (number >>> 12 & 0xFFF00));
        String path = directory.toRealPath().toString();
        // A btrfs subvolume has a device number that the table lacks, so the latest mount above it must do.
        Comparator<Line> fit = Comparator.comparing((Line line) -> line.device.equals(device))
                .thenComparing(line -> !line.place.equals("/"));
        Line found = new String(Files.readAllBytes(table), StandardCharsets.UTF_8)
                .lines()
                .map(Line::parse)
                .filter(line -> line.device.equals(device) || line.covers(path))
                .reduce((earlier, later) -> fit.compare(earlier, later) > 0 ? earlier : later)
                .orElse(null);
        return found == null
                ? new Mount(Files.getFileStore(directory).type(), 0)
                : new Mount(found.type, sessionOf(found));
    }

    /** The kernel makes a directory in sysfs for each volume that it mounts, and never reuses that inode's number. */
    private static long sessionOf(Line mount) throws IOException {
        Path block = Path.of("/sys/dev/block", mount.device);
        Path source = Files.exists(block) ? block : Path.of(mount.source.matches("/dev/[!-~]+") ? mount.source : "");
        if (!source.isAbsolute() || !Files.exists(source)) {
            return 0;
        }
        String name = String.valueOf(source.toRealPath().getFileName());
        Path volumes = Path.of("/sys/fs", mount.type.startsWith("ext") ? "ext4" : mount.type);
        for (String volume : Objects.requireNonNullElse(volumes.toFile().list(), new String[0])) {
            if (volume.equals(name)
                    || Files.exists(volumes.resolve(volume).resolve("devices").resolve(name))) {
                return (Long) Files.getAttribute(volumes.resolve(volume), "unix:ino");
            }
        }
        return 0;
    }
}
