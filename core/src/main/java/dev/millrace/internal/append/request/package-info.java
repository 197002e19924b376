/** What an append asks for besides its fields: an ID or an idempotency key. And the memory of those keys. */
@NullMarked
package dev.millrace.internal.append.request;

import org.jspecify.annotations.NullMarked;
