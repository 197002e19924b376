/** Readers and ranges. */
@NullMarked
package dev.millrace.internal.log.read;

import org.jspecify.annotations.NullMarked;
