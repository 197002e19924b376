/** Unix sockets in a store, by which one process wakes another. */
@NullMarked
package dev.millrace.internal.bells;

import org.jspecify.annotations.NullMarked;
