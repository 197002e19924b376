package dev.millrace.bench.worker;

import dev.millrace.bench.job.Job;
import dev.millrace.bench.job.Outcome;
import java.io.IOException;

/** One job, opened and ready to be timed. */
interface Task extends AutoCloseable {
    static Task open(Job job) throws IOException {
        return switch (job.kind()) {
            case SEND, PRODUCE -> new SendTask(job);
            case RECEIVE -> new ReceiveTask(job);
            case SEQUENCE -> new SequenceTask(job);
            case FILL -> () -> SeekTask.fill(job);
            case SEEK -> new SeekTask(job);
            case XADD -> () -> XaddTask.run(job);
            case FIRST_DELIVERY -> () -> StoreTasks.deliverFirst(job);
            case ALL_KEYS, STUCK_KEY -> () -> KeyTasks.drain(job);
            case READ_KEYS, FILTER -> () -> KeyTasks.pass(job);
            case FIND -> () -> FindTask.run(job);
            case SCHEDULE -> () -> ScheduleTask.run(job);
            case PLAIN_HOP, STAGE_HOP, JOURNAL_HOP, MERGE_HOP -> () -> StageTasks.hop(job);
            case PLAIN_TRIP, STAGE_TRIP, JOURNAL_TRIP, MERGE_TRIP, SLEEPING_READER, SLEEPING_JOIN, SLEEPING_LANE ->
                () -> StageTasks.trips(job);
            case STANDBY -> StageTasks.standby(job);
            case SNAPSHOT -> () -> StageTasks.snapshots(job);
            case RUN_STAGE, RUN_STATEFUL -> () -> StageTasks.runOverNewInputs(job);
            case RESUME, RESUME_STATEFUL -> () -> StageTasks.resume(job);
            case OPEN -> () -> StoreTasks.open(job);
            case COMMIT, COMMIT_FROM_FOLLOWER, TRICKLE, DRAIN, SLOW_WORK, PROGRESS, RETAIN, RESTART ->
                switch (job.peer()) {
                    case AERON_CLUSTER -> new BareClusterTask(job);
                    case REDIS -> new ReplicatedRedisTask(job);
                    default -> new ClusterTask(job);
                };
            case XADD_SINGLY, XADD_PIPELINED -> new ClusterTask(job);
            case FILL_ARCHIVE -> () -> ArchiveTasks.fill(job);
            case REPLAY_LIVE, REPLAY_ARCHIVE -> () -> ArchiveTasks.replay(job);
            case SEEK_ARCHIVE -> () -> ArchiveTasks.seek(job);
            case QUIET, QUIET_WRITERS -> () -> StoreTasks.keepQuiet(job);
        };
    }

    Outcome run() throws IOException, InterruptedException;

    @Override
    default void close() {}
}
