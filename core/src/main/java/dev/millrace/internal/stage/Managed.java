package dev.millrace.internal.stage;

/** What only a stage with a journal has. */
public record Managed(StageRules rules, Plan plan, Snapshots snapshots, StageTimers timers) {}
