package dev.millrace.internal.durability;

import dev.millrace.internal.group.GroupFiles;
import dev.millrace.internal.group.GroupSync;
import dev.millrace.internal.group.consumer.Redrives;
import dev.millrace.internal.group.control.GroupControl;
import dev.millrace.internal.schedule.Shelf;
import dev.millrace.internal.schedule.ShelfTrim;

/** A shelf's part in syncing, under its stream's sync lock. Its space comes back here too. */
final class ShelfSync {
    private final Shelf shelf;
    private final GroupFiles group;
    private final long edits;
    private final ShelfTrim trim;

    /** Fixes what this sync will cover. */
    ShelfSync(Shelf shelf) {
        this.shelf = shelf;
        this.group = shelf.group();
        this.edits = shelf.words().edits();
        this.trim = new ShelfTrim(shelf);
    }

    static boolean isNeeded(Shelf shelf) {
        GroupControl control = shelf.group().control();
        return !shelf.words().areFlushed()
                || control.cursor() != control.checkpointCursor()
                || new LogSync(shelf.log()).isNeeded();
    }

    ShelfSync flush(boolean rewrites) {
        if (rewrites) {
            new LogSync(shelf.log()).rewrite();
            GroupSync.rewrite(group);
        }
        long cursor = GroupSync.cursorOf(group);
        syncLog();
        group.lock().run(() -> GroupSync.checkpoint(group, cursor));
        return this;
    }

    /** After the stream's own sync, which damage to an entry here must not stop. */
    void giveSpaceBack() {
        group.lock().run(() -> {
            trim.apply();
            GroupSync.pack(group, true);
        });
        Redrives.freeSettled(group);
        syncLog();
        shelf.words().markFlushed(edits);
    }

    private void syncLog() {
        LogSync sync = new LogSync(shelf.log());
        if (sync.isNeeded()) {
            sync.flush();
            sync.finish();
        }
    }
}
