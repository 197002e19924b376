/** The stream's writer, and the ways to it: the borrowed role and relays. */
@NullMarked
package dev.millrace.internal.append;

import org.jspecify.annotations.NullMarked;
