/** Which process holds what, by locks that the kernel frees when it dies. */
@NullMarked
package dev.millrace.internal.locks;

import org.jspecify.annotations.NullMarked;
