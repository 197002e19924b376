package dev.millrace.internal.records;

import static java.lang.invoke.MethodType.methodType;

import dev.millrace.Decimal;
import dev.millrace.EntryBuilder;
import dev.millrace.EntryView;
import dev.millrace.Field;
import dev.millrace.Nanos;
import dev.millrace.internal.text.Checks;
import dev.millrace.internal.text.ValueText;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.RecordComponent;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.Set;

/**
 * Chooses a component's pair of {@link Accessors}, and binds its field to them.
 *
 * @param put {@code (EntryBuilder, the component's type) void}
 * @param get {@code (EntryView) the component's type}
 */
record ComponentCodec(MethodHandle put, MethodHandle get) {
    private static final Set<Class<?>> INTEGERS = Set.of(long.class, int.class, short.class, byte.class);
    private static final Set<Class<?>> OBJECTS = Set.of(String.class, byte[].class, BigDecimal.class, Instant.class);

    static ComponentCodec of(RecordComponent component) throws ReflectiveOperationException {
        Class<?> type = component.getType();
        Decimal decimal = component.getAnnotation(Decimal.class);
        if (component.isAnnotationPresent(Nanos.class)) {
            require(type == long.class && decimal == null, component, "@Nanos needs a long with no @Decimal");
            return bind(component, "Nanos", long.class);
        }
        int unusedBits = type == int.class ? 32 : type == short.class ? 48 : type == byte.class ? 56 : 0;
        if (decimal != null) {
            require(INTEGERS.contains(type), component, "@Decimal needs a long, int, short or byte");
            String what = "The scale of its component '%s'".formatted(component.getName());
            int scale = Checks.between(what, decimal.value(), 0, ValueText.HIGHEST_SCALE);
            return bind(component, "Decimal", long.class, new Accessors.Range(unusedBits, scale));
        }
        if (INTEGERS.contains(type)) {
            return bind(component, "Integer", long.class, new Accessors.Range(unusedBits, 0));
        }
        if (type.isEnum()) {
            return bind(component, "Enum", Enum.class, type);
        }
        require(
                type.isPrimitive() || OBJECTS.contains(type),
                component,
                "Use a primitive, String, enum, byte[], BigDecimal or Instant");
        String name = type.getSimpleName().replace("[]", "s");
        return bind(component, Character.toUpperCase(name.charAt(0)) + name.substring(1), type);
    }

    private static void require(boolean holds, RecordComponent component, String remedy) {
        if (!holds) {
            throw new IllegalArgumentException("Its component '%s' is a %s. %s."
                    .formatted(component.getName(), component.getGenericType().getTypeName(), remedy));
        }
    }

    private static ComponentCodec bind(RecordComponent component, String kind, Class<?> carrier, Object... details)
            throws ReflectiveOperationException {
        Field field = Field.of(component.getName());
        Class<?> type = component.getType();
        MethodHandle put = find("put" + kind, methodType(void.class, EntryBuilder.class, carrier), field, details);
        MethodHandle get = find("get" + kind, methodType(carrier, EntryView.class), field, details);
        return new ComponentCodec(
                put.asType(methodType(void.class, EntryBuilder.class, type)),
                MethodHandles.explicitCastArguments(get, methodType(type, EntryView.class)));
    }

    // A new handle each time: a shared one would remember its last asType, and keep that class from being unloaded.
    private static MethodHandle find(String name, MethodType unbound, Field field, Object[] details)
            throws ReflectiveOperationException {
        MethodType type = unbound.appendParameterTypes(Field.class);
        for (Object detail : details) {
            type = type.appendParameterTypes(detail.getClass());
        }
        MethodHandle method = MethodHandles.lookup().findStatic(Accessors.class, name, type);
        int first = unbound.parameterCount();
        return MethodHandles.insertArguments(MethodHandles.insertArguments(method, first, field), first, details);
    }
}
