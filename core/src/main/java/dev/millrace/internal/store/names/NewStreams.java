package dev.millrace.internal.store.names;

import static dev.millrace.internal.catalogue.Catalogue.areInDoubt;

import dev.millrace.DamagedStoreException;
import dev.millrace.internal.catalogue.Binding;
import dev.millrace.internal.catalogue.Catalogue;
import dev.millrace.internal.catalogue.Scope;
import dev.millrace.internal.context.StoreContext;
import dev.millrace.internal.files.FileHeader;
import dev.millrace.internal.files.StoreHeader;
import dev.millrace.internal.group.GroupFiles;
import dev.millrace.internal.group.control.GroupControl;
import dev.millrace.internal.group.slot.CursorWord;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.Upkeep;
import dev.millrace.internal.log.file.LogControl;
import dev.millrace.internal.log.file.Segment;
import dev.millrace.internal.offheap.MappedRegion;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.Predicate;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/**
 * After a power loss: drops the streams and groups that were created since the last sync, from the first whose name or files did not reach the device.
 * None of their entries had been synced, since a sync begins by flushing all that are new. A stream whose deletion did not reach the device comes back.
 */
public final class NewStreams {
    private NewStreams() {}

    /** Before the catalogue is first read. */
    public static void recover(StoreContext store, Catalogue catalogue, Directories directories) {
        if (areInDoubt(store) && store.isReadOnly()) {
            catalogue.showOnly(soundWord(store));
        } else if (areInDoubt(store)) {
            catalogue.lock().run(() -> {
                if (areInDoubt(store)) {
                    recoverLocked(store, catalogue, directories);
                }
            });
        }
    }

    private static void recoverLocked(StoreContext store, Catalogue catalogue, Directories directories) {
        UnsafeBuffer header = store.header().buffer();
        long word = soundWord(store);
        // In a copy, or after a remount, what is whole need not be on the device yet.
        Catalogue.unflushed(store, header.getLongVolatile(StoreHeader.FLUSHED_NAMES_OFFSET), word)
                .values()
                .forEach(binding -> catalogue.flushFiles(binding.scope(), binding.serial()));
        header.putLongVolatile(StoreHeader.CATALOGUE_OFFSET, word);
        // First, or a name that has been cut could come back without its files.
        store.flusher().flush(store.header());
        for (String name : store.disk().list(store.directory())) {
            long serial = name.matches("s[1-9][0-9]{0,17}") ? Long.parseLong(name.substring(1)) : 0;
            if (serial != 0 && catalogue.nameOf(Scope.STREAMS, serial) == null && mayBeAbandoned(store, serial)) {
                directories.removeStream(serial);
            } else if (serial != 0 && catalogue.nameOf(Scope.STREAMS, serial) != null) {
                undelete(store, serial);
                removeAbandonedGroups(store, catalogue, directories.of(serial), serial);
            } else if (name.startsWith("catalogue-")) {
                store.disk().flushTree(store.directory().resolve(name));
            }
        }
        store.flusher().flush(store.directory());
        header.putLongVolatile(StoreHeader.UNFLUSHED_IN_OFFSET, 0);
        store.flusher().flush(store.header());
    }

    private static void undelete(StoreContext store, long serial) {
        try (MappedRegion control = mapControl(store, serial)) {
            if (control != null && LogControl.isDeletedForNow(control)) {
                LogControl.undelete(control);
                store.flusher().flush(control);
            }
        }
    }

    /** Whether a stream that has its name is marked as deleted only until the store is recovered. */
    public static boolean awaitsUndeleting(StoreContext store, long serial) {
        try (MappedRegion control = areInDoubt(store) ? mapControl(store, serial) : null) {
            return control != null && LogControl.isDeletedForNow(control);
        }
    }

    private static @Nullable MappedRegion mapControl(StoreContext store, long serial) {
        return store.disk().map(store.directory().resolve("s" + serial).resolve(LogControl.FILE_NAME));
    }

    private static void removeAbandonedGroups(StoreContext store, Catalogue catalogue, Path directory, long stream) {
        for (String name : store.disk().list(directory)) {
            long group = name.matches("g[1-9][0-9]{0,17}") ? Long.parseLong(name.substring(1)) : 0;
            if (group != 0 && catalogue.streamOf(group) == null && mayBeAbandoned(store, stream, group)) {
                store.disk().deleteTree(directory.resolve(name));
                store.flusher().flush(directory);
            }
        }
    }

    /** The catalogue's word, less what a power loss has spoilt. */
    public static long soundWord(StoreContext store) {
        long word = store.header().buffer().getLongVolatile(StoreHeader.CATALOGUE_OFFSET);
        long sound = store.header().buffer().getLongVolatile(StoreHeader.FLUSHED_NAMES_OFFSET);
        if (!areInDoubt(store) || !Catalogue.areOfOneFile(sound, word) || sound >= word) {
            return word;
        }
        for (Map.Entry<Long, Binding> record :
                Catalogue.unflushed(store, sound, word).entrySet()) {
            Binding binding = record.getValue();
            Scope scope = binding.scope();
            boolean isTorn = scope.equals(Scope.STREAMS)
                    ? !isWhole(store, binding.serial()) && mayBeAbandoned(store, binding.serial())
                    : scope.kind() == Scope.GROUP && !isWholeAnd(store, scope.parent(), binding.serial(), any -> true);
            if (isTorn && binding.name() != null) {
                break;
            }
            sound = record.getKey();
        }
        return sound;
    }

    private static boolean isWhole(StoreContext store, long serial) {
        try (StreamLog log = open(store, serial);
                Segment first = log == null ? null : log.segments().pinFrom(0)) {
            if (log == null || first == null) {
                return false;
            }
            // Each throws if its sector was lost.
            LogControl control = log.control();
            log.settings();
            control.checkpoints().latest();
            control.idMarks();
            control.lastRecovery();
            return true;
        } catch (DamagedStoreException torn) {
            return false;
        }
    }

    /** Whether a directory with no name can be what is left of a new stream. One that has been synced is not, and may be worth salvaging. */
    public static boolean mayBeAbandoned(StoreContext store, long serial) {
        try (StreamLog log = areInDoubt(store) ? open(store, serial) : null) {
            return areInDoubt(store)
                    && (log == null || log.control().checkpoints().latest().ordinal() == 0);
        } catch (DamagedStoreException torn) {
            return true;
        }
    }

    /** As above, for a group. */
    public static boolean mayBeAbandoned(StoreContext store, long stream, long group) {
        return areInDoubt(store)
                && !isWholeAnd(store, stream, group, control -> {
                    long synced = control.checkpointCursor();
                    return synced != CursorWord.of(0, control.startOf(synced).ordinal());
                });
    }

    private static boolean isWholeAnd(StoreContext store, long stream, long group, Predicate<GroupControl> test) {
        Path directory = GroupFiles.directoryOf(store.directory().resolve("s" + stream), group);
        try (MappedRegion file =
                FileHeader.GROUP.mapExisting(store.disk(), directory.resolve(GroupControl.FILE_NAME), group)) {
            // Each throws if its sector was lost.
            GroupControl control = new GroupControl(store.disk(), file, true);
            control.settings();
            control.startOf(control.checkpointCursor());
            return test.test(control);
        } catch (DamagedStoreException torn) {
            return false;
        }
    }

    private static @Nullable StreamLog open(StoreContext store, long serial) {
        return StreamLog.open(store, store.directory().resolve("s" + serial), serial, () -> "stream", Upkeep.NONE);
    }
}
