/** A chain of processes from order entry to drop copy, any of which may be killed at any time. */
@NullMarked
package dev.millrace.samples.matching;

import org.jspecify.annotations.NullMarked;
