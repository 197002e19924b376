/** Gives each client's commands their turn. One thread at a time, and no knowledge of sockets. */
@NullMarked
package dev.millrace.gateway.internal.dispatch;

import org.jspecify.annotations.NullMarked;
