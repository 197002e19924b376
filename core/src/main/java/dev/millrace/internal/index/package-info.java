/** Finding a stream's entries by a field's value, and keeping the latest entry of each value. */
@NullMarked
package dev.millrace.internal.index;

import org.jspecify.annotations.NullMarked;
