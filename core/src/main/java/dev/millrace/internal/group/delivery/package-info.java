/** The steps on single records: delivering a new entry, and taking a pending one to its next holder. */
@NullMarked
package dev.millrace.internal.group.delivery;

import org.jspecify.annotations.NullMarked;
