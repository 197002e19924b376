/** Runs the shipped engine under seeded faults. Only this package is shared with the rewritten classes' loader. */
@NullMarked
package dev.millrace.simulator;

import org.jspecify.annotations.NullMarked;
