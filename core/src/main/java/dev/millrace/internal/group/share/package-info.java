/** A group's part in a cluster: what its log says of each share, and how this machine's files follow that. */
@NullMarked
package dev.millrace.internal.group.share;

import org.jspecify.annotations.NullMarked;
