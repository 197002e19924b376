/** Who the members are, and what they ask each other outside the log. */
@NullMarked
package dev.millrace.cluster.internal.peers;

import org.jspecify.annotations.NullMarked;
