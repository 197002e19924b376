/** Aeron Cluster, as a node sets it up. */
@NullMarked
package dev.millrace.cluster.internal.aeron;

import org.jspecify.annotations.NullMarked;
