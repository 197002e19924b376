package dev.millrace.internal.text;

import dev.millrace.EntryView;
import dev.millrace.Field;

/** Finds an enum's constant by its name in an entry, without allocating. */
public final class EnumNames {
    private static final ClassValue<Object[]> CONSTANTS = new ClassValue<>() {
        @Override
        protected Object[] computeValue(Class<?> type) {
            return type.getEnumConstants();
        }
    };

    private EnumNames() {}

    public static <E extends Enum<E>> E read(EntryView entry, Field field, Class<E> type) {
        return type.cast(read(entry, field, (Enum<?>[]) CONSTANTS.get(type)));
    }

    public static Enum<?> read(EntryView entry, Field field, Enum<?>[] constants) {
        for (Enum<?> constant : constants) {
            if (entry.textEquals(field, constant.name())) {
                return constant;
            }
        }
        String type = constants.getClass().getComponentType().getName();
        throw Checks.misfit(entry, field, "a constant of " + type + ". Add it there, or read it as a String");
    }
}
