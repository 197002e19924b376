package dev.millrace.internal.store.local;

import dev.millrace.GroupSettings;
import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.internal.group.CursorMover;
import dev.millrace.internal.group.Epochs;
import dev.millrace.internal.group.GroupFiles;
import dev.millrace.internal.store.handle.DeadLetterList;
import dev.millrace.internal.store.handle.GroupHandle;
import dev.millrace.internal.store.stream.OpenStream;
import dev.millrace.internal.store.stream.StreamRef;
import dev.millrace.internal.store.stream.StreamTable;
import java.util.function.UnaryOperator;

/** A group that is wholly in this store's files. */
public final class LocalGroup extends GroupHandle {
    LocalGroup(StreamTable streams, StreamRef stream, long serial, Name name) {
        super(streams, stream, serial, name);
    }

    @Override
    public void setId(StreamId after) {
        streams.beforeGroupChange(stream.name());
        changeFiles((open, group) -> {
            streams.parts().catalogue().flushNames();
            CursorMover.set(group, after);
            group.log().wakeSleepers();
            return true;
        });
    }

    @Override
    public GroupSettings configure(UnaryOperator<GroupSettings> change) {
        return changeFiles((open, group) -> {
            streams.parts().catalogue().flushNames();
            GroupSettings written = group.lock().call(() -> {
                GroupSettings settings = checked(change.apply(group.settings()));
                watchIfNeeded(settings);
                Epochs.configure(group, settings);
                return settings;
            });
            open.upkeep().startSupervising();
            return written;
        });
    }

    private void watchIfNeeded(GroupSettings settings) {
        if (settings.deadLetterStream().isPresent()) {
            streams.parts().directories().watch(stream.serial());
        }
    }

    @Override
    protected DeadLetterList letters(OpenStream open, GroupFiles group) {
        return new LocalLetters(streams, stream, open, group);
    }
}
