/** Trimming and deleting, which any process may do without a lock. */
@NullMarked
package dev.millrace.internal.log.trim;

import org.jspecify.annotations.NullMarked;
