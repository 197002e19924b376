/** What the kernel offers and Java 17 does not, through JNA. */
@NullMarked
package dev.millrace.internal.offheap.kernel;

import org.jspecify.annotations.NullMarked;
