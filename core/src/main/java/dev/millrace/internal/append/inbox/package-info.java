/** The rings in which producers that have no JVM leave entries. Nothing in them is trusted. */
@NullMarked
package dev.millrace.internal.append.inbox;

import org.jspecify.annotations.NullMarked;
