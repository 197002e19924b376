package dev.millrace.simulator.rewrite;

import java.util.Locale;
import java.util.function.Consumer;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.MethodNode;

/** Mistakes that pass every test in which nothing goes wrong. The simulator must catch each. */
@SuppressWarnings("ImmutableEnumChecker") // The edits keep no state.
public enum PlantedBug {
    PUBLISH_BEFORE_BODY("offheap.record.NodeWriter", "tryPublish", Edits.hoist("publish", "copy")),
    CURSOR_BEFORE_SLOT("group.delivery.Deliverer", "tryTake", Edits.hoist("compareAndSetCursor", "setId")),
    FREEZE_BEFORE_COPY("group.pending.ChunkMover", "copy", Edits::freezeFirst),
    SEQUENCING_NOT_FINISHED("append.LogWriter", "open", Edits.skip("completeLastSequenced")),
    RELEASE_NOT_ANNOUNCED("group.consumer.GroupSupervisor", "announceForgottenReleases", Edits.skip("announceDue")),
    LOG_NOT_FLUSHED("durability.LogSync", "flush", Edits.skip("flush(Start)?")),
    SYNC_NOT_MARKED("durability.LogSync", "flush", Edits.skip("markForSync")),
    PENDING_LIST_NOT_FLUSHED("group.pending.PendingChunk", "flushIfChanged", Edits.skip("flush(Start)?")),
    COPIES_NOT_FLUSHED("group.pending.ChunkMover", "move", Edits.skip("flush(Start)?")),
    CATALOGUE_NOT_FLUSHED("catalogue.Catalogue", "append", Edits.skip("flush(Start)?")),
    REDRIVE_NOT_SYNCED("store.local.LocalLetters", "deleteFrom", Edits.skip("syncSource")),
    FAILED_FLUSH_BELIEVED("offheap.MappedRegion", "markDirty", Edits::doNothing),
    REDRIVE_NOT_KEPT("group.consumer.Redrives", "keep", Edits::doNothing),
    CLOCK_STEP_BELIEVED("clock.ClockBaseline", "believes", Edits::doNothing),
    GAP_NOT_COUNTED("group.delivery.Gaps", "count", Edits::doNothing),

    LINES_NOT_REBUILT("durability.GroupRecovery", "recover", Edits.skip("requeue")),
    DUE_ENTRY_NOT_PUT_BACK("schedule.DueEntries", "<init>", Edits.skip("finishTaking")),
    QUEUE_NOT_RECONCILED("schedule.QueueSync", "recover", Edits.skip("recover")),
    LABEL_NOT_RESTORED("schedule.QueueSync", "recover", Edits.skip("restoreLabels")),
    FATE_NOT_FLUSHED("schedule.TimerPage", "change", Edits.skip("setEdited")),

    INDEX_NOT_CUT("index.StreamIndex", "recover", Edits::doNothing),
    KEPT_ENTRIES_NOT_FLUSHED("index.KeptEntries", "replace", Edits.skip("flush")),
    POSITION_NOT_RECOVERED("position.Position", "recover", Edits::doNothing),
    POSITION_NOT_FLUSHED("position.Position", "flush", Edits.skip("rewrite")),
    LANE_AHEAD_OF_STAGE("stage.Outlet", "syncBeforeUsingLane", Edits.skip("sync")),
    OPEN_RUN_FORGOTTEN("stage.JournalWriter$Recording", "restart", Edits::doNothing),
    CUT_SLOTS_NOT_CLEARED("durability.GroupRecovery", "clearSlots", Edits.skip("setState"));

    private final String type;
    private final String method;
    private final Consumer<MethodNode> edit;

    PlantedBug(String type, String method, Consumer<MethodNode> edit) {
        this.type = type;
        this.method = method;
        this.edit = edit;
    }

    String className() {
        return "dev.millrace.internal." + type;
    }

    /** Of several methods with the name, it edits the first. */
    void plantIn(ClassNode shipped) {
        edit.accept(shipped.methods.stream()
                .filter(candidate -> candidate.name.equals(method))
                .findFirst()
                .orElseThrow(() -> Edits.outdated(type, method)));
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
