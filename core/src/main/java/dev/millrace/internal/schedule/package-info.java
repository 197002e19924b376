/** Entries that wait on shelves until they are due. */
@NullMarked
package dev.millrace.internal.schedule;

import org.jspecify.annotations.NullMarked;
