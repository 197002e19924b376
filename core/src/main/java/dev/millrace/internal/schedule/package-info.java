/** Entries that wait in a queue until they are due. */
@NullMarked
package dev.millrace.internal.schedule;

import org.jspecify.annotations.NullMarked;
