/** What the simulated processes do, and the audit that follows. */
@NullMarked
package dev.millrace.simulator.scenario;

import org.jspecify.annotations.NullMarked;
