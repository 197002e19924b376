package dev.millrace.internal.store.local;

import dev.millrace.Fields;
import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.StreamSettings;
import dev.millrace.internal.append.LastIdChange;
import dev.millrace.internal.append.LogWriter;
import dev.millrace.internal.append.Relay;
import dev.millrace.internal.append.SharedWriter;
import dev.millrace.internal.append.request.AppendRequest;
import dev.millrace.internal.append.request.Appended;
import dev.millrace.internal.catalogue.Scope;
import dev.millrace.internal.durability.StreamParts;
import dev.millrace.internal.durability.StreamSync;
import dev.millrace.internal.group.GroupFiles;
import dev.millrace.internal.group.outbox.DeadLetters;
import dev.millrace.internal.group.outbox.Outbox;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.trim.GroupReferences;
import dev.millrace.internal.log.trim.Removal;
import dev.millrace.internal.stage.TimerTarget;
import dev.millrace.internal.store.names.Directories;
import dev.millrace.internal.store.names.Retention;
import dev.millrace.internal.store.stream.Engine;
import dev.millrace.internal.store.stream.Producers;
import dev.millrace.internal.store.stream.Schedules;
import dev.millrace.internal.store.stream.StreamEdits;
import dev.millrace.internal.store.stream.StreamTable;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** The changes to one stream, made in its files by this process. */
record LocalStream(
        StreamTable streams,
        StreamParts stream,
        StreamSync sync,
        SharedWriter writer,
        Relay relay,
        Schedules schedules,
        Producers producers)
        implements Engine.OfStream {
    private StreamLog log() {
        return stream.log();
    }

    private Directories directories() {
        return streams.parts().directories();
    }

    @Override
    public @Nullable Appended append(Fields fields, AppendRequest request, boolean waits) {
        Appended appended = writer.tryAppend(fields, request);
        return appended == null && waits ? relay.append(fields, request) : appended;
    }

    @Override
    public long remove(Removal removal) {
        return StreamEdits.apply(removal, stream.index(), stream.positions(), stream.groups());
    }

    @Override
    public GroupReferences references() {
        return stream.groups().references();
    }

    @Override
    public void setLastId(StreamId id, @Nullable Long entriesAdded, @Nullable StreamId maxDeletedId) {
        try (LogWriter held = writer.takeForApplication()) {
            boolean isBeingRead = !stream.groups().all().isEmpty()
                    || !stream.positions().all().isEmpty();
            LastIdChange.apply(log(), held, isBeingRead, id, entriesAdded, maxDeletedId);
        }
        sync.sync();
        log().store().flusher().flush(log().control().region());
    }

    @Override
    public void setExpiry(long millis) {
        StreamEdits.saveExpiry(log(), streams.parts(), millis);
    }

    @Override
    public StreamSettings configure(UnaryOperator<StreamSettings> change) {
        return StreamEdits.saveSettings(log(), streams.parts(), change);
    }

    @Override
    public boolean createGroup(Name name, StreamId after) {
        return directories()
                        .createChild(
                                log(),
                                Scope.groupsOf(log().serial()),
                                created -> name,
                                created -> GroupFiles.create(log(), created, after))
                != 0;
    }

    @Override
    public boolean deleteGroup(Name name) {
        return directories().deleteGroup(log().serial(), name);
    }

    @Override
    public long schedule(Fields fields, long dueMillis, AppendRequest.@Nullable Key key) {
        return schedules.schedule(fields, dueMillis, key);
    }

    @Override
    public TimerTarget timersOf(long owner) {
        return new LocalTimers(log(), schedules, owner);
    }

    @Override
    public boolean cancel(long ticket) {
        return stream.timers().cancel(ticket);
    }

    @Override
    public void deleteIfExpired() {
        directories().deleteIfExpired(log(), false);
    }

    @Override
    public void enforceRetention() {
        Retention.enforce(stream);
        if (log().writesHere()) {
            // So that the writer need not ask.
            log().upkeep().pastBound();
        }
    }

    @Override
    public void watchSchedule() {
        schedules.keepWatch();
    }

    @Override
    public boolean sendDeadLetters(GroupFiles group) {
        Name target = group.settings().deadLetterStream().orElse(null);
        Name source = target == null ? null : streams.parts().catalogue().nameOf(Scope.STREAMS, log().serial());
        if (target == null || source == null || Outbox.isEmpty(group)) {
            return false;
        }
        if (target.equals(source)) {
            throw new IllegalStateException(
                    "The %s now has its own stream for dead letters, so they wait. Give it another."
                            .formatted(group.description()));
        }
        try (Outbox.Destination destination = streams.findOrCreate(target, DeadLetters.settingsFor(log().settings()))
                .pin()) {
            try {
                boolean more = DeadLetters.send(group, source, destination);
                DeadLetters.sweepReasons(group);
                return more;
            } catch (MillraceException e) {
                if (!destination.isDeleted()) {
                    throw e;
                }
                return true;
            }
        }
    }
}
