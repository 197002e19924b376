/** A node's work for consumer groups: leases, progress and moves. */
@NullMarked
package dev.millrace.cluster.internal.groups;

import org.jspecify.annotations.NullMarked;
