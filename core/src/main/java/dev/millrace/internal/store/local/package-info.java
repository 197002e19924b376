/** The engine of a store that stands alone. */
@NullMarked
package dev.millrace.internal.store.local;

import org.jspecify.annotations.NullMarked;
