/** Archiving, by itself or beside a server. */
@NullMarked
package dev.millrace.cli.internal.archive;

import org.jspecify.annotations.NullMarked;
