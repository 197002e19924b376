/** Copies streams between Redis and a store. It asks both in the same commands. */
@NullMarked
package dev.millrace.cli.internal.migrate;

import org.jspecify.annotations.NullMarked;
