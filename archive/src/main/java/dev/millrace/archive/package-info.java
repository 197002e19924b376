/** Compressed history. {@link dev.millrace.archive.Archiver} writes it, and {@link dev.millrace.archive.Archive} reads it. */
@NullMarked
package dev.millrace.archive;

import org.jspecify.annotations.NullMarked;
