/** Loads the shipped classes so that they call the simulated machine, and plants faults in them. */
@NullMarked
package dev.millrace.simulator.rewrite;

import org.jspecify.annotations.NullMarked;
