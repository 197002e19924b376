package dev.millrace.internal.append.inbox;

import dev.millrace.RoleHolder;
import dev.millrace.internal.context.StoreContext;
import dev.millrace.internal.files.DamageLog;
import java.nio.file.Path;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** The inboxes that producers have open. They are found without the catalogue, since that may be damaged. */
public final class OpenInboxes {
    private OpenInboxes() {}

    public static boolean existIn(StoreContext store) {
        boolean[] isOpen = {false};
        Consumer<Inbox> look = inbox -> {
            RoleHolder holder = inbox.holder();
            isOpen[0] |= holder != null && holder.alive();
        };
        NewInboxes.forEach(store, DamageLog.IGNORED, look);
        childrenOf(store, store.directory())
                .flatMap(stream -> childrenOf(store, stream))
                .forEach(lane -> Inbox.use(store, lane.resolve(Inbox.FILE_NAME), DamageLog.IGNORED, look));
        return isOpen[0];
    }

    private static Stream<Path> childrenOf(StoreContext store, Path directory) {
        return store.disk().list(directory).stream()
                .filter(name -> name.matches("[sp]\\d+"))
                .map(directory::resolve);
    }
}
