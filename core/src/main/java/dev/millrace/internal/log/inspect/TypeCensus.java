package dev.millrace.internal.log.inspect;

import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.TypeInfo;
import dev.millrace.internal.log.EntryWindow;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.file.Segment;
import dev.millrace.internal.log.read.Ranges;
import dev.millrace.internal.offheap.record.FieldType;
import dev.millrace.internal.offheap.record.Shape;
import dev.millrace.internal.offheap.record.ShapeTable;
import dev.millrace.internal.records.RecordCodec;
import dev.millrace.internal.text.EncodedField;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A stream's types. Its tables of shapes have those that are constants. One that came as a plain value is only in its entries. */
public final class TypeCensus {
    private static final int LATEST_ENTRIES = 10_000;

    private final Map<Optional<Name>, Map<Name, List<String>>> types = new HashMap<>();

    private TypeCensus() {}

    public static List<TypeInfo> of(StreamLog log) {
        TypeCensus census = new TypeCensus();
        // Newest first, so that a limit leaves out the oldest.
        Ranges.backward(log, StreamId.MAX, StreamId.MIN, LATEST_ENTRIES, entry -> {
            Optional<Name> type = entry.indexOf(RecordCodec.TYPE) < 0
                    ? Optional.empty()
                    : Optional.of(Name.of(entry.getBytes(RecordCodec.TYPE)));
            census.add(type, ((EntryWindow) entry).node().fields().shape());
        });
        for (long rank = log.tailSegment(); rank >= log.firstSegment(); rank--) {
            try (Segment segment = log.segments().pin(rank)) {
                if (segment != null) {
                    ShapeTable.forEach(segment.buffer(), segment.shapesLimit(), census::add);
                }
            }
        }
        return census.types.entrySet().stream()
                .map(type -> new TypeInfo(type.getKey(), type.getValue()))
                .sorted(Comparator.comparing(type -> type.name().orElse(Name.of(""))))
                .toList();
    }

    private void add(Shape shape) {
        int index = 0;
        while (index < shape.count() && !isType(shape, index)) {
            index++;
        }
        if (index == shape.count()) {
            add(Optional.empty(), shape);
        } else if (shape.type(index) == FieldType.CONSTANT) {
            add(Optional.of(Name.of(shape.constant(index))), shape);
        }
    }

    private void add(Optional<Name> type, Shape shape) {
        Map<Name, List<String>> fields =
                types.computeIfAbsent(type, absent -> types.size() < TypeInfo.MOST ? new LinkedHashMap<>() : null);
        for (int index = 0; fields != null && index < shape.count(); index++) {
            Name name = Name.of(shape.name(index));
            if (!isType(shape, index) && (fields.size() < TypeInfo.MOST || fields.containsKey(name))) {
                List<String> kinds = fields.computeIfAbsent(name, absent -> new ArrayList<>());
                String kind = kindOf(shape.type(index));
                if (!kinds.contains(kind)) {
                    kinds.add(kind);
                }
            }
        }
    }

    private static boolean isType(Shape shape, int index) {
        return shape.isNamed(index, EncodedField.nameOf(RecordCodec.TYPE));
    }

    private static String kindOf(int type) {
        return switch (type) {
            case FieldType.INTEGER -> "integer";
            case FieldType.DOUBLE -> "double";
            case FieldType.TIME -> "time";
            case FieldType.BOOLEAN -> "boolean";
            case FieldType.SHORT_TEXT, FieldType.TEXT, FieldType.CONSTANT -> "text";
            case FieldType.BYTES -> "bytes";
            default -> "decimal(%d)".formatted(type - FieldType.DECIMAL);
        };
    }
}
