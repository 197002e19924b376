/** The commands on streams. */
@NullMarked
package dev.millrace.gateway.internal.command.stream;

import org.jspecify.annotations.NullMarked;
