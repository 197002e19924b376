package dev.millrace.internal.group.pending;

import dev.millrace.internal.context.StoreContext;
import dev.millrace.internal.files.RankedFiles;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;

/**
 * Empty chunks that were made ahead, in a group's directory {@code spare}. One is no part of the pending list until it is
 * linked there, like any new chunk, so that listing, sealing and SETID cost the same however many there are.
 */
public final class SpareChunks {
    private final StoreContext store;
    private final Path directory;
    private final long group;

    SpareChunks(StoreContext store, Path groupDirectory, long group) {
        this.store = store;
        this.directory = groupDirectory.resolve("spare");
        this.group = group;
    }

    public static int bytesOf(long rank) {
        return PendingChunk.fullLength(rank);
    }

    public long[] ranks() {
        return RankedFiles.list(store.disk(), directory, PendingChunk.SUFFIX);
    }

    boolean has(long rank) {
        return Files.exists(fileOf(rank));
    }

    public void make(long rank) {
        store.disk().createDirectory(directory);
        store.disk().create(fileOf(rank), PendingChunk.newFullHead(group, rank), bytesOf(rank));
    }

    /** Links the spare of this rank as {@code chunk}; false if there is none. No file is ever linked twice. */
    boolean tryTake(long rank, Path chunk) {
        return has(rank) && store.disk().moveOnce(fileOf(rank), chunk);
    }

    /** Removes those that the cursor has jumped over, and what dead processes left. */
    public void deleteBelow(long rank) {
        Arrays.stream(ranks())
                .filter(spare -> spare < rank)
                .forEach(spare -> store.disk().delete(fileOf(spare)));
        RankedFiles.deleteTemporary(store.disk(), directory);
    }

    /** For recovery: a power loss can tear a spare, or bring back the old name of one that has been used. */
    public void deleteAll() {
        if (Files.exists(directory)) {
            store.disk().deleteTree(directory);
        }
    }

    private Path fileOf(long rank) {
        return directory.resolve(rank + PendingChunk.SUFFIX);
    }
}
