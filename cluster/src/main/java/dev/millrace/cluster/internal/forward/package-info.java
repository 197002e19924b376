/** From this machine's lanes and callers into the cluster's log. */
@NullMarked
package dev.millrace.cluster.internal.forward;

import org.jspecify.annotations.NullMarked;
