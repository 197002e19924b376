/** Runs a process in every role against one store, kills and pauses them at random, and audits what is left. */
@NullMarked
package dev.millrace.torture;

import org.jspecify.annotations.NullMarked;
