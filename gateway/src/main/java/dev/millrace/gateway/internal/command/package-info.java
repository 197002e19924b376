/** The table of commands. Each handler parses its words, calls the store and writes the reply. */
@NullMarked
package dev.millrace.gateway.internal.command;

import org.jspecify.annotations.NullMarked;
