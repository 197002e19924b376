package dev.millrace;

import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The fields that a stream's entries of one {@code @type} have had.
 *
 * @param name empty for the entries that have no {@code @type}
 * @param fields in order, each with the ways it has been stored: {@code integer}, {@code decimal(4)}, {@code double}, {@code time},
 *     {@code boolean}, {@code text} or {@code bytes}
 */
public record TypeInfo(Optional<Name> name, Map<Name, List<String>> fields) {
    /** {@link MappedStream#types} stops at this many types, and at this many fields of each. */
    public static final int MOST = 256;
}
