/** Processes, time and a storage device that are all under a seed's control. */
@NullMarked
package dev.millrace.simulator.machine;

import org.jspecify.annotations.NullMarked;
