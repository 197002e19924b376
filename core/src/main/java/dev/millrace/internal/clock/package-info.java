/** The time, guarded against steps of the wall clock. */
@NullMarked
package dev.millrace.internal.clock;

import org.jspecify.annotations.NullMarked;
