/** What follows from the cluster's log alone, and how it reaches the store. */
@NullMarked
package dev.millrace.cluster.internal.state;

import org.jspecify.annotations.NullMarked;
