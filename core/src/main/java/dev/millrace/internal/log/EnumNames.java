package dev.millrace.internal.log;

import dev.millrace.internal.offheap.record.Utf8;
import org.agrona.DirectBuffer;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** Finds an enum's constant by its name, without allocating. Immutable. */
final class EnumNames {
    private static final ClassValue<EnumNames> OF_CLASS = new ClassValue<>() {
        @Override
        protected EnumNames computeValue(Class<?> type) {
            return new EnumNames((Enum<?>[]) type.getEnumConstants());
        }
    };

    private final Enum<?>[] constants;
    private final Long2ObjectHashMap<Enum<?>> byShortText = new Long2ObjectHashMap<>();

    private EnumNames(Enum<?>[] constants) {
        this.constants = constants;
        for (Enum<?> constant : constants) {
            long packed = Utf8.pack(constant.name());
            if (packed >= 0) {
                byShortText.put(packed, constant);
            }
        }
    }

    static EnumNames of(Class<? extends Enum<?>> type) {
        return OF_CLASS.get(type);
    }

    @Nullable
    Enum<?> find(long shortText) {
        return byShortText.get(shortText);
    }

    @Nullable
    Enum<?> find(DirectBuffer text) {
        for (Enum<?> constant : constants) {
            if (Utf8.matches(text, constant.name())) {
                return constant;
            }
        }
        return null;
    }
}
