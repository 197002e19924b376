package dev.millrace.internal.store.handle;

import dev.millrace.ConsumerGroup;
import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.internal.catalogue.Scope;
import dev.millrace.internal.group.GroupFiles;
import dev.millrace.internal.store.stream.RemoteStream;
import dev.millrace.internal.store.stream.StreamRef;
import dev.millrace.internal.store.stream.StreamTable;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/** Creates, finds and deletes the groups of one stream. */
record GroupDirectory(StreamTable streams, StreamRef ref) {
    ConsumerGroup create(Name name, StreamId after) {
        long serial = ref.change(stream -> {
            RemoteStream remote = stream.remote();
            if (remote == null) {
                return streams.parts()
                        .directories()
                        .createChild(
                                stream.log(),
                                scope(),
                                created -> name,
                                created -> GroupFiles.create(stream.log(), created, after));
            }
            // If it has been deleted again, so has any handle to it.
            return remote.createGroup(name, after)
                    ? Objects.requireNonNullElse(streams.parts().catalogue().serialOf(scope(), name), -1L)
                    : 0L;
        });
        if (serial == 0) {
            throw new MillraceException(
                    MillraceException.Reason.GROUP_EXISTS,
                    "Stream '%s' has a group '%s' already. Open it with group or findOrCreateGroup, or choose another name."
                            .formatted(ref.lastKnownName(), name));
        }
        return handle(serial, name);
    }

    Optional<ConsumerGroup> find(Name name) {
        return ref.call(stream ->
                        Optional.ofNullable(streams.parts().catalogue().serialOf(scope(), name)))
                .map(serial -> handle(serial, name));
    }

    List<ConsumerGroup> all() {
        return ref.call(stream -> streams.parts().catalogue().list(scope())).entrySet().stream()
                .map(group -> handle(group.getValue(), group.getKey()))
                .toList();
    }

    boolean delete(Name name) {
        return ref.change(stream -> {
            RemoteStream remote = stream.remote();
            boolean deleted = remote != null
                    ? remote.deleteGroup(name)
                    : streams.parts().directories().deleteGroup(ref.serial(), name);
            stream.groups().unmap(false);
            return deleted;
        });
    }

    private Scope scope() {
        return Scope.groupsOf(ref.serial());
    }

    private ConsumerGroup handle(long serial, Name name) {
        return streams.parts().node() != null
                ? new SharedGroup(streams, ref, serial, name)
                : new GroupHandle(streams, ref, serial, name);
    }
}
