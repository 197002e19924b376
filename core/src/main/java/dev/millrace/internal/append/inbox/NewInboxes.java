package dev.millrace.internal.append.inbox;

import dev.millrace.internal.context.StoreContext;
import dev.millrace.internal.files.DamageLog;
import dev.millrace.internal.files.Failures;
import dev.millrace.internal.files.FileCopier;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.function.Consumer;

/**
 * The directory in which producers make their inboxes, because they cannot change the catalogue.
 *
 * <p>Crash: an inbox is linked into a new lane before that has a name, and leaves this directory afterwards. So one that has two links
 * under the catalogue's lock has been adopted.
 */
public final class NewInboxes {
    public static final String DIRECTORY_NAME = "inboxes";

    private NewInboxes() {}

    /** False if no producer has ever opened an inbox in this directory. */
    public static boolean mayExist(StoreContext store) {
        return Files.isDirectory(store.directory().resolve(DIRECTORY_NAME));
    }

    public static void forEach(StoreContext store, DamageLog damage, Consumer<Inbox> action) {
        if (mayExist(store)) {
            Path directory = store.directory().resolve(DIRECTORY_NAME);
            for (String name : store.disk().list(directory)) {
                if (!FileCopier.isUnfinished(name)) {
                    Inbox.use(store, directory.resolve(name), damage, action);
                }
            }
        }
    }

    /** Under the catalogue's lock. Returns whether it was. */
    public static boolean leaveIfAdopted(StoreContext store, Path file) {
        boolean isAdopted = isAdopted(file);
        if (isAdopted && store.disk().delete(file)) {
            store.flusher().flush(file.resolveSibling(""));
        }
        return isAdopted;
    }

    /** Whether it is in a lane too, or has gone. */
    public static boolean isAdopted(Path file) {
        try {
            return (Integer) Files.getAttribute(file, "unix:nlink") > 1;
        } catch (NoSuchFileException gone) {
            return true;
        } catch (IOException e) {
            throw Failures.ofIo(file, "inspect", file, e);
        }
    }
}
