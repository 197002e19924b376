package dev.millrace;

import dev.millrace.internal.records.RecordCodec;
import dev.millrace.internal.records.Routes;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/**
 * A handler that reads each entry as the record that its {@code @type} names. It is immutable: build it once, and keep it.
 *
 * <pre>{@code
 * Messages messages = Messages.on(NewOrder.class, this::onOrder).on(Cancel.class, this::onCancel);
 * reader.poll(messages, 64);
 * }</pre>
 *
 * <p>At an entry of another type, or of none, it throws {@link IllegalArgumentException}, unless it was given an {@code otherwise}.
 */
public sealed interface Messages extends EntryHandler {
    /** Starts with one type. See {@link Router#on}. */
    static <T extends Record> Router on(Class<T> type, Consumer<? super T> handler) {
        return new Router(Routes.none()).on(type, handler);
    }

    /** Starts a handler for a stage, which gives each record's handler the stage's output too. */
    static StageRouter forStage() {
        return new StageRouter(Routes.none());
    }

    /** The types so far. Each call returns a copy. */
    final class Router implements Messages {
        private final Routes<EntryHandler> routes;

        private Router(Routes<EntryHandler> routes) {
            this.routes = routes;
        }

        /**
         * Adds a type.
         *
         * @throws IllegalArgumentException if the class cannot be stored, or an earlier one has its type name
         */
        public <T extends Record> Router on(Class<T> type, Consumer<? super T> handler) {
            RecordCodec<T> codec = RecordCodec.of(type);
            return new Router(routes.with(codec, entry -> handler.accept(codec.read(entry))));
        }

        /** Gives all other entries to this handler, which is told of gaps too. */
        public Router otherwise(EntryHandler handler) {
            return new Router(routes.otherwise(handler));
        }

        @Override
        public void onEntry(EntryView entry) {
            routes.handlerOf(entry).onEntry(entry);
        }

        @Override
        public void onGap(long missed) {
            routes.fallback().orElseThrow(() -> new GapException(missed)).onGap(missed);
        }

        @Override
        public void onTrimmed(long idMillis, long idSequence) {
            routes.fallback().orElseThrow(() -> new GapException(1)).onTrimmed(idMillis, idSequence);
        }
    }

    /** As {@link Router}, for a stage. */
    final class StageRouter implements StageHandler {
        private final Routes<StageHandler> routes;

        private StageRouter(Routes<StageHandler> routes) {
            this.routes = routes;
        }

        /** As {@link Router#on}. */
        public <T extends Record> StageRouter on(Class<T> type, BiConsumer<? super T, StageOutput> handler) {
            RecordCodec<T> codec = RecordCodec.of(type);
            return new StageRouter(routes.with(codec, (input, out) -> handler.accept(codec.read(input), out)));
        }

        /** Gives all other inputs to this handler. */
        public StageRouter otherwise(StageHandler handler) {
            return new StageRouter(routes.otherwise(handler));
        }

        @Override
        public void onEntry(EntryView input, StageOutput out) {
            routes.handlerOf(input).onEntry(input, out);
        }
    }
}
