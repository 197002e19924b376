/** The background agents of an open store. */
@NullMarked
package dev.millrace.internal.store.housekeeping;

import org.jspecify.annotations.NullMarked;
