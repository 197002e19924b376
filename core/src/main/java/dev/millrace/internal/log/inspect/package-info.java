/** Passes over a log's files that change nothing, for verifying, salvaging and reports. */
@NullMarked
package dev.millrace.internal.log.inspect;

import org.jspecify.annotations.NullMarked;
