package dev.millrace.cluster.internal.aeron;

import io.aeron.archive.client.AeronArchive;
import io.aeron.archive.client.ArchiveException;
import io.aeron.cluster.ConsensusModule;
import io.aeron.cluster.RecordingLog;
import java.io.File;
import java.util.HashSet;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.Stream;

/** This member's recordings of the log and of snapshots. For the thread that started the stack. */
public final class Recordings {
    private static final int SNAPSHOT_PARTS_KEPT = 4;
    private static final int SNAPSHOT_PARTS_LOOKED_AT = 16;

    private final Stack stack;
    private final Set<Long> purged = new HashSet<>();
    private List<RecordingLog.Entry> latest = List.of();
    private long readStamp;
    // The log's, which depend on the release and the settings that began it.
    private int segmentBytes;
    private int termBytes;

    public Recordings(Stack stack) {
        this.stack = stack;
    }

    /** The file only grows, so it is read again only when it has changed. */
    private List<RecordingLog.Entry> entries() {
        File file = new File(stack.consensusDirectory(), RecordingLog.RECORDING_LOG_FILE_NAME);
        long stamp = file.lastModified() + file.length();
        if (stamp != readStamp) {
            try (RecordingLog log = new RecordingLog(stack.consensusDirectory(), false)) {
                List<RecordingLog.Entry> valid =
                        log.entries().stream().filter(entry -> entry.isValid).toList();
                latest = Stream.of(RecordingLog.ENTRY_TYPE_TERM, RecordingLog.ENTRY_TYPE_SNAPSHOT)
                        .flatMap(type -> {
                            List<RecordingLog.Entry> ofType = valid.stream()
                                    .filter(entry -> entry.type == type)
                                    .toList();
                            return ofType.stream().skip(Math.max(0, ofType.size() - SNAPSHOT_PARTS_LOOKED_AT));
                        })
                        .toList();
            }
            readStamp = stamp;
            purged.retainAll(latest.stream().map(entry -> entry.recordingId).toList());
        }
        return latest;
    }

    private static OptionalLong logIn(List<RecordingLog.Entry> entries) {
        return entries.stream()
                .filter(entry -> entry.type == RecordingLog.ENTRY_TYPE_TERM)
                .mapToLong(entry -> entry.recordingId)
                .max();
    }

    public long logEnd() {
        return logIn(entries()).stream()
                .map(stack.archive()::getMaxRecordedPosition)
                .sum();
    }

    /** Removes old snapshots, and the log below both {@code floor} and the latest snapshot. Returns where the log starts. */
    public long purge(long floor) {
        List<RecordingLog.Entry> entries = entries();
        OptionalLong log = logIn(entries);
        if (log.isEmpty()) {
            return 0;
        }
        AeronArchive archive = stack.archive();
        List<RecordingLog.Entry> snapshots = entries.stream()
                .filter(entry -> entry.type == RecordingLog.ENTRY_TYPE_SNAPSHOT)
                .toList();
        snapshots.stream()
                .limit(Math.max(0, snapshots.size() - SNAPSHOT_PARTS_KEPT))
                .filter(entry -> purged.add(entry.recordingId))
                .forEach(entry -> purgeSnapshot(entry.recordingId));
        // The consensus module's part is recorded last, so it shows that a snapshot is whole.
        long snapshot = snapshots.stream()
                .filter(entry -> entry.serviceId == ConsensusModule.Configuration.SERVICE_ID)
                .mapToLong(entry -> entry.logPosition)
                .max()
                .orElse(0);
        long start = archive.getStartPosition(log.getAsLong());
        if (segmentBytes == 0) {
            archive.listRecording(
                    log.getAsLong(),
                    (session,
                            correlation,
                            id,
                            began,
                            ended,
                            from,
                            to,
                            firstTerm,
                            segment,
                            term,
                            mtu,
                            logSession,
                            stream,
                            stripped,
                            channel,
                            source) -> {
                        segmentBytes = segment;
                        termBytes = term;
                    });
        }
        long newStart = AeronArchive.segmentFileBasePosition(
                start, Math.max(start, Math.min(floor, snapshot)), termBytes, segmentBytes);
        try {
            if (newStart > start) {
                archive.purgeSegments(log.getAsLong(), newStart);
            }
            return Math.max(start, newStart);
        } catch (ArchiveException beingReplayed) {
            return start;
        }
    }

    private void purgeSnapshot(long recording) {
        try {
            stack.archive().purgeRecording(recording);
        } catch (ArchiveException e) {
            if (e.errorCode() != ArchiveException.UNKNOWN_RECORDING) {
                purged.remove(recording);
            }
        }
    }
}
