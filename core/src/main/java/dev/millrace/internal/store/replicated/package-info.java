/** The engine of a store that belongs to a cluster. */
@NullMarked
package dev.millrace.internal.store.replicated;

import org.jspecify.annotations.NullMarked;
