/** The commands that treat the store as a space of keys. */
@NullMarked
package dev.millrace.gateway.internal.command.key;

import org.jspecify.annotations.NullMarked;
