/**
 * Streams with consumer groups, in memory-mapped files that processes share.
 *
 * <table>
 * <caption>What most programs need</caption>
 * <tr><td>{@link dev.millrace.StreamStore}<td>A directory of streams, which any number of processes open. Start here.
 * <tr><td>{@link dev.millrace.MappedStream}<td>One stream. It gives you writers, readers and groups.
 * <tr><td>{@link dev.millrace.StreamId}<td>An entry's ID, which is the time of its append.
 * <tr><td>{@link dev.millrace.StreamWriter}<td>A stream's one writer, and the fastest way in.
 * <tr><td>{@link dev.millrace.StreamProducer}<td>One of several sources of a stream.
 * <tr><td>{@link dev.millrace.StreamReader}<td>Replays a stream, and then follows it.
 * <tr><td>{@link dev.millrace.ConsumerGroup}<td>Shares entries among workers, and remembers which are acknowledged.
 * <tr><td>{@link dev.millrace.GroupConsumer}<td>One of those workers.
 * <tr><td>{@link dev.millrace.Stage}<td>Turns the entries of some streams into those of others, exactly once.
 * <tr><td>{@link dev.millrace.Messages}<td>A handler that reads entries as Java records.
 * <tr><td>{@link dev.millrace.EntryBuilder}<td>An entry that is being written, field by field.
 * <tr><td>{@link dev.millrace.EntryView}<td>An entry that is being read, field by field.
 * </table>
 *
 * <p>Writers, producers, readers, consumers and stages each belong to one thread at a time, and neither wait nor
 * allocate. Stores, streams and groups can be used from any thread, and their calls may do both.
 *
 * <p>Implement only the handlers, {@code StageState} and {@code DerivedClock}. The other interfaces may gain methods.
 *
 * <table>
 * <caption>The other types</caption>
 * <tr><td>Messages<td>{@link dev.millrace.Field}, {@link dev.millrace.Fields}, {@link dev.millrace.Entry},
 *     {@link dev.millrace.EntryHandler}, {@link dev.millrace.Decimal}, {@link dev.millrace.Nanos},
 *     {@link dev.millrace.TypeName}, {@link dev.millrace.Name}
 * <tr><td>Writing<td>{@link dev.millrace.AppendOptions}, {@link dev.millrace.Sequencer},
 *     {@link dev.millrace.Acceptance}, {@link dev.millrace.StreamScheduler}, {@link dev.millrace.StoreTransaction}
 * <tr><td>Reading<td>{@link dev.millrace.MergedReader}, {@link dev.millrace.Doorbell}
 * <tr><td>Groups<td>{@link dev.millrace.ConsumerLoop}, {@link dev.millrace.Delivery}, {@link dev.millrace.DeadLetter},
 *     {@link dev.millrace.ReadOptions}, {@link dev.millrace.ClaimOptions}, {@link dev.millrace.AutoClaim},
 *     {@link dev.millrace.ReleaseOptions}, {@link dev.millrace.PendingQuery}
 * <tr><td>Stages<td>{@link dev.millrace.StageBuilder}, {@link dev.millrace.StageHandler},
 *     {@link dev.millrace.StageOutput}, {@link dev.millrace.StageState}
 * <tr><td>Removing entries<td>{@link dev.millrace.Trim}, {@link dev.millrace.References},
 *     {@link dev.millrace.Deletion}
 * <tr><td>The key-value table<td>{@link dev.millrace.Values}, {@link dev.millrace.Value}
 * <tr><td>Settings<td>{@link dev.millrace.StoreOptions}, {@link dev.millrace.SyncMode},
 *     {@link dev.millrace.DerivedClock}, {@link dev.millrace.StreamSettings}, {@link dev.millrace.GroupSettings}
 * <tr><td>Reports<td>{@link dev.millrace.StreamInfo}, {@link dev.millrace.StreamStats}, {@link dev.millrace.TypeInfo},
 *     {@link dev.millrace.GroupInfo}, {@link dev.millrace.ConsumerInfo}, {@link dev.millrace.PendingSummary},
 *     {@link dev.millrace.PendingEntry}, {@link dev.millrace.WaitingKey}, {@link dev.millrace.ProducerInfo},
 *     {@link dev.millrace.ReaderInfo}, {@link dev.millrace.ScheduledEntry}, {@link dev.millrace.Holdback},
 *     {@link dev.millrace.RoleHolder}, {@link dev.millrace.Recovery}, {@link dev.millrace.Verification},
 *     {@link dev.millrace.ClockStep}, {@link dev.millrace.ClusterStatus}, {@link dev.millrace.ShareInfo},
 *     {@link dev.millrace.InboxProblem}
 * <tr><td>Errors<td>{@link dev.millrace.MillraceException}, {@link dev.millrace.StoreFullException},
 *     {@link dev.millrace.RoleHeldException}, {@link dev.millrace.GapException},
 *     {@link dev.millrace.DamagedStoreException}
 * <tr><td>Tests<td>{@link dev.millrace.TestStore}
 * </table>
 */
@NullMarked
package dev.millrace;

import org.jspecify.annotations.NullMarked;
