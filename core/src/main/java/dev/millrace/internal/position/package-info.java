/** Named positions in a stream, which hold its retention back. */
@NullMarked
package dev.millrace.internal.position;

import org.jspecify.annotations.NullMarked;
