/** Sends records of a pending list to another stream, exactly once. */
@NullMarked
package dev.millrace.internal.group.outbox;

import org.jspecify.annotations.NullMarked;
