/** Runs transactions, and finishes those that were cut short. */
@NullMarked
package dev.millrace.internal.store.transaction;

import org.jspecify.annotations.NullMarked;
