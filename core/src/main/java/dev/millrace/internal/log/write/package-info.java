/** Building entries and publishing them, for the holder of a log's writer role. */
@NullMarked
package dev.millrace.internal.log.write;

import org.jspecify.annotations.NullMarked;
