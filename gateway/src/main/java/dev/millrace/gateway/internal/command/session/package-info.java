/** The commands that are about the gateway or a connection to it. */
@NullMarked
package dev.millrace.gateway.internal.command.session;

import org.jspecify.annotations.NullMarked;
