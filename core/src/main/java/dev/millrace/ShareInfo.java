package dev.millrace;

/**
 * One share of a group in a cluster.
 *
 * @param home the member that delivers it; -1 if none does
 * @param leaving whether that member is handing it over
 * @param fencingToken what {@link EntryView#fencingToken} gives at that home
 * @param lastDeliveredId its cursor has passed the entries up to this
 */
public record ShareInfo(
        int share, int home, boolean leaving, long fencingToken, long pending, StreamId lastDeliveredId) {}
