package dev.millrace.internal.store.names;

import dev.millrace.DamagedStoreException;
import dev.millrace.Name;
import dev.millrace.StoreFullException;
import dev.millrace.StreamSettings;
import dev.millrace.internal.append.inbox.Inbox;
import dev.millrace.internal.append.inbox.NewInboxes;
import dev.millrace.internal.append.lane.Lane;
import dev.millrace.internal.catalogue.Binding;
import dev.millrace.internal.catalogue.Catalogue;
import dev.millrace.internal.catalogue.Scope;
import dev.millrace.internal.context.StoreContext;
import dev.millrace.internal.files.Failures;
import dev.millrace.internal.files.StoreHeader;
import dev.millrace.internal.group.GroupFiles;
import dev.millrace.internal.group.control.GroupControl;
import dev.millrace.internal.index.StreamIndex;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.log.Upkeep;
import dev.millrace.internal.log.file.LogControl;
import dev.millrace.internal.offheap.MappedRegion;
import dev.millrace.internal.position.Position;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.LongConsumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Creates and deletes streams, groups and lanes, under the catalogue's lock.
 *
 * <p>Crash: the store's header names the directory that is being made or removed. Whoever next has the lock settles it by
 * one rule: a directory that the catalogue does not name is marked deleted and removed, but for what {@link Tenures} keeps.
 */
public final class Directories {
    private final StoreContext store;
    private final Catalogue catalogue;
    private final UnsafeBuffer header;
    private final Tenures tenures;

    public Directories(StoreContext store, Catalogue catalogue) {
        this.store = store;
        this.catalogue = catalogue;
        this.header = store.header().buffer();
        this.tenures = new Tenures(store, catalogue);
    }

    public Tenures tenures() {
        return tenures;
    }

    public Path of(long stream) {
        return tenures.directoryOf(stream);
    }

    /** Returns the serial of the stream, whoever created it. */
    public long createStream(Name name, StreamSettings settings, long identity) {
        Catalogue.checkName(name);
        return change(() -> {
            Long present = catalogue.serialOf(Scope.STREAMS, name);
            if (present != null) {
                return present;
            }
            long serial = catalogue.newSerial();
            unsettle(serial, 0);
            if (!needsWatching(settings)
                    && catalogue.mayDeferFlush()
                    && tenures.recorded(name).findAny().isEmpty()) {
                catalogue.expectUnflushed();
                StreamLog.createUnflushed(store, of(serial), serial, settings, identity);
                catalogue.bindUnflushed(Scope.STREAMS, serial, name);
                return serial;
            }
            flushUnsettled();
            StreamLog.create(store, of(serial), serial, settings, identity);
            if (needsWatching(settings)) {
                bindWatched(serial);
            }
            append(tenures.enter(serial, name, List.of()), new Binding(Scope.STREAMS, serial, name));
            return serial;
        });
    }

    /** With at most one flush for all. If any is protected, none goes. */
    public int deleteStreams(Collection<Name> names) {
        return change(() -> {
            Map<Long, Name> found = new TreeMap<>();
            names.forEach(name -> Optional.ofNullable(catalogue.serialOf(Scope.STREAMS, name))
                    .ifPresent(serial -> found.put(serial, name)));
            found.forEach(this::requireDeletable);
            if (found.size() == 1) {
                found.forEach(this::deleteOne);
            } else if (!found.isEmpty()) {
                List<Binding> changes = new ArrayList<>();
                found.forEach((serial, name) -> {
                    changes.addAll(tenures.leave(serial, name, true));
                    changes.add(Binding.ofSerial(Scope.DOOMED, serial));
                    unsettle(serial, 0);
                });
                append(changes);
            }
            return found.size();
        });
    }

    /** Mostly it waits for no flush. The files then stay until the housekeeper has flushed the names, in case a power loss undoes this. */
    private void deleteOne(long stream, Name name) {
        if (!catalogue.mayDeferFlush()
                || catalogue.serialsIn(Scope.producersOf(stream)).length > 0
                || !tenures.leave(stream, name, true).isEmpty()
                || store.space().isShort()) {
            unname(stream, name);
            return;
        }
        catalogue.expectUnflushed();
        unsettle(stream, 0);
        catalogue.bindUnflushed(Scope.DOOMED, stream, Name.of(Long.toString(stream)));
        mark(of(stream), LogControl.FILE_NAME, LogControl::markDeletedForNow);
        unsettle(0, 0);
    }

    private void unname(long stream, Name name) {
        unsettle(stream, 0);
        append(tenures.leave(stream, name, true), new Binding(Scope.STREAMS, stream, null));
    }

    private void append(List<Binding> changes, Binding... last) {
        catalogue.append(Stream.concat(changes.stream(), Stream.of(last)).toArray(Binding[]::new));
    }

    /** Without {@code waits}, it leaves that for later if the lock is held. */
    public void deleteIfExpired(StreamLog stream, boolean waits) {
        Supplier<Boolean> deletion = () -> {
            long millis = stream.control().expiresAtMillis();
            Name name = catalogue.nameOf(Scope.STREAMS, stream.serial());
            if (Retention.isExpired(stream, millis)
                    && name != null
                    && stream.control().tryExpire(millis)) {
                unname(stream.serial(), name);
            }
            return true;
        };
        boolean unused = Retention.isExpired(stream) && (waits ? change(deletion) : tryChange(deletion));
    }

    /** False if there is no such stream or, unless it {@code replaces}, the name is taken. */
    public boolean renameStream(Name from, Name to, boolean replaces) {
        Catalogue.checkName(to);
        return change(() -> {
            Long serial = catalogue.serialOf(Scope.STREAMS, from);
            Long displaced = catalogue.serialOf(Scope.STREAMS, to);
            if (serial == null || (displaced != null && !replaces)) {
                return false;
            }
            if (!from.equals(to)) {
                rename(serial, from, to, displaced);
            }
            return true;
        });
    }

    private void rename(long stream, Name from, Name to, @Nullable Long displaced) {
        List<Binding> changes = tenures.leave(stream, from, false);
        boolean wasArchived = !changes.isEmpty();
        if (displaced != null) {
            requireDeletable(displaced, to);
            changes.addAll(tenures.leave(displaced, to, true));
            changes.add(Binding.ofSerial(Scope.DOOMED, displaced));
        }
        // The serial of the position that the stream may get.
        unsettle(stream, header.getLongVolatile(StoreHeader.NEXT_SERIAL_OFFSET));
        changes.addAll(tenures.enter(stream, to, displaced == null ? List.of() : tenures.present(displaced, to)));
        append(changes, new Binding(Scope.STREAMS, stream, to));
        if (wasArchived) {
            tenures.markEnd(stream);
        }
    }

    /** If no stream has the name, has the next one start with this archive's position. Otherwise it returns false. */
    public boolean expect(Name name, Name reader) {
        return change(() -> {
            boolean isFree = catalogue.serialOf(Scope.STREAMS, name) == null;
            if (isFree && recordsOf(name, reader).isEmpty()) {
                catalogue.append(tenures.expect(name, reader));
            }
            return isFree;
        });
    }

    private List<Tenure> recordsOf(Name name, Name reader) {
        return tenures.recorded(name)
                .filter(tenure -> tenure.reader().equals(reader))
                .toList();
    }

    /** Lets go of what was kept for a tenure that is over. The archive goes on following the name. */
    public void finish(Tenure tenure) {
        change(() -> {
            List<Binding> changes = tenures.release(tenure);
            if (catalogue.serialOf(Scope.STREAMS, tenure.name()) == null
                    && recordsOf(tenure.name(), tenure.reader()).equals(List.of(tenure))) {
                changes.add(tenures.expect(tenure.name(), tenure.reader()));
            }
            unsettle(tenure.stream(), tenure.position());
            append(changes);
            return true;
        });
    }

    /** Lets go of all that is kept for an archive of a name's earlier streams, and of its next. False if there is nothing. */
    public boolean abandon(Name name, Name reader) {
        return change(() -> {
            List<Tenure> abandoned = recordsOf(name, reader);
            for (Tenure tenure : abandoned) {
                unsettle(tenure.stream(), tenure.position());
                append(tenures.release(tenure));
                settle();
            }
            return !abandoned.isEmpty();
        });
    }

    private void requireDeletable(long serial, Name name) {
        try (StreamLog log = StreamLog.open(store, of(serial), serial, () -> "stream '" + name + "'", Upkeep.NONE)) {
            if (log != null) {
                Retention.requireDeletable(log);
            }
        } catch (DamagedStoreException mayStillBeDeleted) {
            // Deleting it is one way to get the rest of the store back into use.
        }
    }

    /** Creates a group or lane unless the name is taken. Returns its serial, or 0 if it is. */
    public long createChild(StreamLog stream, Scope scope, Function<Long, Name> naming, LongConsumer writeFiles) {
        return change(() -> {
            if (catalogue.nameOf(Scope.STREAMS, stream.serial()) == null) {
                throw Failures.deleted(stream.description());
            }
            long serial = catalogue.newSerial();
            Name name = naming.apply(serial);
            Catalogue.checkName(name);
            if (catalogue.serialOf(scope, name) != null) {
                return 0L;
            }
            unsettle(stream.serial(), serial);
            if (scope.kind() == Scope.GROUP && catalogue.mayDeferFlush()) {
                catalogue.expectUnflushed();
                writeFiles.accept(serial);
                catalogue.bindUnflushed(scope, serial, name);
            } else {
                flushUnsettled();
                writeFiles.accept(serial);
                catalogue.flushFiles(scope, serial);
                catalogue.bind(scope, serial, name);
            }
            return serial;
        });
    }

    public boolean deleteGroup(long stream, Name name) {
        return change(() -> {
            Long serial = catalogue.serialOf(Scope.groupsOf(stream), name);
            if (serial != null) {
                unsettle(stream, serial);
                catalogue.unbind(Scope.groupsOf(stream), serial);
            }
            return serial != null;
        });
    }

    /** Inside a {@link #change}: removes a lane or a position, and then makes these other changes with it. */
    public void removeChild(Scope scope, long serial, Binding... others) {
        unsettle(scope.parent(), serial);
        catalogue.append(Stream.concat(Stream.of(new Binding(scope, serial, null)), Stream.of(others))
                .toArray(Binding[]::new));
    }

    /** Has every housekeeper look after this stream from now on, even if nothing in its process uses it. */
    public void watch(long stream) {
        if (catalogue.nameOf(Scope.WATCHED, stream) == null) {
            change(() -> {
                if (catalogue.nameOf(Scope.STREAMS, stream) != null) {
                    bindWatched(stream);
                }
                return true;
            });
        }
    }

    public static boolean needsWatching(StreamSettings settings) {
        return Retention.isOn(settings) || settings.reserveBytes() > 0 || StreamIndex.isOn(settings);
    }

    private void bindWatched(long stream) {
        catalogue.append(Binding.ofSerial(Scope.WATCHED, stream));
    }

    /** Removes the files of deleted streams, and finishes what a dead process left, if the lock is free. */
    public void settleIfNeeded() {
        long[] doomed = catalogue.serialsIn(Scope.DOOMED);
        if (doomed.length > 0) {
            catalogue.flushNames();
            // Without the lock, since there may be thousands.
            Arrays.stream(doomed).filter(stream -> !tenures.isKept(stream)).forEach(this::removeStream);
        }
        if (doomed.length > 0 || header.getLongVolatile(StoreHeader.UNSETTLED_STREAM_OFFSET) != 0) {
            catalogue.lock().tryRun(() -> {
                settle();
                removeDoomed(doomed);
            });
        }
    }

    /** Runs {@code action} under the lock. */
    public <T> T change(Supplier<T> action) {
        store.requireWritable();
        return catalogue.lock().call(() -> settled(action));
    }

    /** As {@link #change}, for background work: false, at once, if the lock is held. */
    public boolean tryChange(Supplier<Boolean> action) {
        boolean[] result = {false};
        catalogue.lock().tryRun(() -> result[0] = settled(action));
        return result[0];
    }

    private <T> T settled(Supplier<T> action) {
        settle();
        try {
            return action.get();
        } finally {
            settle();
        }
    }

    private void unsettle(long stream, long child) {
        header.putLongVolatile(StoreHeader.UNSETTLED_GROUP_OFFSET, child);
        header.putLongVolatile(StoreHeader.UNSETTLED_STREAM_OFFSET, stream);
    }

    /** Before files are made, or a power loss could leave a directory that nothing explains. */
    private void flushUnsettled() {
        store.flusher().flush(store.header());
    }

    private void settle() {
        long stream = header.getLongVolatile(StoreHeader.UNSETTLED_STREAM_OFFSET);
        long child = header.getLongVolatile(StoreHeader.UNSETTLED_GROUP_OFFSET);
        if (stream == 0) {
            return;
        }
        if (!catalogue.hasUnflushed()) {
            removeDoomed(catalogue.serialsIn(Scope.DOOMED));
        }
        if (catalogue.nameOf(Scope.STREAMS, stream) == null) {
            catalogue.flushNames();
            removeStream(stream);
            store.flusher().flush(store.directory());
        } else if (child != 0
                && Stream.of(
                                Scope.groupsOf(stream),
                                Scope.producersOf(stream),
                                Scope.relaysOf(stream),
                                Scope.positionsOf(stream))
                        .allMatch(scope -> catalogue.nameOf(scope, child) == null)) {
            remove(GroupFiles.directoryOf(of(stream), child), GroupControl.FILE_NAME, GroupControl::markDeleted);
            remove(Lane.directoryOf(of(stream), child), LogControl.FILE_NAME, LogControl::markDeleted);

            // Nobody has a position open when it is removed.
            remove(Position.directoryOf(of(stream), child), Position.FILE_NAME, unmarked -> {});
            store.flusher().flush(of(stream));
        }
        header.putLongVolatile(StoreHeader.UNSETTLED_STREAM_OFFSET, 0);
    }

    private void removeDoomed(long[] doomed) {
        if (doomed.length > 0) {
            // Whoever counted the names as flushed may have yet to flush the header.
            catalogue.flushNames();
            Arrays.stream(doomed).forEach(this::removeStream);
            store.flusher().flush(store.directory());
            try {
                catalogue.append(Arrays.stream(doomed)
                        .mapToObj(serial -> new Binding(Scope.DOOMED, serial, null))
                        .toArray(Binding[]::new));
            } catch (StoreFullException untilThereIsRoom) {
                // They have gone, and are only looked for again.
            }
        }
    }

    void removeStream(long stream) {
        if (tenures.isKept(stream)) {
            mark(of(stream), LogControl.FILE_NAME, LogControl::markDeleted);
            tenures.prune(stream);
        } else {
            remove(of(stream), LogControl.FILE_NAME, LogControl::markDeleted);
        }
    }

    private void remove(Path directory, String controlFile, Consumer<MappedRegion> markDeleted) {
        if (!Files.isReadable(directory)) {
            // Root may have died before it gave the empty directory to the store's owner.
            if (Files.exists(directory)) {
                store.disk().delete(directory);
            }
            return;
        }
        mark(directory, controlFile, markDeleted);
        store.disk().deleteTree(directory);
    }

    private void mark(Path directory, String controlFile, Consumer<MappedRegion> markDeleted) {
        if (NewInboxes.mayExist(store)) {
            // A lane's own, or those of a stream's lanes.
            Stream.concat(Stream.of(""), store.disk().list(directory).stream())
                    .forEach(child ->
                            Inbox.markRemoved(store, directory.resolve(child).resolve(Inbox.FILE_NAME)));
        }
        try (MappedRegion control = store.disk().map(directory.resolve(controlFile))) {
            if (control != null && control.buffer().capacity() >= MappedRegion.PAGE_BYTES) {
                markDeleted.accept(control);
            }
        }
    }
}
