/** A stream while this process has it open. */
@NullMarked
package dev.millrace.internal.store.stream;

import org.jspecify.annotations.NullMarked;
