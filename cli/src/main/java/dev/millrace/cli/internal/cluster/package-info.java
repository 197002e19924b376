/** The commands that look after a cluster. */
@NullMarked
package dev.millrace.cli.internal.cluster;

import org.jspecify.annotations.NullMarked;
