/** Which user may do what. */
@NullMarked
package dev.millrace.gateway.internal.access;

import org.jspecify.annotations.NullMarked;
