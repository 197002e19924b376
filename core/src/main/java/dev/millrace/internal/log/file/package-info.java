/** The files of a log: its control page and segments, their layouts, and mapping them. */
@NullMarked
package dev.millrace.internal.log.file;

import org.jspecify.annotations.NullMarked;
