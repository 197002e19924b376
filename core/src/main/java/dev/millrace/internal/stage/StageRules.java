package dev.millrace.internal.stage;

import dev.millrace.StageState;
import org.jspecify.annotations.Nullable;

/**
 * What a stage's builder was told, besides its streams.
 *
 * @param snapshotEvery 0 to leave it to the stage
 * @param attempts 0 for no dead letters. Otherwise the stage's last output takes them.
 */
public record StageRules(@Nullable StageState state, long snapshotEvery, boolean checksReplay, int attempts) {}
