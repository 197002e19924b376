/** A group's pending list, whose slots are indexed by ordinal. */
@NullMarked
package dev.millrace.internal.group.pending;

import org.jspecify.annotations.NullMarked;
