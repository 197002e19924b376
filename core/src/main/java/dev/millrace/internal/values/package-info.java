/** Small values by key, which any process changes without a lock. */
@NullMarked
package dev.millrace.internal.values;

import org.jspecify.annotations.NullMarked;
