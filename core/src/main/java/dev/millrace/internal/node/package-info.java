/** What a process needs of its machine's node, in a store that belongs to a cluster. */
@NullMarked
package dev.millrace.internal.node;

import org.jspecify.annotations.NullMarked;
