package dev.millrace.internal.durability;

import dev.millrace.internal.group.GroupFiles;
import dev.millrace.internal.group.GroupSync;
import dev.millrace.internal.group.consumer.Redrives;
import dev.millrace.internal.group.pending.GroupControl;
import dev.millrace.internal.schedule.Shelf;
import dev.millrace.internal.schedule.ShelfTrim;

/** A shelf's part in syncing, under its stream's sync lock. Its space comes back here too. */
final class ShelfSync {
    private ShelfSync() {}

    static boolean isNeeded(Shelf shelf) {
        GroupControl control = shelf.group().control();
        return !shelf.words().areFlushed()
                || control.cursor() != control.checkpointCursor()
                || new LogSync(shelf.log()).isNeeded();
    }

    static void sync(Shelf shelf, boolean rewrites) {
        GroupFiles group = shelf.group();
        if (rewrites) {
            new LogSync(shelf.log()).rewrite();
            GroupSync.rewrite(group);
        } else if (!isNeeded(shelf)) {
            return;
        }
        long edits = shelf.words().edits();
        ShelfTrim trim = new ShelfTrim(shelf);
        long cursor = GroupSync.cursorOf(group);
        syncLog(shelf);
        group.lock().run(() -> {
            GroupSync.checkpoint(group, cursor);
            trim.apply();
            GroupSync.pack(group, true);
        });
        Redrives.freeSettled(group);
        syncLog(shelf);
        shelf.words().markFlushed(edits);
    }

    private static void syncLog(Shelf shelf) {
        LogSync sync = new LogSync(shelf.log());
        if (sync.isNeeded()) {
            sync.flush();
            sync.finish();
        }
    }
}
