package dev.millrace.simulator.machine;

import java.util.SortedMap;
import java.util.TreeMap;

/**
 * A directory as a power loss left it.
 *
 * @param files each one's bytes, by name
 */
public record Image(SortedMap<String, byte[]> files, SortedMap<String, Image> directories) {
    public static Image empty() {
        return new Image(new TreeMap<>(), new TreeMap<>());
    }
}
