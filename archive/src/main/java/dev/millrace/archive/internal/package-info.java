/** An archive's files. Not API. */
@NullMarked
package dev.millrace.archive.internal;

import org.jspecify.annotations.NullMarked;
