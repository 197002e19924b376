/** The node as a whole. */
@NullMarked
package dev.millrace.cluster.internal;

import org.jspecify.annotations.NullMarked;
