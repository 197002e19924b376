/** Copying a store that is in use. */
@NullMarked
package dev.millrace.internal.copy;

import org.jspecify.annotations.NullMarked;
