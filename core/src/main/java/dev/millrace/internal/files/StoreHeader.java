package dev.millrace.internal.files;

import dev.millrace.internal.clock.ClockBaseline;
import dev.millrace.internal.offheap.MappedRegion;
import dev.millrace.internal.offheap.TwinRecord;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * The file {@code store}, one page. Its header's facts: 1 if the store is shared with a group; its format,
 * which has a checksum here.
 *
 * <pre>
 *  64 catalogue word: generation (24 bits) | committed length (40 bits)
 * 128 next serial     136, 144 the stream and group whose directory is being created or deleted
 * 192 boot token                200  incarnation
 * 208  mount session      216  sync promised: 1 while what was there before is being flushed, then 2
 * 224        in a cluster, the latest change to names or settings that has been begun
 * 232, 240   the catalogue word up to which new streams are on the device, and the incarnation that made any after it
 * 248        which file has the small values, by CAS; 0 for none
 * 256 catalogue lock's holder   320 opening lock's holder
 * 384  the clock guard: see {@link ClockBaseline}
 * 448  in a cluster, its time: see {@code ClusterClock}
 * 512  required features: see {@link StoreFormat}
 * 1024 transactions: see {@code Journal}
 * 1152 a count that each producer raises once it has made an inbox
 * </pre>
 *
 * <p>Owner: the holder of the catalogue lock writes 64 to 151, 216 and the features, and the holder of the opening lock 192 to 215.
 */
public final class StoreHeader {
    public static final String FILE_NAME = "store";

    public static final int CATALOGUE_OFFSET = 64;
    public static final int NEXT_SERIAL_OFFSET = 128;
    public static final int UNSETTLED_STREAM_OFFSET = 136;
    public static final int UNSETTLED_GROUP_OFFSET = 144;
    public static final int BOOT_TOKEN_OFFSET = 192;
    public static final int INCARNATION_OFFSET = 200;
    public static final int MOUNT_SESSION_OFFSET = 208;
    public static final int SYNC_PROMISED_OFFSET = 216;
    public static final int CLOCK_OFFSET = 384;
    public static final int CLUSTER_CLOCK_OFFSET = 448;
    static final long SYNC_PROMISED = 2;
    public static final int CATALOGUE_LOCK_OFFSET = 256;
    public static final int OPENING_LOCK_OFFSET = 320;

    public static final int FEATURES_OFFSET = 512;
    public static final int FEATURES_WORDS = 30;

    /** In a cluster, the log position of the latest change to names or settings that has been begun. Earlier ones are complete. */
    public static final int ATTEMPTED_OFFSET = 224;

    public static final int FLUSHED_NAMES_OFFSET = 232;
    public static final int UNFLUSHED_IN_OFFSET = 240;
    public static final int VALUES_OFFSET = 248;
    public static final int NEW_INBOXES_OFFSET = 1152;

    public static final int CATALOGUE_LOCK_INDEX = 0;
    public static final int OPENING_LOCK_INDEX = 1;

    private StoreHeader() {}

    public static byte[] newFile(boolean groupAccess, boolean syncs) {
        UnsafeBuffer head = FileHeader.STORE.newHead(
                MappedRegion.PAGE_BYTES, MappedRegion.PAGE_BYTES, groupAccess ? 1 : 0, FileHeader.FORMAT);
        TwinRecord.initialise(head, FEATURES_OFFSET, FEATURES_WORDS);
        head.putLong(NEXT_SERIAL_OFFSET, 1);
        head.putLong(SYNC_PROMISED_OFFSET, syncs ? SYNC_PROMISED : 0);
        return head.byteArray();
    }
}
