/** Stages: reading one stream and writing another, exactly once. */
@NullMarked
package dev.millrace.internal.stage;

import org.jspecify.annotations.NullMarked;
