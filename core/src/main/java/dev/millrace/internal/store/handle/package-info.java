/** The public interfaces to what is in a store, as callers hold them. */
@NullMarked
package dev.millrace.internal.store.handle;

import org.jspecify.annotations.NullMarked;
