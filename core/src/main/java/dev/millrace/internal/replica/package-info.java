/** A store as its node changes it, once the cluster's log has decided. */
@NullMarked
package dev.millrace.internal.replica;

import org.jspecify.annotations.NullMarked;
