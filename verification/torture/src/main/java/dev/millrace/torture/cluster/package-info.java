/** Three real nodes, each in its own network namespace, under kills, pauses, partitions and a full disk. */
@NullMarked
package dev.millrace.torture.cluster;

import org.jspecify.annotations.NullMarked;
