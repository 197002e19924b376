package dev.millrace.cli.internal.migrate;

/**
 * Where a stream is copied from.
 *
 * @param place a Redis's address and database, or a store's directory. Other data may be there tomorrow.
 * @param life one run of that Redis, or the identity of the store's stream. It is never used again.
 */
record Origin(String place, String life) {}
