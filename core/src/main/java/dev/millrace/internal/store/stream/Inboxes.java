package dev.millrace.internal.store.stream;

import dev.millrace.DamagedStoreException;
import dev.millrace.InboxProblem;
import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.StreamSettings;
import dev.millrace.internal.append.inbox.Inbox;
import dev.millrace.internal.append.inbox.NewInboxes;
import dev.millrace.internal.append.lane.Lane;
import dev.millrace.internal.catalogue.Scope;
import dev.millrace.internal.context.StoreContext;
import dev.millrace.internal.files.DamageLog;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/** Gives a store's new inboxes their lanes, and finds what is wrong with any. For one thread. */
public final class Inboxes {
    private final StreamTable streams;
    private final StoreParts store;
    private final StoreContext context;
    private Set<String> reported = Set.of();

    public Inboxes(StreamTable streams) {
        this.streams = streams;
        this.store = streams.parts();
        this.context = store.context();
    }

    /** Only a server {@code createsStreams}, since an application may be about to create one with settings of its own. */
    public void adopt(boolean createsStreams) {
        Set<String> before = reported;
        Set<String> now = new HashSet<>();
        reported = now;
        Consumer<RuntimeException> failures = failure -> {
            if (now.add(failure.toString()) && !before.contains(failure.toString())) {
                context.options().errorHandler().onError(failure);
            }
        };
        NewInboxes.forEach(
                context,
                (file, offset, problem, id) -> failures.accept(new DamagedStoreException(file, offset, problem)),
                inbox -> {
                    try {
                        adopt(inbox, createsStreams);
                    } catch (MillraceException | IllegalStateException e) {
                        failures.accept(e);
                    }
                });
    }

    private void adopt(Inbox inbox, boolean createsStream) {
        if ((createsStream || streams.find(inbox.stream()).isPresent())
                && !store.directories().change(() -> NewInboxes.leaveIfAdopted(context, inbox.path()))
                && !streams.findOrCreate(inbox.stream(), StreamSettings.defaults())
                        .change(stream -> stream.producers().adopt(inbox))) {
            throw new IllegalStateException(clashOf(inbox));
        }
    }

    private static String clashOf(Inbox inbox) {
        return "The inbox %s is not drained, because '%s' already has a stage or another producer called '%s'. Remove that one, or delete the inbox."
                .formatted(inbox.path(), inbox.stream(), inbox.producer());
    }

    public List<InboxProblem> problems() {
        List<InboxProblem> found = new ArrayList<>();
        NewInboxes.forEach(
                context,
                (file, offset, problem, id) -> found.add(new InboxProblem(null, damageOf(file, problem))),
                inbox ->
                        problemOfNew(inbox).ifPresent(problem -> found.add(new InboxProblem(inbox.stream(), problem))));
        store.catalogue().list(Scope.STREAMS).forEach((name, stream) -> {
            DamageLog damage =
                    (file, offset, problem, id) -> found.add(new InboxProblem(name, damageOf(file, problem)));
            for (long lane : store.catalogue().serialsIn(Scope.producersOf(stream))) {
                Path file = Lane.inboxOf(store.directories().of(stream), lane);
                Inbox.use(
                        context,
                        file,
                        damage,
                        inbox -> Optional.ofNullable(inbox.contentsAfter(0).problem())
                                .ifPresent(problem -> found.add(new InboxProblem(name, problem))));
            }
        });
        return found;
    }

    private Optional<String> problemOfNew(Inbox inbox) {
        Name name = inbox.stream();
        Long stream = store.catalogue().serialOf(Scope.STREAMS, name);
        Inbox.Contents contents = inbox.contentsAfter(0);
        if (stream == null) {
            return Optional.of(
                    "Producer '%s' has %d entries for '%s', and there is no such stream. Create it, or run 'millrace serve', which does."
                            .formatted(inbox.producer(), contents.count(), name));
        }
        boolean isTaken = store.catalogue().serialOf(Scope.producersOf(stream), inbox.producer()) != null;
        return isTaken && contents.count() > 0 && !NewInboxes.isAdopted(inbox.path())
                ? Optional.of(clashOf(inbox))
                : Optional.ofNullable(contents.problem());
    }

    private static String damageOf(Path file, String problem) {
        return "The inbox %s is damaged: %s. Stop its producer and delete that file. The producer then goes on after its last entry in the stream."
                .formatted(Name.of(file.toString()), problem);
    }
}
