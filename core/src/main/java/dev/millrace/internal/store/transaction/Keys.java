package dev.millrace.internal.store.transaction;

import dev.millrace.DamagedStoreException;
import dev.millrace.Fields;
import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.internal.append.request.AppendRequest;
import dev.millrace.internal.catalogue.Scope;
import dev.millrace.internal.context.StoreContext;
import dev.millrace.internal.group.Epochs;
import dev.millrace.internal.group.GroupFiles;
import dev.millrace.internal.group.delivery.GroupSteps;
import dev.millrace.internal.group.pending.PendingChunk;
import dev.millrace.internal.group.slot.CursorWord;
import dev.millrace.internal.group.slot.SlotState;
import dev.millrace.internal.log.file.StepWords;
import dev.millrace.internal.store.stream.OpenStream;
import dev.millrace.internal.store.stream.StreamTable;
import java.util.Collection;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.ToLongFunction;

/** What a transaction does to its keys' files that the public calls cannot. */
record Keys(StreamTable streams) {
    private static final Fields PROBE = Fields.of("", "");
    // A transaction's clock may be standing still.
    private static final long DUE_SOON_MS = 10_000;

    StoreContext context() {
        return streams.parts().context();
    }

    /** Empty if the key is no stream. */
    <T> Optional<T> with(Name key, Function<OpenStream, T> action) {
        try {
            return streams.find(key)
                    .filter(stream -> !streams.isExpired(stream))
                    .map(stream -> stream.call(action));
        } catch (MillraceException e) {
            if (e.reason() != MillraceException.Reason.DELETED) {
                throw e;
            }
            return Optional.empty();
        }
    }

    void use(Name key, Consumer<OpenStream> action) {
        with(key, stream -> {
            action.accept(stream);
            return true;
        });
    }

    static StepWords wordsOf(OpenStream stream) {
        return new StepWords(stream.log().control());
    }

    /** Throws unless the stream's writer answers, and would take an entry. */
    static void probe(OpenStream stream) {
        stream.engine().append(PROBE, AppendRequest.PROBE, true);
    }

    /** Keeps scheduled entries out of the stream. Those that are due go first, or a run of transactions could starve them. */
    void hold(Name key) {
        use(key, stream -> {
            long untilDueMs =
                    stream.schedules().queue().notBeforeMillis() - context().now();
            if (untilDueMs <= 0) {
                stream.sharedWriter().tryDrain();
                awaitWriter(stream);
            }
            wordsOf(stream).holdFor(context().journal());
            if (untilDueMs < DUE_SOON_MS) {
                awaitWriter(stream);
            }
        });
    }

    /** Returns once any drain that was under way has ended. */
    static void awaitWriter(OpenStream stream) {
        try {
            probe(stream);
        } catch (MillraceException e) {
            if (e.reason() != MillraceException.Reason.BACK_PRESSURED) {
                throw e;
            }
        }
    }

    void sync(Collection<Name> keys) {
        if (context().flusher().isActive()) {
            for (Name key : keys) {
                try {
                    use(key, OpenStream::syncNow);
                } catch (DamagedStoreException beyondSaving) {
                    context().options().errorHandler().onError(beyondSaving);
                }
            }
            streams.parts().syncNamesAndValues();
        }
    }

    long lastTicket(Name key) {
        return with(key, stream -> stream.schedules().queue().lastTicket()).orElse(0L);
    }

    boolean hasScheduled(Name key, long afterTicket, Fields fields) {
        boolean[] found = {false};
        use(
                key,
                stream -> stream.schedules()
                        .queue()
                        .forEach(entry -> found[0] |=
                                entry.ticket() > afterTicket && entry.fields().equals(fields)));
        return found[0];
    }

    private long withGroup(Name key, Name name, ToLongFunction<GroupFiles> action) {
        return with(key, stream -> {
                    Long serial = streams.parts()
                            .catalogue()
                            .serialOf(Scope.groupsOf(stream.log().serial()), name);
                    try (GroupFiles group =
                            serial == null ? null : stream.groups().pin(serial)) {
                        return group == null ? 0L : action.applyAsLong(group);
                    }
                })
                .orElse(0L);
    }

    long cursorOf(Name key, Name group) {
        return withGroup(key, group, Epochs::afterTakenSlots);
    }

    /**
     * For an entry that is not pending: says whether it had been delivered when the group's cursor was {@code cursorThen}. If a power loss has
     * taken that delivery, it marks the entry as done, under the stamp that makes delivery step over it.
     */
    boolean acknowledgeAhead(Name key, Name name, StreamId id, long cursorThen) {
        return 0
                != withGroup(key, name, group -> {
                    long cursor = Epochs.afterTakenSlots(group);
                    try (GroupSteps steps = group.borrowSteps()) {
                        long ordinal = steps.ordinalOf(id);
                        // Recovery starts a new epoch in an ordered group. In any other, that means a SETID.
                        if (ordinal <= 0
                                || ordinal >= CursorWord.ordinal(cursorThen)
                                || (CursorWord.epoch(cursor) != CursorWord.epoch(cursorThen)
                                        && !group.control().isOrdered())) {
                            return 0;
                        }
                        if (ordinal >= CursorWord.ordinal(cursor)) {
                            if (steps.slots().locate(ordinal) == SlotState.ABSENT) {
                                group.chunks().create(PendingChunk.rankOf(ordinal));
                                steps.slots().locate(ordinal);
                            }
                            steps.slots().setId(id.millis(), id.sequence());
                            steps.slots().change(SlotState.of(SlotState.DONE, CursorWord.stamp(cursor), 0, 0));
                        }
                        return ordinal;
                    }
                });
    }
}
