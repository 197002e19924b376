package dev.millrace.internal.store.handle;

import dev.millrace.ConsumerGroup;
import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.internal.catalogue.Scope;
import dev.millrace.internal.store.stream.StreamRef;
import dev.millrace.internal.store.stream.StreamTable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Creates, finds and deletes the groups of one stream. */
final class GroupDirectory {
    private record Listed(long version, List<Map.Entry<Name, Long>> serials) {}

    private final StreamTable streams;
    private final StreamRef ref;
    private volatile Listed listed = new Listed(-1, List.of());

    GroupDirectory(StreamTable streams, StreamRef ref) {
        this.streams = streams;
        this.ref = ref;
    }

    ConsumerGroup create(Name name, StreamId after) {
        if (!ref.change(stream -> stream.engine().createGroup(name, after))) {
            throw new MillraceException(
                    MillraceException.Reason.GROUP_EXISTS,
                    "Stream '%s' has a group '%s' already. Open it with group or findOrCreateGroup, or choose another name."
                            .formatted(ref.lastKnownName(), name));
        }
        // If it has been deleted again, so has any handle to it.
        return find(name).orElseGet(() -> handle(-1, name));
    }

    Optional<ConsumerGroup> find(Name name) {
        return ref.call(stream ->
                        Optional.ofNullable(streams.parts().catalogue().serialOf(scope(), name)))
                .map(serial -> handle(serial, name));
    }

    List<ConsumerGroup> all() {
        return ref.call(stream -> {
            // Read first, so that a list is never older than its version.
            long version = streams.parts().catalogue().version();
            Listed known = listed;
            if (known.version != version) {
                known = listed = new Listed(
                        version,
                        List.copyOf(streams.parts().catalogue().list(scope()).entrySet()));
            }
            List<ConsumerGroup> groups = new ArrayList<>(known.serials.size());
            known.serials.forEach(group -> groups.add(handle(group.getValue(), group.getKey())));
            return Collections.unmodifiableList(groups);
        });
    }

    boolean delete(Name name) {
        streams.beforeGroupChange(ref.name());
        return ref.change(stream -> {
            boolean deleted = stream.engine().deleteGroup(name);
            stream.groups().unmap(false);
            return deleted;
        });
    }

    private Scope scope() {
        return Scope.groupsOf(ref.serial());
    }

    private ConsumerGroup handle(long serial, Name name) {
        return streams.parts().engine().group(ref, serial, name);
    }
}
