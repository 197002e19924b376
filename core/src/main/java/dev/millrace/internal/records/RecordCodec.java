package dev.millrace.internal.records;

import static java.lang.invoke.MethodType.methodType;

import dev.millrace.EntryBuilder;
import dev.millrace.EntryView;
import dev.millrace.Field;
import dev.millrace.TypeName;
import dev.millrace.internal.text.Checks;
import dev.millrace.internal.text.ConstantField;
import dev.millrace.internal.text.ConstantSink;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.AccessibleObject;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.UndeclaredThrowableException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Writes and reads one record class. Each direction is one method handle, with the fields bound in. The JVM compiles a handle
 * that is called often for that handle alone, so the fields are constants there, as in calls that are written out.
 */
public final class RecordCodec<T> {
    public static final Field TYPE = Field.of("@type");

    // A class holds its own codec, so nothing here keeps it from being unloaded.
    private static final ClassValue<RecordCodec<?>> CODECS = new ClassValue<>() {
        @Override
        protected RecordCodec<?> computeValue(Class<?> type) {
            try {
                return new RecordCodec<>(type);
            } catch (IllegalArgumentException | ReflectiveOperationException e) {
                throw new IllegalArgumentException(type.getName() + " cannot be stored. " + e.getMessage(), e);
            }
        }
    };

    private final Class<T> type;
    private final String typeName;
    // (EntryBuilder, Object) void
    private final MethodHandle writer;
    // (EntryView) Object
    private final MethodHandle reader;

    private RecordCodec(Class<T> type) throws ReflectiveOperationException {
        if (!type.isRecord()) {
            throw new IllegalArgumentException("It is not a record class. Give one that is.");
        }
        TypeName named = type.getAnnotation(TypeName.class);
        this.type = type;
        this.typeName = (named == null ? type.getSimpleName() : named.value()).intern();
        if (typeName.isEmpty()) {
            throw new IllegalArgumentException("Its @TypeName is empty. Give a name.");
        }
        MethodHandles.Lookup lookup = MethodHandles.lookup();
        MethodHandle putType = lookup.findStatic(
                        RecordCodec.class, "putType", methodType(void.class, ConstantField.class, EntryBuilder.class))
                .bindTo(new ConstantField(TYPE, typeName));
        List<MethodHandle> puts = new ArrayList<>(List.of(MethodHandles.dropArguments(putType, 1, type)));
        List<MethodHandle> gets = new ArrayList<>();
        for (RecordComponent component : type.getRecordComponents()) {
            ComponentCodec codec = ComponentCodec.of(component);
            puts.add(MethodHandles.filterArguments(codec.put(), 1, lookup.unreflect(opened(component.getAccessor()))));
            gets.add(codec.get());
        }
        Class<?>[] types = gets.stream().map(get -> get.type().returnType()).toArray(Class<?>[]::new);
        MethodHandle make = lookup.unreflectConstructor(opened(type.getDeclaredConstructor(types)));
        this.writer = inOrder(puts).asType(methodType(void.class, EntryBuilder.class, Object.class));
        this.reader = MethodHandles.permuteArguments(
                        MethodHandles.filterArguments(make, 0, gets.toArray(MethodHandle[]::new)),
                        methodType(type, EntryView.class),
                        new int[types.length])
                .asType(methodType(Object.class, EntryView.class));
    }

    private <M extends AccessibleObject> M opened(M member) {
        if (!member.trySetAccessible()) {
            throw new IllegalArgumentException(
                    "Its module hides it. Make it public in an exported package, or add 'opens %s' to %s."
                            .formatted(type.getPackageName(), type.getModule()));
        }
        return member;
    }

    /** By halves, since the compiler inlines only to a certain depth. */
    private static MethodHandle inOrder(List<MethodHandle> steps) {
        int half = steps.size() / 2;
        return half == 0
                ? steps.get(0)
                : MethodHandles.foldArguments(
                        inOrder(steps.subList(half, steps.size())), inOrder(steps.subList(0, half)));
    }

    static void putType(ConstantField type, EntryBuilder entry) {
        if (entry instanceof ConstantSink sink) {
            sink.putConstant(type);
        } else {
            entry.put(type.field(), type.value());
        }
    }

    @SuppressWarnings("unchecked") // Each class's codec was made from it.
    public static <T> RecordCodec<T> of(Class<T> type) {
        return (RecordCodec<T>) CODECS.get(type);
    }

    public static void write(Record record, EntryBuilder entry) {
        try {
            CODECS.get(record.getClass()).writer.invokeExact(entry, (Object) record);
        } catch (Throwable e) {
            entry.abortAsFailed();
            throw unchecked(e);
        }
    }

    /** Whatever the entry's type. */
    @SuppressWarnings("unchecked") // The handle ends in the class's constructor.
    public T read(EntryView entry) {
        try {
            return (T) (Object) reader.invokeExact(entry);
        } catch (Throwable e) {
            throw unchecked(e);
        }
    }

    /** Refuses an entry of another type, whose absent fields would pass for zeros. */
    public T readChecked(EntryView entry) {
        String found = typeNameOf(entry);
        if (found != null && !found.equals(typeName)) {
            throw new IllegalArgumentException(
                    "%s, not '%s'. Read it as its own class, or use Messages.".formatted(describe(entry), typeName));
        }
        return read(entry);
    }

    private static RuntimeException unchecked(Throwable thrown) {
        if (thrown instanceof Error error) {
            throw error;
        }
        return thrown instanceof RuntimeException e ? e : new UndeclaredThrowableException(thrown);
    }

    static @Nullable String typeNameOf(EntryView entry) {
        return Accessors.getString(entry, TYPE);
    }

    static String describe(EntryView entry) {
        return entry.indexOf(TYPE) < 0
                ? "Entry %s has no @type".formatted(entry.id())
                : "Entry %s is of the type '%s'".formatted(entry.id(), Checks.excerpt(entry, TYPE));
    }

    Class<T> type() {
        return type;
    }

    String typeName() {
        return typeName;
    }
}
