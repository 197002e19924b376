/** How small records are written as bytes, for a file or for the wire. */
@NullMarked
package dev.millrace.internal.codec;

import org.jspecify.annotations.NullMarked;
