/** Java records as entries. It uses only the public {@code EntryBuilder} and {@code EntryView}. */
@NullMarked
package dev.millrace.internal.records;

import org.jspecify.annotations.NullMarked;
