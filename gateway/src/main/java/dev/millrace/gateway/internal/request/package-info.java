/** What a client's words mean: which command they name, its arguments, or why they are refused. */
@NullMarked
package dev.millrace.gateway.internal.request;

import org.jspecify.annotations.NullMarked;
