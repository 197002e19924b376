/** Opening a store. */
@NullMarked
package dev.millrace.internal.store;

import org.jspecify.annotations.NullMarked;
